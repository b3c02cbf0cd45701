"""Tells from text alone whether anything that changes could reach a statement.

Most definitions with a system prompt or tools in them only pass steady values along. Following names backwards through
the text is many times cheaper than parsing. It leans towards "yes"; `--no-shortcuts` shows what it would lose.
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from lint_usage.providers.triggers import CHANGING_NAME, CHANGING_SYNTAX, CHANGING_WORDS
from lint_usage.source.outline import Outline, Piece, word_offsets
from lint_usage.source.project import Project

# Strings with no braces hold no names. A keyword argument's name is no use of a variable.
_TOKEN = re.compile(r"""\#.*|"[^"\n{]*"|'[^'\n{]*'|(\.)?([^\W\d]\w*)(\(|=(?!=)|(?=\.(\w+)(?![\w(])))?""")
_FIELD = re.compile(r"\{[^{}]*\}")
_STORES = re.compile(
    r"""(?:\[[^\n]*\]|\.\w+)*(?:(?:\s*,\s*[\w.]+)+\)?\s)?\s*(?::[^=\n]+)?[-+|:]?=(?!=)
    | (?:\[[^\n]*\]|\.\w+)*\.(?:append|extend|insert|update|setdefault|add\w*|set\w*|with\w*)\(
    | [\w\s,()]*\sin\s""",
    re.VERBOSE,
)
_RESULTS = re.compile(r"\b(?:return|yield)\b")
_LOOPS = re.compile(r"for [^\n]* in ")
_BARE_CALL = re.compile(r"\s*(?:await )?(?!log|print|self\.log)[\w.]+\(")
_KEYWORD_LINE = re.compile(r"\n[ \t]+(\w+)=(?!=)")
_HANDED_ALONG = re.compile(r"\n[ \t]+(?!\w*(?:prompt|system|instr|text|content|time|date|now|tool))\w+=[\w.]+,(?=\n)")
_LONG_CALL = 6
_ALIAS = re.compile(r"_?[A-Z]\w*\s*[:=]|type ")
_INDENT = re.compile(r"[ \t]*")
_IGNORED = frozenset({*keyword.kwlist, "self", "cls", "str", "int", "list", "dict", "len", "get", "append", "f"})
_WHOLE_REQUEST = re.compile(r"messages$|history|kwargs|params$|request$|^self$")
_PLAIN_TYPE = re.compile(
    r"(?i)[\"']?(?:\w+\.)?(?:(?:optional|union|list|sequence|iterable|tuple)\[)*(?:str|any|dict|mapping|set|list|datetime|float|uuid)\b"
)
_MAX_DEPTH = 4
_MAX_USERS = 6


Extent = tuple[int, int]


class Found(NamedTuple):
    change: bool
    #: If nothing that changes was found, the parameters through which something still could come.
    parameters: tuple[str, ...] = ()


@cache
def _next_statement(indent: int) -> re.Pattern[str]:
    return re.compile(rf"\n[ \t]{{0,{indent}}}[^\s)\]}}#]")


def _extent(piece: Piece, offset: int) -> Extent:
    """From the line of an offset to the end of all that is indented under it."""
    outline = piece.outline
    start = outline.text.rfind("\n", 0, offset) + 1
    indent = _INDENT.match(outline.text, start)
    ends = _next_statement(len(indent[0]) if indent else 0).finditer(outline.text, offset, piece.end)
    return start, next((end.start() for end in ends if outline.is_code(end.start())), piece.end)


def _argument(piece: Piece, call: Extent, parameter: str) -> list[Extent]:
    """Of a call with one argument to a line, the line for this keyword, or else those with no keyword."""
    text = piece.outline.text
    lines = list(_KEYWORD_LINE.finditer(text, *call))
    if not parameter or not lines:
        return [call]
    named = [_extent(piece, line.start(1)) for line in lines if line[1] == parameter]
    return named or [(call[0], lines[0].start())]


def takes_text(piece: Piece, parameter: str) -> bool:
    """Whoever builds a whole message or request has a trigger word, and so is a seed already."""
    annotation = re.search(rf"\b{re.escape(parameter)}: *([^=\n]*)", piece.outline.text[piece.head : piece.header_end])
    return not _WHOLE_REQUEST.search(parameter) and (not annotation or bool(_PLAIN_TYPE.match(annotation[1])))


class Scent:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._gives_change = cache(self._work_out_result)
        self.in_calls = cache(self._in_calls)
        self._stores = cache(lambda piece, name, start: list(self._find_stores(piece, name, start)))
        self._via = cache(self._reaches_through)
        self._definitions = cache(self._find_definitions)

    def at(self, piece: Piece, offsets: Iterable[int], depth: int = _MAX_DEPTH) -> Found:
        """What may reach the statements at these offsets. In a function's header, that is what it returns."""
        extents = []
        for offset in offsets:
            if piece.kind == "def" and offset < piece.header_end:
                is_tool = "tool" in piece.outline.text[piece.start : piece.head]
                extents += [(piece.start, piece.header_end)] if is_tool else self._results(piece)
            elif piece.outline.is_code(offset):
                extents += [_extent(piece, offset), *self._siblings(piece, offset)]
        return self._trace(piece, extents, depth)

    def anywhere_in(self, piece: Piece) -> bool:
        return self._trace(piece, [(piece.head, piece.end)], 2).change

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
        if height and any(takes_text(caller, one) for one in found.parameters):
            own = caller.owner.name if caller.owner and caller.name == "__init__" else caller.name
            users = self._project.users(caller, own)[:_MAX_USERS]
            return any(self.in_calls(user, own, "", height - 1, depth - 1) for user in users)
        return found.change

    def _siblings(self, piece: Piece, offset: int) -> Iterator[Extent]:
        """With `role` on one line, the content is on one of the lines around it."""
        text = piece.outline.text
        start, end = _extent(piece, offset)
        if "role" in text[start:offset] and "content" not in text[start:end]:
            around = (text.find("content", end, piece.end), text.rfind("content", max(piece.start, start - 200), start))
            yield from (_extent(piece, at) for at in around if at >= 0)

    def _results(self, piece: Piece) -> list[Extent]:
        if piece.kind == "statement":
            return [(piece.start, piece.end)]
        return [_extent(piece, match.start()) for match in piece.outline.find(_RESULTS, piece.start, piece.end)]

    def _work_out_result(self, piece: Piece, depth: int) -> bool:
        extents = self._results(piece) or [(piece.head, piece.end)] * (len(piece.text) < 1500)
        return self._trace(piece, extents, depth).change

    def _trace(self, piece: Piece, extents: list[Extent], depth: int) -> Found:
        """Follow the names in some stretches of a piece back to where they are set, here and then elsewhere."""
        text, parameters = piece.outline.text, set()
        body = piece.header_end if piece.kind == "def" else piece.start
        seen: set[object] = set()
        elsewhere: list[tuple[str, bool, bool]] = []
        for extent in extents:
            code = "" if extent in seen else _without_noise(text[extent[0] : extent[1]])
            seen.add(extent)
            if code and CHANGING_SYNTAX.search(text, *extent):
                return Found(True)
            for token in dict.fromkeys(token for token in _TOKEN.findall(code) if token not in seen):
                dot, name, after, attribute = token
                seen.add(token)
                if not name or after == "=" or name in _IGNORED:
                    continue
                if (after and name in CHANGING_WORDS) or _names_change(name):
                    return Found(True)
                if dot:
                    if after or name.isupper() or f"self.{name}" in code:
                        elsewhere.append((name, True, bool(after)))
                    continue
                stores = self._stores(piece, name, body)
                extents += (part for store in stores for part in _argument(piece, store, attribute))
                if any(word_offsets(text, name, piece.head, body)):
                    parameters.add(name)
                elif after or not stores:
                    elsewhere.append((name, False, bool(after)))
        for name, is_member, is_called in elsewhere if depth else ():
            for other in self._definitions(piece.outline, piece.owner, name, is_member):
                # A function that is only named, as in a list of tools, does not put its result there.
                is_value = is_called or other.name != name or "property" in other.text[: other.head - other.start]
                is_value |= piece.kind == "statement" and "tool" not in piece.text.lower()
                if is_value and other is not piece and self._via(other, name, depth - 1):
                    return Found(True)
        return Found(False, tuple(sorted(parameters)))

    def _reaches_through(self, other: Piece, name: str, depth: int) -> bool:
        if other.kind == "statement" or other.name == name:
            return self._gives_change(other, depth)
        # A method that stores to `self.name`.
        found = self._trace(other, list(self._stores(other, f"self.{name}", other.head)), depth)
        if found.parameters and other.owner and other.name == "__init__" and depth == _MAX_DEPTH - 1:
            users = self._project.users(other, other.owner.name)[:_MAX_USERS]
            return any(self.in_calls(user, other.owner.name, name.lstrip("_"), 0, depth - 1) for user in users)
        return found.change

    def _find_stores(self, piece: Piece, name: str, start: int) -> Iterator[Extent]:
        """The statements that bind or change a name, and the loops that may set its order."""
        outline = piece.outline
        text = outline.text
        # The statements of a script share their names. A constant finds the ones that it uses as definitions.
        is_script = (
            piece.kind == "statement" and not piece.owner and not piece.is_constant and not _ALIAS.match(piece.text)
        )
        start, end = (0, len(text)) if is_script else (start, piece.end)
        for offset in word_offsets(text, name, start, end):
            if text[offset - 1] == "." or (
                piece.kind != "def" and (leaf := outline.leaf_at(offset)) and leaf.kind == "def"
            ):
                continue
            line = text.rfind("\n", 0, offset) + 1
            stores = _STORES.match(text, offset + len(name), end)
            if text.endswith(("for ", " as ", "def "), 0, offset) or (
                stores and stores[0].endswith("in ") and "for " in text[line:offset]
            ):
                yield _extent(piece, offset) if text.endswith("def ", 0, offset) else (line, text.find("\n", offset))
            elif stores and not stores[0].endswith("in ") and not _is_keyword_argument(text, offset, stores[0]):
                yield (
                    _extent(piece, offset) if piece.kind == "def" else _extent(outline.leaf_at(offset) or piece, offset)
                )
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
        for there in () if any(piece.owner is owner for piece in found) else self._project.imports_defining(path, name):
            named = _members_named(there, name)
            found = found + [
                piece for piece in named if piece.name == name or name.isupper() or _inherits(owner, piece)
            ]
        hooks = [hook for piece in found if piece.owner is owner for hook in self._project.overrides(piece)]
        return [*hooks, *found][:_MAX_USERS]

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
    if (_members_named, name) not in outline.memo:
        outline.memo[_members_named, name] = _find_members(outline, name)
    found: list[Piece] = outline.memo[_members_named, name]
    return found


def _find_members(outline: Outline, name: str) -> list[Piece]:
    text = outline.text
    found = []
    for offset in outline.occurrences(name):
        stores = (not offset or text.endswith(("self.", " ", "\n"), 0, offset)) and _STORES.match(
            text, offset + len(name)
        )
        if (text.endswith("def ", 0, offset) or stores) and (piece := outline.leaf_at(offset)):
            if piece.name == name or piece.kind == "statement" or text.endswith("self.", 0, offset):
                found.append(piece)
    return list(dict.fromkeys(found))


@cache
def _names_change(name: str) -> bool:
    return bool(CHANGING_NAME.search(name))


def _without_noise(code: str) -> str:
    """Of a long string only what is in braces, and of a long call that hands its context along only the prompts."""
    if '"""' in code or "'''" in code:
        parts = re.split("\"\"\"|'''", code)
        code = " ".join(" ".join(_FIELD.findall(part)) if index % 2 else part for index, part in enumerate(parts))
    if code.count("\n") > _LONG_CALL and "format" not in code[:200] and "render" not in code[:200]:
        return _HANDED_ALONG.sub("", code)
    return code
