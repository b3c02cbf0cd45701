"""A project's files, and which of their pieces mention a name."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from itertools import chain, islice

from lint_usage.finding import Span
from lint_usage.source.file import SourceFile, Unreadable
from lint_usage.source.imports import Imports
from lint_usage.source.outline import Outline, Piece, word_before
from lint_usage.source.searching import Search, holds

_STUB = re.compile(r"""(?:NotImplementedError.*|: \.\.\.|\n +(?:\.\.\.|pass)|:\s+return "")\s*\Z""")
_MEMBERS = Search("def ", r"(\w+)"), Search("self.", r"(\w+) =")
_DEFINITIONS = _MEMBERS[0], Search("class ", r"(\w+)")
_CONSTANT = re.compile(rb"\n *(_?[A-Z][A-Z0-9_]*) ?[:=]")
_MAX_OVERRIDES = 4
_FIRST_USERS = 16


def _is_stub(method: Piece) -> bool:
    return "abstract" in method.text[: method.head - method.start] or bool(_STUB.search(method.text[-200:]))


def _may_be_own(user: Piece, member: Piece) -> bool:
    """Whether `self.name` in one class may mean a member of another."""
    ours, theirs = user.owner, member.owner
    if not ours or not theirs or ours is theirs:
        return theirs is not None
    return ours.name in theirs.base_names or (bool(ours.base_names) and member.name not in ours.definitions)


class Project:
    def __init__(
        self, root: str, paths: Callable[[], Iterable[str]], unsaved: Mapping[str, bytes] | None = None
    ) -> None:
        """`paths` lists the project's files, and is called only if they are needed. `unsaved` stands in for disk."""
        self.root = root
        self._list_paths = paths
        self._files = {path: SourceFile(path, data) for path, data in (unsaved or {}).items()}
        self._outlines: dict[str, Outline | None] = {}
        self._failures: dict[str, Unreadable] = {}
        self.imports = Imports(root, self.data)
        self._defined = cache(self._defined_in)
        self._constants = cache(lambda path: set(_CONSTANT.findall(b"\n" + self.data(path))))
        self.users = cache(lambda piece, name: list(self._users(piece, name)))
        self.first_users = cache(lambda piece, name: list(islice(self._users(piece, name), _FIRST_USERS)))
        self.constructing = cache(lambda cls: [one for one in self.users(cls, cls.name) if f"{cls.name}(" in one.text])
        self.overrides = cache(self._overrides)

    @cached_property
    def paths(self) -> list[str]:
        return list(self._list_paths())

    def file(self, path: str) -> SourceFile:
        if path not in self._files:
            self._files[path] = SourceFile(path)
        return self._files[path]

    def data(self, path: str) -> bytes:
        """A file's bytes, for a search across the project. An unreadable file is reported where it is checked."""
        try:
            return self.file(path).data
        except Unreadable:
            return b""

    def outline(self, path: str) -> Outline | None:
        """None if the file is unreadable: `failures` then tells why."""
        if path not in self._outlines:
            try:
                self._outlines[path] = Outline(self.file(path))
            except Unreadable as error:
                self.give_up(path, error)
        return self._outlines[path]

    def replace_outline(self, outline: Outline) -> None:
        self._outlines[outline.file.path] = outline

    def give_up(self, path: str, error: Unreadable) -> None:
        self._outlines[path], self._failures[path] = None, error

    def failures(self) -> list[tuple[Span, str]]:
        skipped = (error for file in self._files.values() for error in file.skipped)
        return [(error.span, error.cause) for error in (*self._failures.values(), *skipped)]

    def imports_defining(self, path: str, name: str) -> list[Outline]:
        """The files that one imports, and that seem to define a function, constant or attribute of this name."""
        wanted = name.encode()
        defining = (
            other
            for other in self.imports.files(path)
            if wanted in self._defined(other, _MEMBERS) or (name.isupper() and self._has_constant(other, wanted))
        )
        return list(filter(None, map(self.outline, defining)))

    def _has_constant(self, path: str, name: bytes) -> bool:
        return holds(self.data(path), name) and name in self._constants(path)

    def defines_any(self, path: str, names: Iterable[str]) -> bool:
        """Whether a file seems to have a function or class of one of these names."""
        return not self._defined(path, _DEFINITIONS).isdisjoint(map(str.encode, names))

    def _defined_in(self, path: str, searches: tuple[Search, ...]) -> set[bytes]:
        return {match[1] for search in searches for match in search.matches(self.data(path))}

    def _reaching(self, piece: Piece, name: str) -> Iterator[Outline]:
        """A piece's own file, and those that mention `name` and may import it."""
        top = piece
        while top.owner:
            top = top.owner
        own = piece.file.path
        importers = {*self._naming(top.name or name), *self.importers(own)}
        # A base class calls what its subclasses define.
        bases = (self.imports.source(own, base) for base in top.base_names) if top is not piece else ()
        others = sorted({*importers, *(found[0] for found in bases if found)} - {own})
        mentioning = (path for path in others if not name.isascii() or holds(self.data(path), name.encode()))
        return filter(None, map(self.outline, chain((own,), mentioning)))

    def _overrides(self, method: Piece) -> list[Piece]:
        """What subclasses put in place of a method that is left for them to fill."""
        if not method.owner or not _is_stub(method):
            return []
        classes = (one for outline in self._reaching(method, method.name) for one in outline.definitions.values())
        subclasses = (one for one in classes if method.owner.name in one.base_names)
        overriding = (one.definitions[method.name] for one in subclasses if method.name in one.definitions)
        return list(islice(overriding, _MAX_OVERRIDES))

    def _users(self, piece: Piece, name: str) -> Iterator[Piece]:
        """The pieces that mention a name which `piece` defines."""
        seen = {piece}
        for outline in self._reaching(piece, name):
            for offset in outline.occurrences(name):
                user = outline.leaf_at(offset)
                if user and user not in seen and outline.is_code(offset) and self._may_mean(user, offset, piece, name):
                    seen.add(user)
                    if not user.is_import and not user.text.startswith("__all__"):
                        yield user

    def _may_mean(self, user: Piece, offset: int, piece: Piece, name: str) -> bool:
        """Whether a word in one piece may refer to another, and not to something else of that name."""
        text = user.outline.text
        if text.endswith("def ", 0, offset):
            return False
        if text.endswith("self.", 0, offset):
            return _may_be_own(user, piece)
        is_dotted = text.endswith(".", 0, offset)
        if piece.owner and piece.name == name:
            return is_dotted or user.owner is piece.owner or text.endswith(("'", '"'), 0, offset)
        if is_dotted and not piece.owner:
            return user.file.path in self._naming(word_before(text, max(0, offset - 80), offset - 1))
        return is_dotted or user.outline is piece.outline or name not in user.outline.definitions

    def importers(self, path: str) -> list[str]:
        """The files that may import one."""
        folder, name = os.path.split(os.path.splitext(path)[0].removesuffix(f"{os.sep}__init__"))
        return self._naming(name) + self._naming(f"{os.path.basename(folder)}.{name}")

    def _naming(self, word: str) -> list[str]:
        return self.imports.importers(self.paths).get(os.fsencode(word), [])
