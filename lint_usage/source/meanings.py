"""Finds, without parsing, the pieces that a name may refer to."""

import re
from collections.abc import Iterable
from functools import cache

from lint_usage.patterns import lazy_pattern
from lint_usage.source.bindings import CHANGES_ITS_OBJECT, STEP
from lint_usage.source.outline import Outline, Piece, remembered
from lint_usage.source.project import Project
from lint_usage.source.searching import narrow, offsets
from lint_usage.source.setters import setters

_STORE = lazy_pattern(
    rf"""{STEP}*(?: (?:,[ ]*[\w.]+){{0,8}}\)?[ ]*(?::[^=\n]{{1,200}})?[-+|]?=(?!=) | {CHANGES_ITS_OBJECT}\( )""",
    re.VERBOSE,
)
_ASSIGNED = lazy_pattern(r"^[ \t]*+(\w++)(?:[ \t]*(?::[^=\n]+)?[+|]?=(?!=)|[.\[,])", re.MULTILINE)
_MAX_MEANINGS = 6
_MAX_REEXPORTS = 2


class Meanings:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._member = cache(self._of_member)
        self._global = cache(self._of_global)

    def of(self, user: Piece, name: str, is_member: bool) -> list[Piece]:
        return self._member(user.outline, user.owner, name) if is_member else self._global(user.outline, name)

    def _of_member(self, outline: Outline, owner: Piece | None, name: str) -> list[Piece]:
        """What `anything.name` may mean in a class: something in its file, or in one that it imports."""
        found = _members(outline, name)
        if not any(piece.owner is owner for piece in found):
            for there in self._project.imports_defining(outline.file.path, name):
                named = _members(there, name)
                found = found + [one for one in named if one.name == name or name.isupper() or _inherits(owner, one)]
        hooks = [hook for piece in found if piece.owner is owner for hook in self._project.users.overrides(piece)]
        return [*hooks, *found][:_MAX_MEANINGS]

    def _of_global(self, outline: Outline, name: str, hops: int = 0) -> list[Piece]:
        if piece := outline.definitions.get(name):
            return [piece]
        if found := _globals(outline).get(name):
            return found + setters(outline, name)
        source = self._project.imports.source(outline.file.path, name) if hops <= _MAX_REEXPORTS else None
        there = self._project.outline(source[0]) if source else None
        return self._global(there, source[1], hops + 1) if there and source else []


def members_of(cls: Piece, name: str) -> list[Piece]:
    """What gives a class's attribute its value."""
    return [piece for piece in _members(cls.outline, name) if piece.owner is cls] if name else []


def _inherits(cls: Piece | None, member: Piece) -> bool:
    return bool(cls and member.owner and member.owner.name in cls.base_names)


def _assigned(statement: Piece) -> list[str]:
    if statement.text.startswith(("from ", "import ")):
        return []
    if statement.text.lstrip().startswith(("if ", "try:", "with ", "for ")):
        return _ASSIGNED.findall(statement.text)
    return [first[1]] if (first := _ASSIGNED.match(statement.text)) else []


def _by_name(pieces: Iterable[Piece]) -> dict[str, list[Piece]]:
    """For each name, the functions and statements that define it."""
    index: dict[str, list[Piece]] = {}
    for piece in pieces:
        for name in (piece.name,) if piece.name else dict.fromkeys(_assigned(piece)):
            index.setdefault(name, []).append(piece)
    return index


@remembered
def _globals(outline: Outline) -> dict[str, list[Piece]]:
    return _by_name(outline.statements)


@remembered
def _definitions(outline: Outline) -> dict[str, list[Piece]]:
    return _by_name(outline.leaves())


def _members(outline: Outline, name: str) -> list[Piece]:
    """What defines a name anywhere in a file, and the methods that store it on `self`."""
    if (_members, name) not in outline.memo:
        word = narrow(f"self.{name}")
        stores = (at for at in offsets(outline.file.searchable, word) if _STORE.match(outline.text, at + len(word)))
        methods = (piece for piece in map(outline.leaf_at, stores) if piece and piece.name)
        found = {*_definitions(outline).get(name, ()), *methods}
        outline.memo[_members, name] = sorted(found, key=lambda piece: piece.start)
    pieces: list[Piece] = outline.memo[_members, name]
    return pieces
