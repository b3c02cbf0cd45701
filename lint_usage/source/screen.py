"""Finds the pieces that hold a trigger word, so that no others need to be parsed unless a value leads there."""

from __future__ import annotations

from collections.abc import Iterable

from lint_usage.providers.triggers import SET_DISPLAY, SOURCE_WORDS, TOPIC_WORDS, TRIGGERS, Topic, Trigger
from lint_usage.source.outline import Outline, Piece
from lint_usage.source.project import Project
from lint_usage.source.scent import Scent


class Screen:
    def __init__(self, project: Project, wrapper_names: Iterable[str] = ()) -> None:
        self.project = project
        own = (Trigger(Topic.REQUESTS, name, after=r"\(") for name in sorted(wrapper_names))
        self._by_needle: dict[str, list[Trigger]] = {}
        for trigger in (*TRIGGERS, *own):
            self._by_needle.setdefault(trigger.needle, []).append(trigger)
        self.scent = Scent(project)
        self._hits: dict[str, list[tuple[int, Topic]]] = {}

    def hits(self, path: str) -> list[tuple[int, Topic]]:
        """Where a file's trigger words are."""
        if path not in self._hits:
            text = self.project.file(path).searchable
            self._hits[path] = [
                (offset, trigger.topic)
                for needle, triggers in self._by_needle.items()
                if (first := text.find(needle)) >= 0
                for trigger in triggers
                for offset in trigger.offsets(text, first)
            ]
        return self._hits[path]

    def triggered(self, outline: Outline) -> dict[Piece, Topic]:
        if Topic not in outline.memo:
            found = outline.memo[Topic] = {}
            for offset, topic in sorted(self.hits(outline.file.path), key=lambda hit: hit[0]):
                if outline.is_code(offset) and (piece := outline.leaf_at(offset)):
                    found[piece] = found.get(piece, Topic.NONE) | topic
                    piece.memo.setdefault(Topic, []).append((offset, topic))
        topics: dict[Piece, Topic] = outline.memo[Topic]
        return topics

    def hits_in(self, piece: Piece) -> list[tuple[int, Topic]]:
        return piece.memo[Topic] if self.topics(piece) else []

    def topics(self, piece: Piece) -> Topic:
        return self.triggered(piece.outline).get(piece, Topic.NONE)

    def is_on_topic(self, path: str) -> bool:
        data = self.project.data(path)
        return any(word in data for word in TOPIC_WORDS)

    def may_change(self, path: str) -> bool:
        data = self.project.data(path)
        return any(word in data for word in SOURCE_WORDS) or SET_DISPLAY.search(data) is not None
