"""Finds the project around a path, and the source files in it."""

from __future__ import annotations

import os
from collections.abc import Iterator

SUFFIXES = (".py",)
_ROOT_MARKERS = frozenset({"pyproject.toml", "setup.py", ".git"})
_EXCLUDED = frozenset(
    [".bzr", ".direnv", ".eggs", ".git", ".git-rewrite", ".hg", ".ipynb_checkpoints", ".mypy_cache", ".nox", ".pants.d", ".pyenv", ".pytest_cache", ".pytype", ".ruff_cache", ".svn", ".tox", ".venv", ".vscode", "__pycache__", "__pypackages__", "_build", "buck-out", "dist", "node_modules", "site-packages", "venv"]
)


def _is_root(folder: str) -> bool:
    # A `setup.py` inside a package is an ordinary module.
    markers = _ROOT_MARKERS - {"setup.py"} if os.path.exists(os.path.join(folder, "__init__.py")) else _ROOT_MARKERS
    return any(os.path.exists(os.path.join(folder, marker)) for marker in markers)


def project_root(path: str) -> str | None:
    """The nearest folder at or above a path that holds `pyproject.toml`, `setup.py` or `.git`."""
    folder = path if os.path.isdir(path) else os.path.dirname(path)
    while not _is_root(folder):
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent
    return folder


def walk(folder: str, root: str) -> Iterator[tuple[str, str]]:
    """Each source file below a folder, with the root of its project."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    if any(entry.name in _ROOT_MARKERS for entry in entries) and _is_root(folder):
        root = folder
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            if entry.name not in _EXCLUDED:
                yield from walk(entry.path, root)
        elif entry.name.endswith(SUFFIXES):
            yield entry.path, root
