"""How a project's files import each other, read from their text."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from lint_usage.patterns import lazy_pattern
from lint_usage.providers.dialects import COMMON_MODULE_NAMES, is_within
from lint_usage.source.searching import Search, holds

_FROM_IMPORT = Search("from ", r"[\s\\]*([\w.]+)[\s\\]+import[ \t]*(\([^)]*\)|(?:.*\\\r?\n)*.*)")
_PLAIN_IMPORT = Search("import ", r"(?:(?<![\w.] import )|(?<=\blazy import ))([\w.]+(?: as \w+)?(?:, ?[\w.]+)*)")
_TAKEN = lazy_pattern(r"#.*|(\w+)(?:\s+as\s+(\w+))?")
_FEW_WORDS = 16


class Imports:
    def __init__(self, root: str, data: Callable[[str], bytes]) -> None:
        self._root, self._data = root, data
        #: What `importers` gives. Another process may have made it.
        self.index: dict[bytes, list[str]] = {}
        self._named: dict[bytes, list[str]] = {}
        self._listing = cache(self._list_folder)
        self._bases = cache(lambda folder: list(self._import_roots(folder)))
        self._below = cache(self._find_below)
        self._found = cache(self._search)
        self._statements = cache(self._read)
        self.names = cache(self._read_names)
        self.find_module = cache(self._find_module)
        self.modules = cache(self._modules)
        self.files = cache(self._files)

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
        found = [path for base in self._bases(folder) if (path := self._below(base, dotted))]
        package, _, rest = dotted.partition(".")
        if not found and rest and package == os.path.basename(self._root):
            return self._below(self._root, rest)
        return min(found, key=lambda path: not path.endswith(".py"), default=None)

    def _import_roots(self, folder: str) -> Iterator[str]:
        """A script's folder and those above it, but no package: `import anthropic` never means a sibling in one."""
        while folder.startswith(self._root) and folder != self._root:
            if "__init__.py" not in self._listing(folder):
                yield folder
            folder = os.path.dirname(folder)
        yield self._root
        yield os.path.join(self._root, "src")
        if "__init__.py" in self._listing(self._root):
            yield os.path.dirname(self._root)

    def _find_below(self, base: str, dotted: str) -> str | None:
        *packages, last = dotted.split(".")
        for package in packages:
            if package not in self._listing(base):
                return None
            base = os.path.join(base, package)
        folder = os.path.join(base, last) if last else base
        inside = self._listing(folder) if not last or last in self._listing(base) else ()
        if "__init__.py" in inside:
            return os.path.join(folder, "__init__.py")
        if f"{last}.py" in self._listing(base):
            return f"{folder}.py"
        return folder if inside else None

    def _resolve(self, folder: str, dotted: str) -> str:
        relative = dotted.lstrip(".")
        return self.find_module(folder, relative, len(dotted) - len(relative)) or ""

    def _search(self, path: str) -> tuple[list[tuple[bytes, ...]], list[bytes]]:
        """The module and the names of each `from ... import`, and the modules of each `import`."""
        data = self._data(path)
        return [one.groups() for one in _FROM_IMPORT.matches(data)], [one[1] for one in _PLAIN_IMPORT.matches(data)]

    def _read(self, path: str) -> list[tuple[str, list[tuple[str, str]]]]:
        """Each module that is named, with the names taken from it and their aliases."""
        taking, plain = self._found(path)
        statements = (*taking, *((module.split()[0], b"") for names in plain for module in names.split(b",")))
        return [(module.decode(), _TAKEN.findall(names.decode("latin-1"))) for module, names in statements]

    def _read_names(self, path: str) -> dict[str, tuple[str, str]]:
        """The module that each name is first imported from, and its name there."""
        statements = reversed(self._statements(path))
        return {alias or name: (module, name) for module, taken in statements for name, alias in taken}

    def _modules(self, path: str) -> frozenset[str]:
        """The dotted names that a file imports from or takes, and the packages around those."""
        found: set[str] = set()
        for module, taken in self._statements(path):
            if is_within(module, COMMON_MODULE_NAMES) and self._resolve(os.path.dirname(path), module):
                continue
            found.update(f"{module}.{name}" for name, _ in taken)
            while module:
                found.add(module)
                module = module.rpartition(".")[0]
        return frozenset(found)

    def _files(self, path: str) -> list[str]:
        folder, found = os.path.dirname(path), []
        for module, taken in self._statements(path):
            found.append(source := self._resolve(folder, module))
            if source and not _is_plain_module(source):
                package = source.removesuffix(f"{os.sep}__init__.py")
                found += (self._below(package, name) or "" for name, _ in taken if name)
        return [target for target in dict.fromkeys(found) if target.endswith(".py")]

    def source(self, path: str, name: str) -> tuple[str, str] | None:
        """The file that a name is imported from, and its name there."""
        module, original = self.names(path).get(name, ("", ""))
        source = self._resolve(os.path.dirname(path), module) if module else ""
        return (source, original) if source.endswith(".py") else None

    def origin(self, path: str, name: str) -> str:
        """The dotted name of what `from ... import` binds a name to."""
        return ".".join(self.names(path).get(name, ()))

    def _words(self, path: str) -> set[bytes]:
        """The names that a file imports, and the modules that it imports from, which go by their last two steps."""
        taking, plain = self._found(path)
        imports = b" ".join(plain).replace(b".", b" ")
        taken = [_last_steps(module) + b" " + names for module, names in taking]
        return set(b" ".join((imports, *taken)).translate(None, b"()").replace(b",", b" ").split())

    def importers(self, paths: Iterable[str]) -> dict[bytes, list[str]]:
        """The files that import each word."""
        index = self.index
        for path in () if index else paths:
            for word in self._words(path):
                index.setdefault(word, []).append(path)
        return index

    def naming(self, word: bytes, paths: Iterable[str]) -> list[str]:
        """The files that import a word. The hook often asks about so few that the index would not pay."""
        if word not in self._named and (self.index or len(self._named) > _FEW_WORDS):
            return self.importers(paths).get(word, [])
        if word not in self._named:
            self._named[word] = [path for path in paths if holds(self._data(path), word) and word in self._words(path)]
        return self._named[word]


def _is_plain_module(path: str) -> bool:
    return path.endswith(".py") and not path.endswith("__init__.py")


@cache
def _last_steps(module: bytes) -> bytes:
    return b".".join(module.lstrip(b".").split(b".")[-2:])
