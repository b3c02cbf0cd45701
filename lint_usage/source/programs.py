"""Tells apart the programs of a repository that holds many, such as a folder of samples or notebooks."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from itertools import islice

from lint_usage.source.project import Project
from lint_usage.source.searching import holds_any

#: With more files than this in reach, a program is taken to be the whole project.
_MAX_FILES = 40
_ENTRY_MARKS = (b"__main__", b"import streamlit", b"def lambda_handler", b"def handler(")


def program_of(project: Project, path: str) -> list[str]:
    """The files that can run together with one: the scripts that lead to it, and all that they import."""

    @cache
    def importers(target: str) -> list[str]:
        # A module that many files import is past the bound already, and to resolve all their imports takes long.
        sure = (one for one in project.importers(target) if target in project.imports.files(one))
        return list(islice(sure, _MAX_FILES + 1))

    above = _closure([path], importers)
    if above and all(_is_script(project, one) or importers(one) for one in above):
        return _closure(above, project.imports.files) or project.paths
    return project.paths


def _is_script(project: Project, path: str) -> bool:
    """Any other file that nothing imports may be loaded by name, as a plug-in is."""
    in_package = os.path.exists(os.path.join(os.path.dirname(path), "__init__.py"))
    is_entry = not in_package and holds_any(project.data(path), _ENTRY_MARKS)
    return is_entry or project.file(path).is_notebook


def _closure(paths: list[str], step: Callable[[str], Iterable[str]]) -> list[str] | None:
    found = list(paths)
    for path in found:
        found += (other for other in step(path) if other not in found)
        if len(found) > _MAX_FILES:
            return None
    return found
