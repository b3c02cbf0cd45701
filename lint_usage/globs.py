"""File patterns, as `exclude` and `per-file-ignores` take them."""

import os
import re
from dataclasses import dataclass
from functools import cached_property

_WILDCARD = r"(\*\*/|\*+|\?|\[[^]]+\]|\{[^{}]*\})"


def _regex(pattern: str) -> str:
    pieces = re.split(_WILDCARD, pattern)
    return "".join(_wildcard(piece) if index % 2 else re.escape(piece) for index, piece in enumerate(pieces))


def _wildcard(piece: str) -> str:
    if piece[0] == "{":
        return f"(?:{'|'.join(map(_regex, piece[1:-1].split(',')))})"
    if piece[0] == "[":
        return "[" + piece[1:].replace("\\", r"\\").replace("[", r"\[").replace("!", "^", piece[1] == "!")
    return {"**/": "(?:.*/)?", "?": "."}.get(piece, ".*")


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


@dataclass(frozen=True)
class Globs:
    """Each pattern matches a name at any depth, or a path relative to `folder`."""

    patterns: tuple[str, ...] = ()
    folder: str = ""

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(pattern.rstrip("/") for pattern in self.patterns)

    @cached_property
    def regex(self) -> re.Pattern[str] | None:
        """None if all the patterns are plain names, as the default ones are."""
        base = re.escape(os.path.join(self.folder, "").replace(os.sep, "/"))
        choices = []
        for pattern in sorted(self._names):
            if os.path.isabs(pattern) or pattern.startswith(".."):
                choices.append(_regex(os.path.normpath(os.path.join(self.folder, pattern)).replace(os.sep, "/")))
            elif not set(pattern).isdisjoint("/*?[{"):
                choices.append(base + _regex(pattern.removeprefix("./")))
                choices += [] if "/" in pattern else [f"(?!.*/){_regex(pattern)}"]
        return re.compile("|".join(choices), re.DOTALL) if choices else None

    def matches(self, path: str, name: str) -> bool:
        """Whether an absolute path, which ends in this name, matches. The folders above it are not tried."""
        if name in self._names:
            return True
        return bool(self.regex and (self.regex.fullmatch(name) or self.regex.fullmatch(path.replace(os.sep, "/"))))

    def covers(self, path: str) -> bool:
        """Whether a path matches, or a folder between it and `folder` does."""
        while not self.matches(path, os.path.basename(path)):
            path = os.path.dirname(path)
            if path == self.folder or not is_within(path, self.folder):
                return False
        return True
