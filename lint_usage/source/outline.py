"""Cuts a file into definitions and statements without parsing it.

The outline finds the triple-quoted strings and then goes by indentation. It lexes only where a line may continue the
one above. A cut in the wrong place leaves a piece that does not parse, and `parsing` then corrects the outline from the
whole tree.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, wraps
from typing import Any, Literal

from lint_usage.patterns import lazy_pattern
from lint_usage.source import lexing
from lint_usage.source.file import SourceFile
from lint_usage.source.limits import MAX_CODE_LENGTH, MEGABYTE
from lint_usage.source.searching import narrow, offsets

_HEAD = lazy_pattern(
    r"""\s*(?: (?P<decorator>@)
             | (?:async[\s\\]+)? (?P<kind>def|class) [\s\\]+ (?P<name>[^\s(\[:\\]+)
             | (?P<clause>(?:else|elif|except|finally)\b) )?""",
    re.VERBOSE,
)
_CONSTANT = lazy_pattern(r"\s*_*[A-Z][A-Z0-9_]*\s*[:=]")
_BRANCHING = lazy_pattern(r"\s*(?:if|try)\b")
_INNER_DEFINITION = lazy_pattern(r"\n\f?[ \t]+(?:async[\s\\]+)?(?:def|class)[\s\\]+\w")
_BODY_INDENT = lazy_pattern(r"[ \t]*(?:#.*)?\n(?:[ \t\f]*(?:#.*)?\n)*(?P<line>\f?(?P<indent>[ \t]+))[^\s#]")
_ONLY_IMPORT = lazy_pattern(
    r"\s*(?:lazy +)?(?:from|import)\b(?:[^(;#\n\\]|\\\n)*"
    r"(?:\((?:[^)#]|#.*\n)*\)[ \t]*)?(?:#.*)?(?:\n[ \t\f]*(?:#.*)?)*"
)
_WORD = lazy_pattern(r"\w+")
_DOCSTRING = lazy_pattern(r'\s*+"""')
_LAST_WORD = lazy_pattern(r"\w+\Z")
_PLAIN_DECORATOR = lazy_pattern(r"\n\n[ \t]*@\w")
_INLINE_BODY = lazy_pattern(r"(?:[ \t]|\\\n)*(?P<line>[^\s#])")
#: Python allows 100 levels. A body that is further in stays in one piece, which bounds our recursion.
_DEEPEST_INDENT = 200
#: A package may declare a thousand names in one block, and to look one up should not run them all.
_LONG_GUARD = 5000

Kind = Literal["def", "class", "statement"]


def remembered[Subject: Piece | Outline, Result](work: Callable[[Subject], Result]) -> Callable[[Subject], Result]:
    """Keep a function's result on the piece or outline that it is about, so that both are freed together."""

    @wraps(work)
    def recall(subject: Subject) -> Result:
        if work not in subject.memo:
            subject.memo[work] = work(subject)
        result: Result = subject.memo[work]
        return result

    return recall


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
    def code_size(self) -> int:
        """Its length without the triple-quoted strings in its body: a long prompt costs next to nothing to evaluate."""
        body = self.body_start if self.kind == "def" else self.start
        return self.end - self.start - self.outline.quoted_length(body, self.end)

    @cached_property
    def is_import(self) -> bool:
        """An import, with nothing after a `;` or indented under it."""
        return _ONLY_IMPORT.fullmatch(self.text) is not None

    @property
    def is_constant(self) -> bool:
        """An assignment to a name in capitals."""
        return _CONSTANT.match(self.outline.text, self.start) is not None

    @property
    def is_in_script(self) -> bool:
        """A statement of a module that runs in order with the others, which a constant need not."""
        return self.kind == "statement" and not self.owner and not self.is_constant

    @cached_property
    def header_end(self) -> int:
        """The offset after the colon of a `def` or `class`."""
        return self.outline.header_end(self.head, self.end)

    @property
    def body_start(self) -> int:
        """The offset after the header of a `def`, and after its docstring."""
        docstring = _DOCSTRING.match(self.outline.text, self.header_end, self.end)
        return self.outline.string_end(docstring.end()) if docstring else self.header_end

    @cached_property
    def base_names(self) -> list[str]:
        """The words in a class's list of bases."""
        return _WORD.findall(self.outline.text, self.head, self.header_end)[2:] if self.kind == "class" else []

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


def _is_word(text: str, word: str, offset: int) -> bool:
    end = offset + len(word)
    before, after = text[offset - 1] if offset else "", text[end : end + 1]
    return not (before.isalnum() or before == "_" or after.isalnum() or after == "_") and text[offset:end] == word


def word_offsets(text: str, word: str, start: int = 0, end: int | None = None) -> Iterator[int]:
    """Where a whole word stands. Many times faster than a pattern that starts with `\\b`."""
    while (offset := text.find(word, start, end)) >= 0:
        start = offset + len(word)
        if _is_word(text, word, offset):
            yield offset


def word_before(text: str, start: int, end: int) -> str:
    """The word that a stretch of text ends with, if any."""
    return word[0] if (word := _LAST_WORD.search(text, start, end)) else ""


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
        if len(self.text) > MAX_CODE_LENGTH:
            raise file.unreadable(f"the file has more than {MAX_CODE_LENGTH // MEGABYTE} MB of code")
        self.statement_rows = statement_rows
        self._string_edges = [
            edge for section in file.sections for edge in lexing.long_strings(self.text, file.searchable, *section)
        ]
        self.pieces = list(self._split(0, len(self.text), "", None))
        self.statements = [piece for piece in self.pieces if piece.kind == "statement"]
        self.definitions = definitions_of(self.pieces)
        self.memo: dict[object, Any] = {}

    @cached_property
    def words(self) -> dict[str, list[int]]:
        """Where each word stands. It costs as much as a few hundred searches."""
        index: dict[str, list[int]] = {}
        for word in _WORD.finditer(self.text):
            index.setdefault(word[0], []).append(word.start())
        return index

    def occurrences(self, word: str) -> Iterable[int]:
        """Where a whole word stands. A generated file is asked about so many that it pays to index them all."""
        if len(self.pieces) > 500:
            return self.words.get(word, ())
        return (offset for offset in offsets(self.file.searchable, narrow(word)) if _is_word(self.text, word, offset))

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
        return not self.in_long_string(offset) and not line.lstrip().startswith("#")

    def header_end(self, start: int, end: int) -> int:
        """The offset after the colon that ends the header of a compound statement."""
        return lexing.after(":", self.text, start, end)

    def body(self, start: int, end: int, owner: Piece | None) -> Iterator[Piece]:
        start = self.header_end(start, end)
        indented = _BODY_INDENT.match(self.text, start, end)
        if indented and len(indented["indent"]) <= _DEEPEST_INDENT:
            yield from self._split(indented.start("line"), end, indented["indent"], owner)
        elif whole := indented or _INLINE_BODY.match(self.text, start, end):
            yield Piece(self, owner, "statement", "", whole.start("line"), whole.start("line"), end)

    def in_long_string(self, offset: int) -> bool:
        return bisect_right(self._string_edges, offset) % 2 == 1

    def quoted_length(self, start: int, end: int) -> int:
        edges = self._string_edges[bisect_right(self._string_edges, start) : bisect_right(self._string_edges, end)]
        return sum(after - before for before, after in zip(edges[::2], edges[1::2], strict=False))

    def string_end(self, offset: int) -> int:
        """The end of the triple-quoted string around an offset, or outside one the offset itself."""
        return self._string_edges[bisect_right(self._string_edges, offset)] if self.in_long_string(offset) else offset

    def _cuts(self, start: int, end: int, indent: str) -> Iterator[int]:
        # The last offset that is known to start a logical line.
        known = start
        for line in _line_starts(indent).finditer(self.text, start, end):
            cut = line.start() + 1
            if self.statement_rows is not None:
                if self.file.row_at(cut) in self.statement_rows:
                    yield cut
            elif cut >= known and not self.in_long_string(line.start()):
                known = self._logical_line_from(cut, known, end)
                if known == cut:
                    yield cut

    def _logical_line_from(self, cut: int, known: int, end: int) -> int:
        """Where the first logical line at or after `cut` starts."""
        text = self.text
        if (text[cut - 2] != "\\" and lexing.NEVER_IN_BRACKETS.match(text, cut)) or _PLAIN_DECORATOR.match(
            text, cut - 2
        ):
            return cut
        # A method's first line is as sure a start, and spares us the rest of a long class.
        method = text.rfind("\n    def ", known, cut)
        if method >= 0 and not self.in_long_string(method):
            known = method + 1
        if lexing.is_plainly_complete(text[known:cut]):
            return cut
        while known < cut:
            known = lexing.after("\n", text, known, end)
        return known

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
        if end - start > _LONG_GUARD and self.text.startswith("if TYPE_CHECKING:", start):
            return self.text.find("\nelse:", start, end) < 0
        inner = _INNER_DEFINITION.finditer(self.text, start, end) if _BRANCHING.match(self.text, start) else ()
        return any(not self.in_long_string(definition.start()) for definition in inner)
