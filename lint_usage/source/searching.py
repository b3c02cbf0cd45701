"""Searches whole files for plain words, and tries a pattern only where its first word stands.

StringZilla finds a word about twenty times faster than Python or its regular expressions do.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from importlib import import_module

# It has no wheels for Python 3.15, and users should not need a compiler.
find: Callable[..., int] = import_module("stringzilla").find if sys.version_info < (3, 15) else bytes.find


def narrow(text: str) -> bytes:
    """One byte for each character, so that offsets stay as they are."""
    return text.encode("ascii", "replace")


def holds(data: bytes, word: bytes) -> bool:
    return find(data, word) >= 0


def holds_any(data: bytes, words: tuple[bytes, ...]) -> bool:
    return any(find(data, word) >= 0 for word in words)


def offsets(data: bytes, word: bytes) -> Iterator[int]:
    offset = find(data, word)
    while offset >= 0:
        yield offset
        offset = find(data, word, offset + 1)


class Search:
    """A word, and a pattern for what follows it. That may look behind too."""

    def __init__(self, word: str, after: str = "") -> None:
        self._word, self._after = narrow(word), after
        self._pattern: re.Pattern[bytes] | None = None

    def matches(self, data: bytes) -> Iterator[re.Match[bytes]]:
        word, offset = self._word, find(data, self._word)
        if offset >= 0:
            self._pattern = self._pattern or re.compile(re.escape(word) + f"(?:{self._after})".encode())
            match_at = self._pattern.match
            while offset >= 0:
                if match := match_at(data, offset):
                    yield match
                offset = find(data, word, offset + 1)

    def is_in(self, data: bytes) -> bool:
        return any(self.matches(data))
