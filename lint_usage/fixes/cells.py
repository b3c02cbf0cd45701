"""Turns edits of a notebook's cells into edits of its JSON text, which leave outputs and layout untouched."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from lint_usage.finding import Edit
from lint_usage.fixes.offsets import Replacement, replacements

_BETWEEN = re.compile(r"[\s,:]*")
#: What stands for one character in a JSON string.
_CHARACTER = re.compile(r"\\ud[89ab]\w\w\\ud[c-f]\w\w|\\u\w{4}|\\.|.", re.IGNORECASE | re.DOTALL)
_DECODER = json.JSONDecoder()


def changes(text: str, edits: Sequence[Edit]) -> Iterator[Replacement]:
    cells = _items(text, _member(text, text.index("{"), "cells"))
    for number, group in groupby(sorted(edits, key=lambda edit: edit.span.cell), lambda edit: edit.span.cell):
        yield from _cell_changes(text, _member(text, cells[number - 1][0], "source"), list(group))


def _cell_changes(text: str, source: int, edits: list[Edit]) -> Iterator[Replacement]:
    is_list = text[source] == "["
    strings = _items(text, source) if is_list else [(source, _DECODER.raw_decode(text, source)[1])]
    code = "".join(json.loads(text[start:end]) for start, end in strings)
    places = [found.start() for start, end in strings for found in _CHARACTER.finditer(text, start + 1, end - 1)]
    places.append(strings[-1][1] - 1)
    # In a list each line is a string of its own.
    gaps = (text[end:start] for (_, end), (start, _) in pairwise(strings))
    next_line = '"' + next(gaps, "," + text[source + 1 : strings[0][0]]) + '"' if is_list else ""
    escapes = text.isascii()
    for start, end, content in replacements(code, edits):
        parts = (json.dumps(part, ensure_ascii=escapes)[1:-1] for part in content.split("\n"))
        yield Replacement(places[start], places[end], f"\\n{next_line}".join(parts))


def _items(text: str, opening: int) -> list[tuple[int, int]]:
    """Where each item of an array starts and ends. An object's keys and values come in turn."""
    found: list[tuple[int, int]] = []
    end = opening + 1
    while (gap := _BETWEEN.match(text, end)) and text[gap.end()] not in "]}":
        end = _DECODER.raw_decode(text, gap.end())[1]
        found.append((gap.end(), end))
    return found


def _member(text: str, opening: int, key: str) -> int:
    items = _items(text, opening)
    values = {json.loads(text[slice(*name)]): value[0] for name, value in zip(items[::2], items[1::2], strict=True)}
    return values[key]
