"""Parses one piece at a time with libcst, and works out positions only when asked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import libcst as cst
from libcst._nodes.internal import CodegenState

from lint_usage.finding import Span
from lint_usage.source.file import SourceFile, Unreadable
from lint_usage.source.outline import Piece


class BadCut(Exception):
    """A piece does not parse alone. Either the outline or the file is at fault."""

    def __init__(self, piece: Piece) -> None:
        self.piece = piece


class _Extents(CodegenState):
    """Records which tokens each node spans, several times faster than libcst's position metadata."""

    def __init__(self, module: cst.Module) -> None:
        super().__init__(module.default_indent, module.default_newline)
        self.extents: dict[cst.CSTNode, tuple[int, int]] = {}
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

    def position(self, token: int) -> tuple[int, int]:
        before = "".join(self.tokens[:token])
        return before.count("\n") + 1, len(before) - before.rfind("\n")


class Tree:
    """The syntax of one piece. A class has only its header here, since its members are pieces themselves."""

    def __init__(self, piece: Piece) -> None:
        self.piece = piece
        code = piece.text
        if piece.kind == "class":
            code = piece.outline.text[piece.start : piece.outline.header_end(piece.head, piece.end)] + " pass"
        # Under a dummy header an indented piece keeps its columns, and its strings their text.
        self._indented = bool(piece.start) and code.lstrip("\f")[:1] in " \t"
        try:
            self.module = cst.parse_module(f"if 1:\n{code}\n" if self._indented else f"{code}\n")
        except Exception as error:  # libcst also raises TypeError and others on odd input.
            raise BadCut(piece) from error
        first = self.module.body[0] if self._indented else None
        self.statements: Sequence[cst.CSTNode] = first.body.body if isinstance(first, cst.If) else self.module.body

    @cached_property
    def _extents(self) -> _Extents:
        return _Extents(self.module)

    @cached_property
    def _rows_above(self) -> int:
        return self.piece.file.row_at(self.piece.start) - 1 - self._indented

    def span(self, node: cst.CSTNode) -> Span:
        (row, column), (end_row, end_column) = map(self._extents.position, self._extents.extents[node])
        return self.piece.file.span(row + self._rows_above, column, end_row + self._rows_above, end_column)

    def code(self, node: cst.CSTNode) -> str:
        """A node's text, without its own parentheses."""
        start, end = self._extents.extents[node]
        return "".join(self._extents.tokens[start:end])

    def tokens(self, node: cst.CSTNode) -> list[str]:
        """A node's tokens, without whitespace and comments."""
        start, end = self._extents.extents[node]
        return [token for token in map(str.strip, self._extents.tokens[start:end]) if token[:1] not in "#\\"]


def tree_of(piece: Piece) -> Tree:
    if Tree not in piece.memo:
        piece.memo[Tree] = Tree(piece)
    tree: Tree = piece.memo[Tree]
    return tree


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
    """Parse the whole file. Return the rows on which a statement, clause or decorator starts."""
    try:
        extents = _Extents(cst.parse_module(file.text))
    except cst.ParserSyntaxError as error:
        row, column = error.editor_line, error.editor_column
        raise Unreadable(file.span(row, column, row, column), f"syntax error: {error.message}") from error
    except Exception as error:
        raise file.unreadable(f"cannot parse the file: {error}") from error
    rows = list(_token_rows(extents.tokens))
    starters = (cst.BaseStatement, cst.Decorator, cst.Else, cst.ExceptHandler, cst.ExceptStarHandler, cst.Finally)
    return frozenset(rows[start] for node, (start, _) in extents.extents.items() if isinstance(node, starters))


def _token_rows(tokens: list[str]) -> Iterator[int]:
    row = 1
    for token in tokens:
        yield row
        row += token.count("\n")
