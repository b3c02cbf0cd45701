"""Finds the pieces that hold a trigger word, so that no others need to be parsed unless a value leads there."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from lint_usage.patterns import lazy_pattern
from lint_usage.providers.caching import NOT_PROMPT_TEXT
from lint_usage.providers.triggers import SET_DISPLAY, SOURCE_WORDS, TOPIC_WORDS, TRIGGERS, Topic, Trigger
from lint_usage.source.outline import Outline, Piece
from lint_usage.source.project import Project
from lint_usage.source.searching import Search, holds, holds_any

if TYPE_CHECKING:
    from lint_usage.source.scent import Scent

_LOOK_BEHIND = 40
_WORD = lazy_pattern(rb"\w+")


class _Needle(Search):
    """The triggers that share a needle. One search finds the places where any of them may stand."""

    def __init__(self, triggers: list[Trigger]) -> None:
        super().__init__(triggers[0].needle, "|".join(trigger.after for trigger in triggers))
        self._triggers = triggers

    @cached_property
    def _patterns(self) -> list[tuple[int, re.Pattern[bytes], re.Pattern[bytes] | None]]:
        return [
            (topic, re.compile(after.encode()), re.compile(rf"(?:{before})\Z".encode()) if before else None)
            for topic, _, before, after in self._triggers
        ]

    def hits(self, data: bytes) -> Iterator[tuple[int, int]]:
        for match in self.matches(data):
            start = match.start()
            for topic, after, before in self._patterns:
                if after.match(data, start + len(self.word)):
                    if not before or before.search(data, max(0, start - _LOOK_BEHIND), start):
                        if topic != Topic.PROMPTS or not NOT_PROMPT_TEXT.search(_word_at(data, start)):
                            yield start, topic


def _word_at(data: bytes, offset: int) -> str:
    words = _WORD.finditer(data, max(0, offset - _LOOK_BEHIND))
    return next((word[0].decode() for word in words if word.end() > offset), "")


class Screen:
    def __init__(self, project: Project, wrapper_names: Iterable[str] = ()) -> None:
        self.project = project
        own = (Trigger(Topic.REQUESTS, name, after=r"\(") for name in sorted(wrapper_names))
        by_needle: dict[str, list[Trigger]] = {}
        for trigger in (*TRIGGERS, *own):
            by_needle.setdefault(trigger.needle, []).append(trigger)
        self._needles = list(map(_Needle, by_needle.values()))
        self._hits: dict[str, list[tuple[int, int]]] = {}

    @cached_property
    def scent(self) -> Scent:
        # Its patterns are slow to compile, and a file that has nothing to do with us needs none.
        from lint_usage.source.scent import Scent

        return Scent(self.project)

    def hits(self, path: str) -> list[tuple[int, int]]:
        """Where a file's trigger words are."""
        if path not in self._hits:
            data = self.project.file(path).searchable
            self._hits[path] = [hit for one in self._needles if holds(data, one.word) for hit in one.hits(data)]
        return self._hits[path]

    def triggered(self, outline: Outline) -> dict[Piece, int]:
        if Topic not in outline.memo:
            found = outline.memo[Topic] = {}
            for offset, topic in sorted(self.hits(outline.file.path), key=lambda hit: hit[0]):
                if outline.is_code(offset) and (piece := outline.leaf_at(offset)):
                    found[piece] = found.get(piece, 0) | topic
                    piece.memo.setdefault(Topic, []).append((offset, topic))
        topics: dict[Piece, int] = outline.memo[Topic]
        return topics

    def hits_in(self, piece: Piece) -> list[tuple[int, int]]:
        return piece.memo[Topic] if self.topics(piece) else []

    def topics(self, piece: Piece) -> int:
        return self.triggered(piece.outline).get(piece, 0)

    def is_on_topic(self, path: str) -> bool:
        return holds_any(self.project.data(path), TOPIC_WORDS)

    def may_change(self, path: str) -> bool:
        data = self.project.data(path)
        return holds_any(data, SOURCE_WORDS) or SET_DISPLAY.search(data) is not None
