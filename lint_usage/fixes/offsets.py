"""From rows and columns to offsets, in text that still has its own line ends."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lint_usage.finding import Edit

_LINE_END = re.compile(r"\r\n?|\n")


class Replacement(NamedTuple):
    start: int
    end: int
    content: str


def replacements(text: str, edits: Iterable[Edit]) -> Iterator[Replacement]:
    """New lines end as the line that they are added to does."""
    breaks = list(_LINE_END.finditer(text))
    starts = [0, *(found.end() for found in breaks)]
    for span, content in edits:
        line_end = breaks[min(span.row, len(breaks)) - 1][0] if breaks else "\n"
        start, end = starts[span.row - 1] + span.column - 1, starts[span.end_row - 1] + span.end_column - 1
        yield Replacement(start, end, content.replace("\n", line_end))


def spliced(text: str, changes: Iterable[Replacement]) -> str:
    """Insertions at one offset keep the order in which they are given."""
    parts: list[str] = []
    done = 0
    for start, end, content in sorted(changes, key=lambda change: change[:2]):
        parts += text[done:start], content
        done = end
    return "".join((*parts, text[done:]))
