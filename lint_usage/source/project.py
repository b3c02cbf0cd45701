"""A project's files, how they import each other, and which of their pieces mention a name."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property

from lint_usage.finding import Span
from lint_usage.source.file import SourceFile, Unreadable
from lint_usage.source.outline import Outline, Piece

_FROM_IMPORT = re.compile(rb"from [\s\\]*([\w.]+)[\s\\]+import[ \t]*(\([^)]*\)|(?:.*\\\r?\n)*.*)")
_PLAIN_IMPORT = re.compile(rb"import ([\w.]+(?: as \w+)?(?:, ?[\w.]+)*)")
_STUB = re.compile(r"""@[\w.]*abstract|(?:NotImplementedError.*|: \.\.\.|\n +(?:\.\.\.|pass)|:\s+return "")\s*\Z""")
_MEMBER_NAMES = tuple(map(re.compile, (rb"def (\w+)", rb"self\.(\w+) =", rb"(?m)^ *(_?[A-Z][A-Z0-9_]*) ?[:=]")))
_MAX_OVERRIDES = 4
_WORD = re.compile(rb"\w+")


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
        self._importers: dict[bytes, list[str]] = {}
        self._listing = cache(self._list_folder)
        self._imports = cache(self._read_imports)
        self.find_module = cache(self._find_module)
        self.imported_files = cache(self._imported_files)
        self._defined = cache(self._defined_in)
        self.users = cache(self._users)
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

    def _list_folder(self, folder: str) -> frozenset[str]:
        try:
            return frozenset(os.listdir(folder))
        except OSError:
            return frozenset()

    def _find_module(self, folder: str, dotted: str, level: int) -> str | None:
        """The file, or the folder of a namespace package, that an import made in `folder` means."""
        if level:
            for _ in range(level - 1):
                folder = os.path.dirname(folder)
            return self._below(folder, dotted)
        found = [path for base in self._import_roots(folder) if (path := self._below(base, dotted))]
        return min(found, key=lambda path: not path.endswith(".py"), default=None)

    def _import_roots(self, folder: str) -> Iterator[str]:
        """A script's folder and those above it, but no package: `import anthropic` never means a sibling in one."""
        while folder.startswith(self.root) and folder != self.root:
            if "__init__.py" not in self._listing(folder):
                yield folder
            folder = os.path.dirname(folder)
        yield self.root
        yield os.path.join(self.root, "src")
        if "__init__.py" in self._listing(self.root):
            yield os.path.dirname(self.root)

    def _below(self, base: str, dotted: str) -> str | None:
        *packages, last = dotted.split(".")
        for package in packages:
            if package not in self._listing(base):
                return None
            base = os.path.join(base, package)
        folder = os.path.join(base, last) if last else base
        is_folder = not last or last in self._listing(base)
        if is_folder and "__init__.py" in self._listing(folder):
            return os.path.join(folder, "__init__.py")
        if f"{last}.py" in self._listing(base):
            return f"{folder}.py"
        return folder if is_folder and self._listing(folder) else None

    def _read_imports(self, path: str) -> list[tuple[bytes, bytes]]:
        data = self.data(path)
        return [*_FROM_IMPORT.findall(data), *((name, b"") for name in _PLAIN_IMPORT.findall(data))]

    def imported_modules(self, path: str) -> list[str]:
        """The dotted names that a file seems to import from, each also with the names that it takes."""
        return [
            dotted.decode()
            for module, names in self._imports(path)
            for dotted in (module, *(module + b"." * (module[-1:] != b".") + name for name in _WORD.findall(names)))
        ]

    def _module_of(self, path: str, dotted: str) -> str | None:
        relative = dotted.lstrip(".")
        found = self.find_module(os.path.dirname(path), relative, len(dotted) - len(relative))
        return found if found and found.endswith(".py") else None

    def _imported_files(self, path: str) -> list[str]:
        found = (self._module_of(path, dotted.split()[0].rstrip(",")) for dotted in self.imported_modules(path))
        return [target for target in dict.fromkeys(found) if target]

    def _defined_in(self, path: str) -> frozenset[bytes]:
        data = self.data(path)
        return frozenset(name for pattern in _MEMBER_NAMES for name in pattern.findall(data))

    def imports_defining(self, path: str, name: str) -> list[Outline]:
        """The files that one imports, and that seem to define a function, constant or attribute of this name."""
        wanted = name.encode()
        found = (self.outline(other) for other in self.imported_files(path) if wanted in self._defined(other))
        return list(filter(None, found))

    def import_source(self, path: str, name: str) -> tuple[str, str] | None:
        """The file that a name is imported from, and its name there."""
        wanted = name.encode()
        for module, names in self._imports(path):
            if wanted in names and wanted in (words := _WORD.findall(names)):
                index = words.index(wanted)
                original = words[index - 2] if index > 1 and words[index - 1] == b"as" else wanted
                return (source, original.decode()) if (source := self._module_of(path, module.decode())) else None
        return None

    def index_imports(self) -> dict[bytes, list[str]]:
        """For each word in an import statement, the files that have it in one."""
        index = self._importers
        if index:
            return index
        for path in self.paths:
            imports = b" ".join(_PLAIN_IMPORT.findall(data := self.data(path))).replace(b".", b" ")
            taken = (module.rpartition(b".")[2] + b" " + names for module, names in _FROM_IMPORT.findall(data))
            for word in set(b" ".join((imports, *taken)).translate(None, b"()").replace(b",", b" ").split()):
                index.setdefault(word, []).append(path)
        return index

    def _reaching(self, piece: Piece, name: str) -> Iterator[Outline]:
        """A piece's own file, and those that mention `name` and may import it."""
        top = piece
        while top.owner:
            top = top.owner
        own = piece.file.path
        stem = os.path.basename(os.path.dirname(own) if own.endswith("__init__.py") else os.path.splitext(own)[0])
        words = {top.name or name, stem}
        importers = {path for word in words for path in self.index_imports().get(os.fsencode(word), ())}
        # A base class calls what its subclasses define.
        bases = (self.import_source(own, base) for base in top.base_names) if top is not piece else ()
        others = sorted({*importers, *(found[0] for found in bases if found)} - {own})
        paths = (own, *(path for path in others if not name.isascii() or name.encode() in self.data(path)))
        return filter(None, map(self.outline, paths))

    def _overrides(self, method: Piece) -> list[Piece]:
        """What subclasses put in place of a method that is left for them to fill."""
        if not method.owner or not _STUB.search(method.text):
            return []
        classes = (one for outline in self._reaching(method, method.name) for one in outline.definitions.values())
        subclasses = (one for one in classes if method.owner.name in one.base_names)
        return [one.definitions[method.name] for one in subclasses if method.name in one.definitions][:_MAX_OVERRIDES]

    def _users(self, piece: Piece, name: str) -> list[Piece]:
        """The pieces that mention a name which `piece` defines."""
        found: dict[Piece, None] = {}
        for outline in self._reaching(piece, name):
            for offset in outline.occurrences(name):
                user = outline.leaf_at(offset)
                if (
                    user
                    and user is not piece
                    and not outline.text.endswith("def ", 0, offset)
                    and outline.is_code(offset)
                ):
                    if not outline.text.endswith("self.", 0, offset) or _may_be_own(user, piece):
                        found[user] = None
        return [user for user in found if not user.is_import and not user.text.startswith("__all__")]
