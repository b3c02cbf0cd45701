"""The code around a problem: each node's parents and text, and edits at the places that libcst gives."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import libcst as cst

from lint_usage.finding import Edit
from lint_usage.source.outline import Piece
from lint_usage.source.parsing import Site, tree_of

_MAX_SCRIPT_SIZE = 100_000
_LAYOUT = ("whitespace", "par", "bracket", "brace", "comma", "dot", "equal", "semicolon", "lines", "header", "footer")


class NoFix(Exception):
    """The code has a shape for which no edit is known to be right."""


def expect[Node: cst.CSTNode](node: object, kind: type[Node]) -> Node:
    if not isinstance(node, kind):
        raise NoFix
    return node


@cache
def _fields(kind: type[cst.CSTNode]) -> tuple[str, ...]:
    def is_layout(name: str) -> bool:
        return name.startswith("whitespace") or name.endswith(_LAYOUT)

    return tuple(name for name in kind.__dataclass_fields__ if not is_layout(name) and not name.startswith("_"))


def _children(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    for name in _fields(type(node)):
        value = getattr(node, name)
        if isinstance(value, cst.CSTNode):
            yield value
        elif isinstance(value, tuple | list):
            yield from value


def code_at(site: Site) -> Code:
    """A function alone, or all the statements of a script together."""
    pieces = [site.piece]
    if site.piece.kind == "statement" and not site.piece.owner:
        script = [piece for piece in site.piece.outline.pieces if piece.kind == "statement"]
        pieces = script if sum(piece.end - piece.start for piece in script) <= _MAX_SCRIPT_SIZE else pieces
    key = (Code, len(pieces))
    if key not in pieces[0].memo:
        pieces[0].memo[key] = Code(pieces)
    code: Code = pieces[0].memo[key]
    if site.node not in code.order:
        raise NoFix
    return code


class Code:
    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.file = pieces[0].file
        self._pieces = {statement: piece for piece in pieces for statement in tree_of(piece).statements}
        self.root = cst.Module(list(self._pieces))  # type: ignore[arg-type]
        self._nodes: list[cst.CSTNode] = []
        self._parents: dict[cst.CSTNode, cst.CSTNode] = {}
        stack: list[cst.CSTNode] = [self.root]
        while stack:
            self._nodes.append(node := stack.pop())
            for child in reversed(list(_children(node))):
                self._parents[child] = node
                stack.append(child)
        #: A node comes before those inside it, and a statement before the next.
        self.order = {node: index for index, node in enumerate(self._nodes)}
        self._sizes = dict.fromkeys(self._nodes, 1)
        for node in reversed(self._nodes[1:]):
            self._sizes[self._parents[node]] += self._sizes[node]

    def parent(self, node: cst.CSTNode) -> cst.CSTNode:
        return self._parents[node]

    def upwards(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        """The node, and then each one around it."""
        yield node
        while node in self._parents:
            yield (node := self._parents[node])

    def walk(self, node: cst.CSTNode) -> list[cst.CSTNode]:
        return self._nodes[self.order[node] : self.order[node] + self._sizes[node]]

    def between(self, first: cst.CSTNode, last: cst.CSTNode) -> list[cst.CSTNode]:
        return self._nodes[self.order[first] : self.order[last]]

    def holds(self, outer: cst.CSTNode, node: cst.CSTNode) -> bool:
        return 0 <= self.order.get(node, -1) - self.order[outer] < self._sizes[outer]

    def statement(self, node: cst.CSTNode) -> cst.CSTNode:
        return next(one for one in self.upwards(node) if isinstance(one, cst.BaseSmallStatement | cst.BaseStatement))

    def scope(self, node: cst.CSTNode) -> cst.CSTNode:
        return self._scopes[node]

    @cached_property
    def _scopes(self) -> dict[cst.CSTNode, cst.CSTNode]:
        scopes: dict[cst.CSTNode, cst.CSTNode] = {}
        for node in self._nodes:
            is_scope = type(node) in (cst.FunctionDef, cst.Lambda, cst.ClassDef, cst.Module)
            scopes[node] = node if is_scope else scopes[self._parents[node]]
        return scopes

    def piece(self, node: cst.CSTNode) -> Piece:
        return next(self._pieces[one] for one in self.upwards(node) if one in self._pieces)

    def extent(self, node: cst.CSTNode, owner: cst.CSTNode | None = None) -> tuple[int, int]:
        """Offsets in the file's text, without parentheses. Punctuation needs the `owner` that it belongs to."""
        piece = self.piece(owner or node)
        site, text = Site(piece, node), self.file.text
        span, start = site.span, piece.start
        for _ in range(self.file.text_row(span.cell, span.row) - self.file.row_at(start)):
            start = text.find("\n", start) + 1
        start += span.column - 1
        # libcst drops some whitespace, and its positions are then not those of the file.
        if not text.startswith(site.code, start):
            raise NoFix
        return start, start + len(site.code)

    def outer(self, node: cst.CSTNode) -> tuple[int, int]:
        """The extent with the node's own parentheses."""
        if isinstance(node, cst.BaseExpression) and node.lpar:
            return self.extent(node.lpar[0], node)[0], self.extent(node.rpar[-1], node)[1]
        return self.extent(node)

    def text(self, node: cst.CSTNode) -> str:
        return self.file.text[slice(*self.outer(node))]

    def line_before(self, offset: int) -> str:
        return self.file.text[self.file.text.rfind("\n", 0, offset) + 1 : offset]

    def line_after(self, offset: int) -> str:
        end = self.file.text.find("\n", offset)
        return self.file.text[offset : end if end >= 0 else None]

    def indent_at(self, offset: int) -> str:
        line = self.line_before(offset)
        return line[: len(line) - len(line.lstrip())]

    def edit(self, start: int, end: int, content: str) -> Edit:
        return Edit(self.file.span_between(start, end), content)

    def insert(self, offset: int, content: str) -> Edit:
        return self.edit(offset, offset, content)

    def replace(self, node: cst.CSTNode, content: str) -> Edit:
        """Put new code in a node's place, unless that would lose a comment."""
        start, end = self.extent(node)
        if self.file.text.count("#", start, end) > content.count("#"):
            raise NoFix
        return self.edit(start, end, content)

    def wrap(self, node: cst.CSTNode, before: str, after: str) -> list[Edit]:
        start, end = self.outer(node)
        return [self.insert(offset, content) for offset, content in ((start, before), (end, after)) if content]

    @cached_property
    def _usual_quote(self) -> str:
        quotes = [node.quote for node in self._nodes if isinstance(node, cst.SimpleString) and len(node.quote) == 1]
        return max("\"'", key=("".join(quotes) or self.file.text).count)

    def quoted(self, content: str, at: cst.CSTNode, like: cst.SimpleString | None = None) -> str:
        """A string literal to go at a node. Before Python 3.12 it cannot share the quote of an f-string around it."""
        taken = {one.quote for one in self.upwards(self.parent(at)) if isinstance(one, cst.FormattedString)}
        wanted = like.quote[0] if like else self._usual_quote
        for quote in (wanted, '"', "'"):
            if quote not in taken:
                return f"{quote}{content}{quote}"
        raise NoFix

    def is_echoed(self, node: cst.CSTNode) -> bool:
        """Whether it is in an `f"{...=}"`, where its source text is part of the output."""
        return any(isinstance(one, cst.FormattedStringExpression) and one.equal for one in self.upwards(node))
