"""Parses one piece at a time with libcst, and works out positions only when asked."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import libcst as cst
from libcst._nodes.internal import CodegenState

from lint_usage.finding import Span
from lint_usage.source import limits, tuning
from lint_usage.source.file import SourceFile, Unreadable
from lint_usage.source.outline import Piece, remembered

_DUMMY_HEADER = "if 1:\n"
_PARSER_JARGON = re.compile(r"^(?:parser|tokenizer) error: | on line \d+| at byte range \d+\.\.\d+")
_STARTERS = (cst.BaseStatement, cst.Decorator, cst.Else, cst.ExceptHandler, cst.ExceptStarHandler, cst.Finally)


class BadCut(Exception):
    """A piece does not parse alone. Either the outline or the file is at fault."""

    def __init__(self, piece: Piece) -> None:
        self.piece = piece


class _Extents(CodegenState):
    """Records which tokens each node spans, several times faster than libcst's position metadata."""

    def __init__(self, module: cst.Module, code: str) -> None:
        super().__init__(module.default_indent, module.default_newline)
        self.extents: dict[cst.CSTNode, tuple[int, int]] = {}
        self._code = code
        self._open: list[tuple[cst.CSTNode, int, cst.CSTNode | None, cst.CSTNode | None]] = []
        self._starts: list[int] = []
        module._codegen(self)

    def before_codegen(self, node: cst.CSTNode) -> None:
        self._starts.append(len(self.tokens))

    def after_codegen(self, node: cst.CSTNode) -> None:
        self.extents.setdefault(node, (self._starts.pop(), len(self.tokens)))

    def record_syntactic_position(
        self, node: cst.CSTNode, *, start_node: cst.CSTNode | None = None, end_node: cst.CSTNode | None = None
    ) -> Any:
        self._open.append((node, len(self.tokens), start_node, end_node))
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        node, start, first, last = self._open.pop()
        self.extents[node] = (
            self.extents[first][0] if first else start,
            self.extents[last][1] if last else len(self.tokens),
        )

    @cached_property
    def _offsets(self) -> list[int]:
        """Where each token starts in the code."""
        if self._code.startswith("".join(self.tokens)):
            return [0, *accumulate(map(len, self.tokens))]
        # libcst drops some whitespace, such as a form feed or the space in `except Error :`.
        offsets, position = [], 0
        for token in self.tokens:
            found = self._code.find(token, position, None if token.strip() else position + len(token))
            offsets.append(max(found, position))
            position = found + len(token) if found >= 0 else position
        return [*offsets, position]

    def offsets(self, node: cst.CSTNode) -> tuple[int, int]:
        first, after = self.extents[node]
        start = self._offsets[first]
        return start, self._offsets[after - 1] + len(self.tokens[after - 1]) if after > first else start


class _Statements(_Extents):
    """Also records each statement, clause and decorator."""

    def __init__(self, module: cst.Module, code: str) -> None:
        self.nodes: list[cst.CSTNode] = []
        super().__init__(module, code)

    def __enter__(self) -> None:
        if isinstance(node := self._open[-1][0], _STARTERS):
            self.nodes.append(node)


class Tree:
    """The syntax of one piece. A class has only its header here, since its members are pieces themselves."""

    def __init__(self, piece: Piece) -> None:
        self.piece = piece
        code = piece.outline.text[piece.start : piece.header_end] + " pass" if piece.kind == "class" else piece.text
        # Under a dummy header an indented piece needs no change, so its strings keep their text.
        header = _DUMMY_HEADER if piece.start and code.lstrip("\f")[:1] in " \t" else ""
        self._shift = piece.start - len(header)
        if limits.excess(code):
            raise BadCut(piece)
        try:
            self.module, self._code = tuning.parse(f"{header}{code}\n")
        except Exception as error:  # libcst raises more than syntax errors on odd input.
            raise BadCut(piece) from error
        first = self.module.body[0] if header else None
        self.statements: Sequence[cst.CSTNode] = first.body.body if isinstance(first, cst.If) else self.module.body

    @cached_property
    def _extents(self) -> _Extents:
        return _Extents(self.module, self._code)

    def offsets(self, node: cst.CSTNode) -> tuple[int, int]:
        """Where a node starts and ends in the file's text, without its own parentheses."""
        start, end = self._extents.offsets(node)
        return start + self._shift, min(end + self._shift, self.piece.end)

    def span(self, node: cst.CSTNode) -> Span:
        return self.piece.file.span_between(*self.offsets(node))

    def code(self, node: cst.CSTNode) -> str:
        """A node's text, without its own parentheses."""
        # To write out one expression spares us the positions of the whole piece.
        if isinstance(node, cst.BaseExpression) and not node.lpar:
            if "\n" not in (written := self.module.code_for_node(node)):
                return written
        start, end = self.offsets(node)
        return self.piece.outline.text[start:end]

    def tokens(self, node: cst.CSTNode) -> list[str]:
        """A node's tokens, without whitespace and comments."""
        start, end = self._extents.extents[node]
        return [token for token in map(str.strip, self._extents.tokens[start:end]) if token[:1] not in "#\\"]


@remembered
def tree_of(piece: Piece) -> Tree:
    return Tree(piece)


class Site(NamedTuple):
    """A node, with the piece that holds it."""

    piece: Piece
    node: cst.CSTNode

    @property
    def span(self) -> Span:
        return tree_of(self.piece).span(self.node)

    @property
    def code(self) -> str:
        return tree_of(self.piece).code(self.node)

    def tokens(self) -> list[str]:
        return tree_of(self.piece).tokens(self.node)


def statement_rows(file: SourceFile) -> frozenset[int]:
    """Parse the whole file. Return the rows on which a statement, clause or decorator starts.

    A notebook's cell that does not parse is blanked and noted in `file.skipped`, so that the others are still checked.
    """
    rows: set[int] = set()
    for start, end in file.sections:
        try:
            rows.update(file.row_at(start + offset) for offset in _statement_offsets(file, start, end))
        except Unreadable as error:
            if not file.is_notebook:
                raise
            file.skip(start, end, error)
    return frozenset(rows)


def _statement_offsets(file: SourceFile, start: int, end: int) -> Iterator[int]:
    code = file.text[start:end]

    def unreadable(offset: int, cause: str) -> Unreadable:
        offset = start + min(offset, len(code.rstrip()))
        return Unreadable(file.span_between(offset, offset), cause)

    if excess := limits.excess(code):
        raise unreadable(*excess)
    try:
        statements = _Statements(*tuning.parse(code))
    except cst.ParserSyntaxError as error:
        above = sum(len(line) + 1 for line in code.split("\n")[: error.raw_line - 1])
        raise unreadable(above + error.raw_column, f"syntax error: {_PARSER_JARGON.sub('', error.message)}") from error
    except Exception as error:
        raise unreadable(0, f"cannot parse the code: {error}") from error
    return (statements.offsets(node)[0] for node in statements.nodes)
