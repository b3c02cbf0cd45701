"""The ignore files that apply to a folder, and what they leave out."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterator
from fnmatch import translate
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

#: Later ones beat earlier ones.
_FILE_NAMES = (".gitignore", ".ignore")


class IgnoreFile:
    def __init__(self, folder: str, path: str) -> None:
        self._start = len(os.path.join(folder, ""))
        try:
            with open(path, "rb") as stream:
                lines = os.fsdecode(stream.read()).removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
        except OSError:
            lines = []
        self._lines = [line for line in lines if line.strip() and not line.startswith("#")]

    @cached_property
    def _last_steps(self) -> re.Pattern[str]:
        """Matches every name that a line could match. One test of this spares most files a test of each line."""
        steps = {line.removeprefix("!").rstrip().rstrip("/").rpartition("/")[2] for line in self._lines}
        return re.compile("|".join(translate(re.sub(r"[\\\[].*", "*", step)) for step in steps) or "(?!)")

    @cached_property
    def _spec(self) -> GitIgnoreSpec:
        from pathspec import GitIgnoreSpec

        # Git passes over a line that ends in a lone backslash or is a bare `!`, where pathspec raises.
        valid = (line for line in self._lines if line.strip() != "!" and not re.search(r"\\(/|$)", line))
        return GitIgnoreSpec.from_lines(valid)

    def verdict(self, path: str, name: str, is_folder: bool) -> bool | None:
        """True if the path is ignored, False if a `!` line brings it back, None if no line matches."""
        if not self._last_steps.match(name):
            return None
        return self._spec.check_file(path[self._start :] + "/" * is_folder).include


def in_folder(folder: str, names: Container[str]) -> Iterator[IgnoreFile]:
    """The ignore files of a folder that holds these names."""
    if ".git" in names:
        settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        yield IgnoreFile(folder, os.path.join(settings, "git", "ignore"))
        yield IgnoreFile(folder, os.path.join(folder, ".git", "info", "exclude"))
    yield from (IgnoreFile(folder, os.path.join(folder, name)) for name in _FILE_NAMES if name in names)


def above(folder: str, top: str) -> list[IgnoreFile]:
    """The ignore files from `top` down to a folder's parent. A folder that is asked for by name is never ignored."""
    if folder == top:
        return []
    parent, name = os.path.split(folder)
    present = [one for one in (".git", *_FILE_NAMES) if os.path.exists(os.path.join(parent, one))]
    files = [*above(parent, top), *in_folder(parent, present)]
    return [] if is_ignored(files, folder, name, True) else files


def is_ignored(files: list[IgnoreFile], path: str, name: str, is_folder: bool) -> bool:
    for file in reversed(files):
        if (verdict := file.verdict(path, name, is_folder)) is not None:
            return verdict
    return False
