"""Finds the project around a path, and the source files in it."""

import os
from collections.abc import Callable, Iterator

from lint_usage.globs import is_within
from lint_usage.settings import SettingsByFolder
from lint_usage.source import gitignore

SUFFIXES = (".py", ".ipynb")
BASELINE = ".lint-usage-baseline.json"
_ROOT_MARKERS = frozenset({"pyproject.toml", "setup.py", ".git"})


def _holds(folder: str, name: str) -> bool:
    return os.path.exists(os.path.join(folder, name))


def _is_root(folder: str) -> bool:
    # A `setup.py` inside a package is an ordinary module.
    is_packaged = _holds(folder, "setup.py") and not _holds(folder, "__init__.py")
    return is_packaged or _holds(folder, "pyproject.toml") or _holds(folder, ".git")


def nearest(folder: str, is_wanted: Callable[[str], bool]) -> str | None:
    """The first folder at or above this one that passes a test."""
    while not is_wanted(folder):
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent
    return folder


def project_root(folder: str) -> str | None:
    """The nearest folder at or above this one that holds `pyproject.toml`, `setup.py` or `.git`.

    Failing that our own files mark it, so that a fingerprint is the same whichever paths are checked.
    """
    return nearest(folder, _is_root) or nearest(
        folder, lambda one: _holds(one, BASELINE) or _holds(one, "lint-usage.toml")
    )


def repository_root(folder: str) -> str | None:
    return nearest(folder, lambda one: _holds(one, ".git"))


def is_excluded(path: str, settings_for: SettingsByFolder) -> bool:
    """Whether a walk from the top of the repository or project would be kept from this path by `exclude`."""
    folder = os.path.dirname(path)
    top = repository_root(folder) or (os.getcwd() if is_within(folder, os.getcwd()) else project_root(folder)) or folder
    while path != top:
        folder, name = os.path.split(path)
        if settings_for(folder).excludes(path, name):
            return True
        path = folder
    return False


def walk(start: str, root: str, settings_for: SettingsByFolder) -> Iterator[tuple[str, list[str]]]:
    """For each folder at or below `start`, the root of its project and its source files.

    Links to folders are not followed, so none can make a loop.
    """
    pending = [(start, root, gitignore.above(start, repository_root(start) or root))]
    while pending:
        folder, root, ignores = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            # Reading it as a file fails for the same reason, which is then reported.
            yield root, [folder]
            continue
        if not _ROOT_MARKERS.isdisjoint(entries) and _is_root(folder):
            root = folder
        ignores = [*(() if ".git" in entries else ignores), *gitignore.in_folder(folder, entries)]
        settings = settings_for(folder)
        files: list[str] = []
        folders: list[str] = []
        for name, entry in sorted(entries.items()):
            is_folder = entry.is_dir(follow_symlinks=False)
            if not (is_folder or (name.endswith(SUFFIXES) and _is_source(entry))):
                continue
            if settings.excludes(entry.path, name) or gitignore.is_ignored(ignores, entry.path, name, is_folder):
                continue
            (folders if is_folder else files).append(entry.path)
        if files:
            yield root, files
        pending += ((path, root, ignores) for path in reversed(folders))


def _is_source(entry: os.DirEntry[str]) -> bool:
    """Not a pipe or a device, which would block. A broken link counts, so that it is reported."""
    if entry.is_symlink():
        return os.path.isfile(entry.path) or not os.path.exists(entry.path)
    return entry.is_file()
