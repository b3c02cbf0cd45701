"""The ignore files that apply to a folder, and what they leave out.

A walk never enters an ignored folder, so a line is tested against the entry itself, as git does. Libraries for this
also test the folders above it, and then disagree with git wherever a `!` line is involved.
"""

import os
import re
from collections.abc import Container, Iterator
from fnmatch import fnmatchcase, translate
from typing import NamedTuple

#: Later ones beat earlier ones.
_FILE_NAMES = (".gitignore", ".ignore")


class _Line(NamedTuple):
    #: One `fnmatch` pattern for each step of the path, or `**` for any number of steps.
    steps: list[str]
    ignores: bool
    only_folders: bool


def _line(text: str) -> _Line:
    def unescaped(match: re.Match[str]) -> str:
        return f"[{match[1]}]" if match[1] in ("*", "?", "[") else match[1] or ""

    pattern = re.sub(r"\\(.)| +$", unescaped, text.removeprefix("!").replace("[^", "[!"))
    steps = pattern.removesuffix("/").split("/")
    steps = ["**", *steps] if len(steps) == 1 else steps if steps[0] else steps[1:]
    return _Line([*steps, "*"] if steps[-1] == "**" else steps, not text.startswith("!"), pattern.endswith("/"))


def _matches(steps: list[str], names: list[str]) -> bool:
    if not steps or not names:
        return not steps and not names
    if steps[0] == "**":
        return any(_matches(steps[1:], names[skipped:]) for skipped in range(len(names)))
    return fnmatchcase(names[0], steps[0]) and _matches(steps[1:], names[1:])


class IgnoreFile:
    def __init__(self, folder: str, path: str) -> None:
        self._start = len(os.path.join(folder, ""))
        try:
            with open(path, "rb") as stream:
                lines = os.fsdecode(stream.read()).removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
        except OSError:
            lines = []
        self._lines = [_line(line) for line in lines if line and not line.startswith("#")]
        # Nearly every name fails these two tests of the last step, and is spared a test of each line.
        self._last_steps = {line.steps[-1] for line in self._lines}
        wild = (translate(step) for step in self._last_steps if not set(step).isdisjoint("*?["))
        self._wild = re.compile("|".join(wild) or "(?!)")

    def verdict(self, path: str, name: str, is_folder: bool) -> bool | None:
        """True if the path is ignored, False if a `!` line brings it back, None if no line matches."""
        if name in self._last_steps or self._wild.match(name):
            names = path[self._start :].split(os.sep)
            for line in reversed(self._lines):
                if (is_folder or not line.only_folders) and _matches(line.steps, names):
                    return line.ignores
        return None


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
