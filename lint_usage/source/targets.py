"""Turns the paths that a run is given into groups of files that share a project and their settings."""

import os
from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from functools import cache

from lint_usage.globs import is_within
from lint_usage.settings import Settings, SettingsByFolder
from lint_usage.source import discovery


@dataclass
class Target:
    """The files to report on in one project."""

    root: str
    settings_for: SettingsByFolder
    files: dict[str, None] = field(default_factory=dict)
    #: Whether there is more to the project than `files`.
    is_part: bool = True
    wider: Target | None = None

    def listing(self) -> list[str]:
        """Every file of the project."""
        if self.wider:
            return self.wider.listing()
        folders = discovery.walk(self.root, self.root, self.settings_for) if self.is_part else ()
        return list({**{path: None for root, paths in folders if root == self.root for path in paths}, **self.files})

    def narrowed(self, only: Container[str]) -> Target:
        """The same project, with fewer files to report on."""
        return replace(self, files={path: None for path in self.files if path in only}, wider=self)

    def by_settings(self) -> list[tuple[Settings, list[str]]]:
        groups: list[tuple[Settings, list[str]]] = []

        @cache
        def group(folder: str) -> list[str]:
            settings = self.settings_for(folder)
            if all(settings != known for known, _ in groups):
                groups.append((settings, []))
            return next(files for known, files in groups if known == settings)

        for path in self.files:
            group(path.rpartition(os.sep)[0] or os.sep).append(path)
        return groups


def find(paths: Iterable[str], settings_for: SettingsByFolder) -> list[Target]:
    targets: dict[str, Target] = {}
    project_root = cache(discovery.project_root)

    def add(root: str, files: list[str], is_all: bool) -> None:
        target = targets.setdefault(root, Target(root, settings_for))
        target.files.update(dict.fromkeys(files))
        target.is_part &= not is_all

    for path in paths:
        is_folder = os.path.isdir(path)
        folder = path if is_folder else os.path.dirname(path)
        if settings_for(folder).force_exclude and discovery.is_excluded(path, settings_for):
            continue
        root = project_root(folder)
        if is_folder:
            for its_root, files in discovery.walk(path, root or path, settings_for):
                add(its_root, files, is_within(its_root, path))
        else:
            add(root or folder, [path], root is None)
    return list(targets.values())
