"""Finds, without parsing, the statements of a piece that set each name and those that give its result."""

import re
from functools import cache

from lint_usage.patterns import lazy_pattern
from lint_usage.source.outline import Outline, Piece, remembered, word_before

#: A stretch of a file's text.
Extent = tuple[int, int]

#: An attribute or a subscript, which may hold one more level of brackets.
STEP = r"(?:\.\w++|\[(?:[^\n\[\]]++|\[[^\n\[\]]*+\])*+\])"
_STATEMENT = rf"""[ \t]*+(?=[\w(*)])(?!\w++=[\w.]++,\n)(?:await[ ]|async[ ])?(?:
        (?P<result>return|yield)\b
        | def[ ]+(?P<nested>\w+)
        | for[ ](?P<walked>[^\n]*?)[ ]in\b
        | (?P<targets>\w++(?:{STEP}*+|(?:,[ ]*+[\w.]++)++) | \) | [\w(*][^\n,=:(]*+,(?=[^\n=:]*+=[ ])[^\n=:]*(?=[ ]=))
          (?P<chained>(?:[ ]=[ ]\w++(?=[ ]=[ ]))*)
          [ ]*+(?::[^=\n"']++|[-+|])?=(?!=)(?P<assigned>)
        | (?P<call>\w++{STEP}*+\((?:\w++(?=[,)]))?)
    )"""
#: With a plain first character a pattern is searched for twice as fast.
_LATER_STATEMENT = lazy_pattern(rf"[\n;:]{_STATEMENT}", re.VERBOSE)
_NAMED_INLINE = lazy_pattern(r"(?: as (\w+)| :=)")
_TARGET = lazy_pattern(r"(?<![\w.\[\"'])(?:self\.)?\w+")
CHANGES_ITS_OBJECT = r"\.(?:append|extend|insert|update|write|add\w*|set\w*|with\w*)"
_CHANGING_METHOD = lazy_pattern(f"{CHANGES_ITS_OBJECT}$")
_LOGS = ("log", "_log", "print", "self.log", "verbose_")
_ALIAS = lazy_pattern(r"_?[A-Z]\w*\s*[:=]|type ")
_LONGEST_ELEMENT = 200
_INDENT = lazy_pattern(r"[ \t]*")
_HEADER_END = lazy_pattern(r":[ \t]*(?:#.*)?\n")


class Bindings:
    """Each is given by an offset on its first line."""

    def __init__(self, pieces: list[Piece]) -> None:
        #: By name, or by `self.name`.
        self.stores: dict[str, list[int]] = {}
        #: The names that are bound here, and not only changed.
        self.locals: set[str] = set()
        #: The loops and `with` statements, of which only the header counts.
        self.headers: set[int] = set()
        #: These stand in tests, so only what follows the `:=` counts.
        self.walruses: set[int] = set()
        #: The stores that add to a value, in an order which the loops around them may set.
        self.growing: set[int] = set()
        self.loops: list[int] = []
        #: The `return` and `yield` statements, by the nested function that they are in, or under "".
        self.results: dict[str, list[int]] = {"": []}
        self._extents: dict[int, Extent] = {}
        for piece in pieces:
            self._read(piece)

    def _read(self, piece: Piece) -> None:
        text, start = piece.outline.text, max((piece.body_start if piece.kind == "def" else piece.start) - 1, 0)
        nested, nested_end = "", 0
        pattern = _LATER_STATEMENT if start else re.compile(rf"(?:[\n;:]|\A){_STATEMENT}", re.VERBOSE)
        for match in pattern.finditer(text, start, piece.end):
            kind = "targets" if match.lastgroup == "assigned" else match.lastgroup or ""
            code, offset = match[kind], match.start(kind)
            if kind in ("targets", "call") and _is_element(text, offset):
                continue
            if kind == "targets":
                code = text[text.rfind("(", start, offset) : offset] if code == ")" else code + match["chained"]
                self._store(code, offset, binds=not code.endswith("]"))
                if code.endswith("]") or match[0][-2] == "+":
                    self.growing.add(offset)
            elif kind == "call":
                callee, _, first = code.rpartition("(")
                if _CHANGING_METHOD.search(callee):
                    self._store(callee, offset, binds=False)
                    self.growing.add(offset)
                elif first and not callee.startswith(_LOGS):
                    self._store(first, offset, binds=False)
            elif kind == "walked":
                self._store(code, offset)
                self.headers.add(offset)
                self.loops.append(offset)
            elif kind == "result":
                self.results[nested if offset < nested_end else ""].append(offset)
            elif offset >= nested_end:
                self._store(code, offset)
                self.headers.add(offset)
                nested, nested_end = code, extent_at(piece, offset)[1]
                self.results.setdefault(nested, [])
        for match in _NAMED_INLINE.finditer(text, start, piece.end) if _may_name_inline(piece) else ():
            self._store(match[1] or word_before(text, max(start, match.start() - 60), match.start()), match.start())
            (self.headers if match[1] else self.walruses).add(match.start())

    def _store(self, targets: str, offset: int, binds: bool = True) -> None:
        for name in (targets,) if targets.isidentifier() else _TARGET.findall(targets):
            self.stores.setdefault(name, []).append(offset)
            if binds:
                self.locals.add(name)

    def extent(self, piece: Piece, offset: int) -> Extent:
        if offset not in self._extents:
            self._extents[offset] = self._find_extent(piece, offset)
        return self._extents[offset]

    def _find_extent(self, piece: Piece, offset: int) -> Extent:
        start, end = extent_at(piece.outline.leaf_at(offset) or piece if piece.kind != "def" else piece, offset)
        is_walrus = offset in self.walruses
        header = _HEADER_END.search(piece.outline.text, offset, end) if is_walrus or offset in self.headers else None
        return offset if is_walrus else start, header.start() if header else end


def _is_element(text: str, offset: int) -> bool:
    """Whether a line is one argument or item of something that began above."""
    line = text[offset : offset + _LONGEST_ELEMENT].partition("\n")[0]
    return line.endswith(",") and line.count("(") <= line.count(")") and line.count("[") <= line.count("]")


def _may_name_inline(piece: Piece) -> bool:
    return ":=" in piece.text or (" as " in piece.text and "with " in piece.text)


@remembered
def bindings_of(piece: Piece) -> Bindings:
    """The statements of a script share their names. A constant finds the ones that it uses as definitions."""
    return _of_script(piece.outline) if piece.is_in_script and not _ALIAS.match(piece.text) else Bindings([piece])


@remembered
def _of_script(outline: Outline) -> Bindings:
    return Bindings(outline.statements)


@cache
def _next_statement(indent: int) -> re.Pattern[str]:
    return re.compile(rf"\n[ \t]{{0,{indent}}}+[^\s)\]}}#]")


def extent_at(piece: Piece, offset: int) -> Extent:
    """From the line of an offset to the end of all that is indented under it."""
    outline = piece.outline
    start = outline.text.rfind("\n", 0, offset) + 1
    indent = _INDENT.match(outline.text, start)
    for end in _next_statement(indent.end() - start if indent else 0).finditer(outline.text, offset, piece.end):
        if not outline.in_long_string(end.start()):
            return start, end.start()
    return start, piece.end
