"""Cuts a file into definitions and statements without parsing it.

Only triple-quoted strings can hide a line start, so the outline finds those and then goes by indentation. A cut in
the wrong place leaves a piece that does not parse, and `parsing` then corrects the outline from the whole tree.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, Literal

from lint_usage.source.file import SourceFile

_TRIPLE_QUOTE = re.compile("\"\"\"|'''")
_STRING_OR_COMMENT = re.compile(
    r"""\#.*
    | \"\"\"[^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*\"\"\"
    | '''[^'\\]*(?:(?:\\[\s\S]|'(?!''))[^'\\]*)*'''
    | "[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"
    | '[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'
    """,
    re.VERBOSE,
)
_HEAD = re.compile(
    r"\s*(?:(?P<decorator>@)|(?:async\s+)?(?P<kind>def|class)\s+(?P<name>\w+)|(?P<clause>(?:else|elif|except|finally)\b))?"
)
_BRANCHING = re.compile(r"\s*(?:if|try)\b")
_INNER_DEFINITION = re.compile(r"\n[ \t]+(?:def|async def|class) \w+ ?[(:\[]")
_HEADER_TOKEN = re.compile(r"[(\[{]|[)\]}]|:(?!=)|#.*|\"[^\"\n]*\"|'[^'\n]*'")
_BODY_INDENT = re.compile(r"[ \t]*(?:#.*)?\n(?:[ \t\f]*(?:#.*)?\n)*([ \t]+)")

Kind = Literal["def", "class", "statement"]


@cache
def _line_starts(indent: str) -> re.Pattern[str]:
    return re.compile(rf"\n\f?{indent}[^\s#)\]}}]")


class Piece:
    """A definition with its decorators, or one statement, at the top of a module or class."""

    def __init__(
        self, outline: Outline, owner: Piece | None, kind: Kind, name: str, start: int, head: int, end: int
    ) -> None:
        self.outline, self.owner, self.kind, self.name = outline, owner, kind, name
        self.start, self.head, self.end = start, head, end
        #: What later stages have worked out from this piece's text alone.
        self.memo: dict[object, Any] = {}

    @property
    def file(self) -> SourceFile:
        return self.outline.file

    @property
    def key(self) -> tuple[str, int]:
        """Names this piece in any process."""
        return self.outline.file.path, self.start

    @property
    def qualified_name(self) -> str:
        return ".".join(filter(None, (self.owner.qualified_name if self.owner else "", self.name)))

    @cached_property
    def text(self) -> str:
        return self.outline.text[self.start : self.end]

    @cached_property
    def members(self) -> list[Piece]:
        """The pieces in the body of a class."""
        return list(self.outline.body(self.head, self.end, self)) if self.kind == "class" else []

    @cached_property
    def definitions(self) -> dict[str, Piece]:
        return definitions_of(self.members)

    def search(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """The first match outside comments and triple-quoted strings."""
        return next(self.outline.find(pattern, self.start, self.end), None)


def definitions_of(pieces: list[Piece]) -> dict[str, Piece]:
    """The last definition of each name wins, as in Python, except that a property keeps its getter."""
    return {
        piece.name: piece
        for piece in pieces
        if piece.name and piece.outline.text.find(f"@{piece.name}.", piece.start, piece.head) < 0
    }


class Outline:
    def __init__(self, file: SourceFile, statement_rows: frozenset[int] | None = None) -> None:
        """`statement_rows`, from a parse of the whole file, replaces the guess at where statements start."""
        self.file, self.text = file, file.text
        self.statement_rows = statement_rows
        self._string_edges = list(self._long_strings())
        self.pieces = list(self._split(0, len(self.text), "", None))
        self.definitions = definitions_of(self.pieces)
        self.memo: dict[object, Any] = {}

    def leaves(self, pieces: list[Piece] | None = None) -> Iterator[Piece]:
        """Every function and statement, those in classes included."""
        for piece in self.pieces if pieces is None else pieces:
            if piece.kind == "class":
                yield from self.leaves(piece.members)
            else:
                yield piece

    def leaf_at(self, offset: int) -> Piece | None:
        pieces = self.pieces
        while (index := bisect_right(pieces, offset, key=lambda piece: piece.start)) and offset < pieces[index - 1].end:
            if pieces[index - 1].kind != "class":
                return pieces[index - 1]
            pieces = pieces[index - 1].members
        return None

    def find(self, pattern: re.Pattern[str], start: int, end: int) -> Iterator[re.Match[str]]:
        return (match for match in pattern.finditer(self.text, start, end) if self.is_code(match.start()))

    def is_code(self, offset: int) -> bool:
        """False in a triple-quoted string and on a line that is all comment."""
        line = self.text[max(self.text.rfind("\n", max(0, offset - 300), offset), offset - 300, 0) : offset]
        return not self._in_long_string(offset) and not line.lstrip().startswith("#")

    def header_end(self, start: int, end: int) -> int:
        """The offset after the colon that ends the header of a compound statement."""
        depth = 0
        for token in _HEADER_TOKEN.finditer(self.text, start, end):
            if token[0] == ":" and not depth:
                return token.end()
            depth += (token[0] in "([{") - (token[0] in ")]}")
        return end

    def body(self, start: int, end: int, owner: Piece | None) -> Iterator[Piece]:
        if indented := _BODY_INDENT.match(self.text, self.header_end(start, end), end):
            yield from self._split(indented.start(1), end, indented[1], owner)

    def _in_long_string(self, offset: int) -> bool:
        return bisect_right(self._string_edges, offset) % 2 == 1

    def _long_strings(self) -> Iterator[int]:
        text, position = self.text, 0
        while quote := _TRIPLE_QUOTE.search(text, position):
            # Lex from the start of the line, since the quotes may stand in a comment or a short string.
            position = max(position, text.rfind("\n", position, quote.start()))
            while position <= quote.start() and (token := _STRING_OR_COMMENT.search(text, position)):
                position = token.end()
                if text.startswith(('"""', "'''"), token.start()):
                    yield token.start()
                    yield position
            position = max(position, quote.start() + 1)

    def _cuts(self, start: int, end: int, indent: str) -> Iterator[int]:
        row, counted = 1, 0
        for line in _line_starts(indent).finditer(self.text, start, end):
            cut = line.start() + 1
            if self.statement_rows is not None:
                row, counted = row + self.text.count("\n", counted, cut), cut
                if row in self.statement_rows:
                    yield cut
            elif not self._in_long_string(line.start()):
                yield cut

    def _split(self, start: int, end: int, indent: str, owner: Piece | None) -> Iterator[Piece]:
        cuts = [start, *self._cuts(start, end, indent), end]
        heads = [_HEAD.match(self.text, cut, end) for cut in cuts[:-1]]
        first = index = 0
        while index < len(heads):
            head, last = heads[index], index + 1
            assert head is not None
            while last < len(heads) and (following := heads[last]) and following["clause"]:
                last += 1
            if head.end() > cuts[last]:
                pass  # Blank lines before the first statement.
            elif head["decorator"] or (first < index and not head["kind"]):
                index = last
                if last < len(heads):
                    continue
                yield Piece(self, owner, "statement", "", cuts[first], cuts[first], end)
            elif head["kind"]:
                kind: Kind = "def" if head["kind"] == "def" else "class"
                yield Piece(self, owner, kind, head["name"], cuts[first], cuts[index], cuts[last])
            elif self._guards_definitions(cuts[index], cuts[last]):
                for clause in range(index, last):
                    yield from self.body(cuts[clause], cuts[clause + 1], owner)
            else:
                yield Piece(self, owner, "statement", "", cuts[index], cuts[index], cuts[last])
            first = index = last

    def _guards_definitions(self, start: int, end: int) -> bool:
        """Whether this is an `if` or `try` around definitions, which then count as if they stood alone."""
        return bool(_BRANCHING.match(self.text, start)) and any(self.find(_INNER_DEFINITION, start, end))
