"""Searches whole files for plain words, and tries a pattern only where its first word stands.

StringZilla finds a word about twenty times faster than Python or its regular expressions do.
"""

import re
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from importlib import import_module

# It has no wheels for Python 3.15, and users should not need a compiler.
find: Callable[..., int] = import_module("stringzilla").find if sys.version_info < (3, 15) else bytes.find


def narrow(text: str) -> bytes:
    """One byte for each character, so that offsets stay as they are."""
    return text.encode("ascii", "replace")


def holds(data: bytes, word: bytes) -> bool:
    return find(data, word) >= 0


def holds_any(data: bytes, words: tuple[bytes, ...]) -> bool:
    return any(holds(data, word) for word in words)


def offsets(data: bytes, word: bytes) -> Iterator[int]:
    offset = find(data, word)
    while offset >= 0:
        yield offset
        offset = find(data, word, offset + 1)


class Search:
    """A word, and a pattern for what follows it. That may look behind too."""

    def __init__(self, word: str, after: str = "") -> None:
        self.word, self._after = narrow(word), after

    @cached_property
    def _pattern(self) -> re.Pattern[bytes]:
        return re.compile(re.escape(self.word) + f"(?:{self._after})".encode())

    def matches(self, data: bytes) -> Iterator[re.Match[bytes]]:
        offset = -1
        while (offset := find(data, self.word, offset + 1)) >= 0:
            if match := self._pattern.match(data, offset):
                yield match

    def is_in(self, data: bytes) -> bool:
        return any(self.matches(data))
