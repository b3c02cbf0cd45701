"""Tells from text alone whether anything that changes could reach a statement.

Most definitions with a system prompt or tools in them only pass steady values along. Following names backwards through
the text is many times cheaper than parsing, and may err only towards "yes".
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cache

from lint_usage.providers.triggers import CHANGING_NAME, CHANGING_SYNTAX, CHANGING_WORDS
from lint_usage.source.outline import Outline, Piece
from lint_usage.source.project import Project, word_offsets

# Strings with no braces hold no names. A keyword argument's name is no use of a variable.
_TOKEN = re.compile(r"""\#.*|"[^"\n{]*"|'[^'\n{]*'|(\.)?([^\W\d]\w*)(\(|=(?!=))?""")
_FIELD = re.compile(r"\{[^{}]*\}")
_STORES = re.compile(
    r"""(?:\[[^\n]*\]|\.\w+)*(?:\s*,\s*[\w.]+)*\)?\s*(?::[^=\n]+)?[-+|:]?=(?!=)
    | (?:\[[^\n]*\]|\.\w+)*\.(?:append|extend|insert|update|setdefault|add\w*|set\w*|with\w*)\(
    | [\w\s,()]*\sin\s""",
    re.VERBOSE,
)
_RESULTS = re.compile(r"\b(?:return|yield)\b")
_LOOPS = re.compile(r"for [^\n]* in ")
_BARE_CALL = re.compile(r"\s*(?:await )?(?!log|print|self\.log)[\w.]+\(")
_KEYWORD_LINE = re.compile(r"\n[ \t]+(\w+)=(?!=)")
_INDENT = re.compile(r"[ \t]*")
_IGNORED = frozenset({*keyword.kwlist, "self", "cls", "str", "int", "list", "dict", "len", "get", "append", "f"})
_MAX_DEPTH = 4
_MAX_USERS = 6


class Found(IntEnum):
    NOTHING = 0
    #: Whatever the caller passes.
    PARAMETER = 1
    CHANGE = 2


@cache
def _next_statement(indent: int) -> re.Pattern[str]:
    return re.compile(rf"\n[ \t]{{0,{indent}}}[^\s)\]}}#]")


def _extent(piece: Piece, offset: int) -> tuple[int, int]:
    """From the line of an offset to the end of all that is indented under it."""
    outline = piece.outline
    start = outline.text.rfind("\n", 0, offset) + 1
    indent = _INDENT.match(outline.text, start)
    ends = _next_statement(len(indent[0]) if indent else 0).finditer(outline.text, offset, piece.end)
    return start, next((end.start() for end in ends if outline.is_code(end.start())), piece.end)


def _argument(piece: Piece, call: tuple[int, int], parameter: str) -> list[tuple[int, int]]:
    """Of a call with one argument to a line, the line for this keyword, or else those with no keyword."""
    text = piece.outline.text
    lines = list(_KEYWORD_LINE.finditer(text, *call))
    if not parameter or not lines:
        return [call]
    named = [_extent(piece, line.start(1)) for line in lines if line[1] == parameter]
    return named or [(call[0], lines[0].start())]


class Scent:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._gives_change = cache(self._work_out_result)
        self.in_calls = cache(self._in_calls)
        self._definitions = cache(self._find_definitions)

    def at(self, piece: Piece, offsets: Iterable[int], depth: int = _MAX_DEPTH) -> Found:
        """What may reach the statements at these offsets. In a function's header, that is what it returns."""
        extents = []
        for offset in offsets:
            if piece.kind == "def" and offset < piece.outline.header_end(piece.head, piece.end):
                is_tool = "tool" in piece.outline.text[piece.start : piece.head]
                extents += [(piece.start, piece.outline.header_end(piece.head, piece.end))] if is_tool else self._results(piece)
            elif piece.outline.is_code(offset):
                extents += [_extent(piece, offset), *self._siblings(piece, offset)]
        return self._trace(piece, extents, depth)

    def anywhere_in(self, piece: Piece) -> bool:
        return self._trace(piece, [(piece.head, piece.end)], 2) is Found.CHANGE

    def gives_change(self, piece: Piece) -> bool:
        """Whether what a function returns may change, whatever it is given."""
        return self._gives_change(piece, _MAX_DEPTH - 1)

    def _in_calls(self, caller: Piece, name: str, parameter: str, height: int = 1, depth: int = _MAX_DEPTH) -> bool:
        """Whether a caller may pass a changing value to a function, its own or one that it is given.

        `parameter` is the argument that matters, or "" if any may.
        """
        text = caller.outline.text
        calls = [_extent(caller, at) for at in word_offsets(text, name, caller.start, caller.end)]
        found = self._trace(caller, [part for call in calls for part in _argument(caller, call, parameter)], depth)
        if found is Found.PARAMETER and height:
            own = caller.owner.name if caller.owner and caller.name == "__init__" else caller.name
            users = self._project.users(caller, own)[:_MAX_USERS]
            return any(self.in_calls(user, own, "", height - 1, depth - 1) for user in users)
        return found is Found.CHANGE

    def _siblings(self, piece: Piece, offset: int) -> Iterator[tuple[int, int]]:
        """With `role` on one line, the content is on one of the lines around it."""
        text = piece.outline.text
        start, end = _extent(piece, offset)
        if "role" in text[start:offset] and "content" not in text[start:end]:
            around = (text.find("content", end, piece.end), text.rfind("content", max(piece.start, start - 200), start))
            yield from (_extent(piece, at) for at in around if at >= 0)

    def _results(self, piece: Piece) -> list[tuple[int, int]]:
        if piece.kind == "statement":
            return [(piece.start, piece.end)]
        return [_extent(piece, match.start()) for match in piece.outline.find(_RESULTS, piece.start, piece.end)]

    def _work_out_result(self, piece: Piece, depth: int) -> bool:
        extents = self._results(piece) or [(piece.head, piece.end)] * (len(piece.text) < 1500)
        return self._trace(piece, extents, depth) is Found.CHANGE

    def _trace(self, piece: Piece, extents: list[tuple[int, int]], depth: int) -> Found:
        text, found = piece.outline.text, Found.NOTHING
        header_end = piece.outline.header_end(piece.head, piece.end) if piece.kind == "def" else piece.start
        seen: set[object] = set(_IGNORED)
        elsewhere: list[tuple[str, bool]] = []
        for extent in extents:
            if extent in seen:
                continue
            seen.add(extent)
            code = text[extent[0] : extent[1]]
            if CHANGING_SYNTAX.search(code):
                return Found.CHANGE
            for dot, name, after in _TOKEN.findall(_without_prose(piece.outline, *extent)):
                if not name or after == "=" or (dot, name) in seen or name in seen:
                    continue
                seen.add((dot, name))
                if (after and name in CHANGING_WORDS) or CHANGING_NAME.search(name):
                    return Found.CHANGE
                if dot:
                    is_own = f"self.{name}" in code
                    elsewhere += [(name, True)] * bool(after or is_own or name.isupper())
                    continue
                stores = list(self._stores(piece, name, header_end))
                extents += stores
                if next(word_offsets(text, name, piece.head, header_end), None) is not None:
                    found = Found.PARAMETER
                elif not stores:
                    elsewhere.append((name, False))
        for name, is_member in elsewhere if depth else ():
            for other in self._definitions(piece.outline, piece.owner, name, is_member):
                if other is not piece and (kind := self._via(other, name, depth - 1)):
                    if kind is Found.CHANGE:
                        return kind
                    found = kind
        return found

    def _via(self, other: Piece, name: str, depth: int) -> Found:
        if other.kind == "statement" or other.name == name:
            return Found.CHANGE if self._gives_change(other, depth) else Found.NOTHING
        # A method that stores to `self.name`.
        found = self._trace(other, list(self._stores(other, f"self.{name}", other.head)), depth)
        if found is Found.PARAMETER and other.owner and other.name == "__init__" and depth == _MAX_DEPTH - 1:
            users = self._project.users(other, other.owner.name)[:_MAX_USERS]
            return Found.CHANGE if any(self.in_calls(user, other.owner.name, name.lstrip("_"), 0, depth - 1) for user in users) else Found.NOTHING
        return found if found is Found.CHANGE else Found.NOTHING

    def _stores(self, piece: Piece, name: str, start: int) -> Iterator[tuple[int, int]]:
        """The statements that bind or change a name, and the loops that may set its order."""
        outline = piece.outline
        text = outline.text
        start, end = (start, piece.end) if piece.kind == "def" or piece.owner else (0, len(text))
        for offset in word_offsets(text, name, start, end):
            if text[offset - 1] == "." or (piece.kind != "def" and (leaf := outline.leaf_at(offset)) and leaf.kind == "def"):
                continue
            line = text.rfind("\n", 0, offset) + 1
            stores = _STORES.match(text, offset + len(name), end)
            if text.endswith(("for ", " as ", "def "), 0, offset) or (stores and stores[0].endswith("in ") and "for " in text[line:offset]):
                yield _extent(piece, offset) if text.endswith("def ", 0, offset) else (line, text.find("\n", offset))
            elif stores and not stores[0].endswith("in ") and not _is_keyword_argument(text, offset, stores[0]):
                yield _extent(piece, offset) if piece.kind == "def" else _extent(outline.leaf_at(offset) or piece, offset)
                if stores[0].endswith(("(", "+=", "] =")):
                    loops = _LOOPS.finditer(text, max(start, offset - 1500), offset)
                    yield from ((loop.start(), text.find("\n", loop.end())) for loop in loops)
            elif (bare := _BARE_CALL.match(text, line)) and bare.end() == offset and "=" not in text[line:offset]:
                yield _extent(piece, offset)

    def _find_definitions(self, outline: Outline, owner: Piece | None, name: str, is_member: bool) -> list[Piece]:
        """What a name may mean: something in this file, or in one that it imports."""
        path = outline.file.path
        if not is_member:
            return self._module_level(outline, name, 2)
        found = _members_named(outline, name)
        for other in () if any(piece.owner is owner for piece in found) else self._project.imported_files(path):
            data = self._project.data(other)
            if (f"def {name}(".encode() in data or f"{name} =".encode() in data) and (there := self._project.outline(other)):
                found += (piece for piece in _members_named(there, name) if piece.name == name or name.isupper() or _inherits(owner, piece))
        return found[:6]

    def _module_level(self, outline: Outline, name: str, hops: int) -> list[Piece]:
        if piece := outline.definitions.get(name):
            return [piece] if piece.kind == "def" else []
        if f"\n{name}" in outline.text or outline.text.startswith(name):
            if found := [p for p in outline.pieces if p.kind == "statement" and p.text.startswith(name)]:
                return found
        source = self._project.import_source(outline.file.path, name) if hops >= 0 else None
        there = self._project.outline(source[0]) if source else None
        return self._module_level(there, source[1], hops - 1) if there and source else []


def _inherits(cls: Piece | None, member: Piece) -> bool:
    return bool(cls and member.owner and member.owner.name in cls.text[:300])


def _is_keyword_argument(text: str, offset: int, after: str) -> bool:
    line = text[text.rfind("\n", 0, offset) + 1 : text.find("\n", offset)]
    return after == "=" and (line.rstrip().endswith(",") or text[max(0, offset - 2) : offset].strip() in ("(", ","))


def _members_named(outline: Outline, name: str) -> list[Piece]:
    text = outline.text
    found = []
    for offset in word_offsets(text, name):
        stores = (not offset or text.endswith(("self.", " ", "\n"), 0, offset)) and _STORES.match(text, offset + len(name))
        if (text.endswith("def ", 0, offset) or stores) and (piece := outline.leaf_at(offset)):
            if piece.name == name or piece.kind == "statement" or text.endswith("self.", 0, offset):
                found.append(piece)
    return list(dict.fromkeys(found))


def _without_prose(outline: Outline, start: int, end: int) -> str:
    """The code in a stretch of text. Of a long string, only what is in braces is kept."""
    code = outline.text[start:end]
    if '"""' not in code and "'''" not in code:
        return code
    parts = re.split("\"\"\"|'''", code)
    return " ".join(" ".join(_FIELD.findall(part)) if index % 2 else part for index, part in enumerate(parts))
