"""A project's files and their outlines, and what each seems to define."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property

from lint_usage.finding import Span
from lint_usage.patterns import lazy_pattern
from lint_usage.source.file import SourceFile, Unreadable
from lint_usage.source.imports import Imports
from lint_usage.source.outline import Outline
from lint_usage.source.searching import Search, holds
from lint_usage.source.users import Users

_MEMBERS = Search("def ", r"(\w+)"), Search("self.", r"(\w+) *=(?!=)")
_DEFINITIONS = _MEMBERS[0], Search("class ", r"(\w+)")
_CONSTANT = lazy_pattern(rb"\n *(_?[A-Z][A-Z0-9_]*) ?[:=]")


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
        self.users = Users(self)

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
        self.users = Users(self)

    def give_up(self, path: str, error: Unreadable) -> None:
        self._outlines[path], self._failures[path] = None, error
        self.users = Users(self)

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

    def importers(self, path: str) -> list[str]:
        """The files that may import one."""
        folder, name = os.path.split(os.path.splitext(path)[0].removesuffix(f"{os.sep}__init__"))
        return self.naming(name) + self.naming(f"{os.path.basename(folder)}.{name}")

    def naming(self, word: str) -> list[str]:
        """The files that import a name."""
        return self.imports.naming(os.fsencode(word), self.paths)
