"""The words without which a definition cannot start a finding, derived from the tables.

Each trigger is a needle, which a plain search finds quickly, and a pattern that must match around it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from enum import Flag, auto
from functools import cached_property

from lint_usage.providers import apis, caching, sinks
from lint_usage.providers.dialects import ROLES, USAGE_PLACES, Role


class Topic(Flag):
    NONE = 0
    COUNTS = auto()
    REQUESTS = auto()
    MARKERS = auto()
    PROMPTS = auto()


class Trigger:
    def __init__(self, topic: Topic, needle: str, before: str = "", after: str = "") -> None:
        self.topic, self.needle, self._before, self._after = topic, needle, before, after

    @cached_property
    def _patterns(self) -> tuple[re.Pattern[str], re.Pattern[str] | None]:
        ahead = re.compile(f"{re.escape(self.needle)}(?={self._after})")
        return ahead, re.compile(rf"(?:{self._before})\Z") if self._before else None

    def offsets(self, text: str) -> Iterator[int]:
        if (first := text.find(self.needle)) < 0:
            return
        ahead, behind = self._patterns
        for match in ahead.finditer(text, first):
            start = match.start()
            if not behind or behind.search(text, max(0, start - _LOOK_BEHIND), start):
                yield start


_LOOK_BEHIND = 60
_ASSIGNED = r"\w*\s*(?::[^=\n]+)?\+?=(?!=)"


def _any(words: Iterable[str]) -> str:
    return "|".join(sorted(map(re.escape, set(words))))


def _around(topic: Topic, needle: str, words: Iterable[str], before: str = "", after: str = "") -> Trigger:
    """One search for all the words that share a needle."""
    parts = [word.rpartition(needle) for word in words if needle in word]
    heads, tails = _any(part[0] for part in parts), _any(part[2] for part in parts)
    return Trigger(topic, needle, f"{before}(?:{heads})", f"(?:{tails}){after}")


_FIELDS = [path.rpartition(".")[2] for path, role in ROLES.items() if role not in (Role.TOTAL, Role.OTHER)]
_CALLS = [call for api in apis.APIS for call in api.calls]
_SWITCHES = [*caching.SWITCHES, *caching.TOOL_SWITCHES]

TRIGGERS = (
    # A field that is read or named by a string. A keyword or a local is reached from where its value is read.
    _around(Topic.COUNTS, "oken", _FIELDS, before="[.\"']", after=r"\b"),
    _around(Topic.COUNTS, "eval_count", _FIELDS, before="[.\"']"),
    Trigger(Topic.COUNTS, "message_delta", before="[\"']"),
    Trigger(Topic.COUNTS, "DeltaEvent", before="Message"),
    _around(Topic.COUNTS, "usage", USAGE_PLACES, before=r"(?:chunk|event|\bev|\be|part)\w*(?:\.|\[.|\.get\(.|, .)"),
    Trigger(Topic.COUNTS, "usage", before=sinks.RECORDER.pattern.removesuffix("usage"), after=r"\w*\([\s\S]{0,2000}?\braise\s*\n"),
    Trigger(Topic.REQUESTS, ".create", r"(?:essages|ompletions|esponses|_response|batches|super\(\))\s*", r"\b"),
    _around(Topic.REQUESTS, ".stream", _CALLS, after=r"\("),
    _around(Topic.REQUESTS, "s.parse", _CALLS, after=r"\("),
    Trigger(Topic.REQUESTS, "s.compact", before="response"),
    Trigger(Topic.REQUESTS, ".tool_runner"),
    _around(Topic.REQUESTS, "converse", _CALLS, before=r"\.", after=r"\("),
    _around(Topic.REQUESTS, "invoke_model", _CALLS, before=r"\.", after=r"\("),
    _around(Topic.REQUESTS, "generate_content", _CALLS, before=r"\.", after=r"\("),
    Trigger(Topic.REQUESTS, "completion(", before=r"(?:litellm\.|= |await )a?"),
    _around(Topic.MARKERS, "ache", [*caching.MARKER_KEYS, *caching.MARKER_TYPES], after=r"[\"']\]?\s*[:=,](?!=)|(?:_control)?=|Point\("),
    _around(Topic.PROMPTS, "ach", _SWITCHES, after=r"[\"']?[=:(]"),
    Trigger(Topic.PROMPTS, "ystem", r"(?:role[\"']?\s*[:=]\s*|\(\s*)[\"']s", "[\"']"),
    Trigger(Topic.PROMPTS, "ystem", r"[\"'(,\s]s", r"=|[\"']\]?\s*[:=](?!=)"),
    Trigger(Topic.PROMPTS, "ystem", "S", r"(?:Message|Content|Prompt)\w*(?:\.\w+)?\("),
    Trigger(Topic.PROMPTS, "ystem", r"(?:def |\.)\w*s", rf"_(?:prompt|message|instruction)(?:\w*\(|{_ASSIGNED})"),
    Trigger(Topic.PROMPTS, "ystem", "s", r"_(?:prompt|message|instruction)\w*(?:=(?!=)|[\"']\s*:|\s*\n\s*(?:async )?def )"),
    Trigger(Topic.PROMPTS, "SYSTEM", after=rf"_(?:PROMPT|MESSAGE|INSTRUCTION){_ASSIGNED}"),
    Trigger(Topic.PROMPTS, "SYSTEM", before=r"role[\"']?\s*[:=]\s*[\w.]+"),
    Trigger(Topic.PROMPTS, "developer", r"role[\"']?\s*[:=]\s*[\"']"),
    Trigger(Topic.PROMPTS, "sys_prompt", after=r"\w*[(=]"),
    Trigger(Topic.PROMPTS, "instruction", r"[(,\s]|@\w+\.", r"s?(?:=(?!=)|\s*\n\s*(?:async )?def )"),
    Trigger(Topic.PROMPTS, "add_datetime_to_", after=r"\w+=True"),
    Trigger(Topic.PROMPTS, "tools", r"[(,\s\"']", r"=(?!=)|[\"']:"),
    Trigger(Topic.PROMPTS, "tool", r"@[\w.]*", r"\w*\s*[(\n]"),
    _around(Topic.PROMPTS, "chema", caching.SCHEMA_KEYS, after=r"(?:=(?!=)|[\"']:)"),
    Trigger(Topic.PROMPTS, "parameters", r"[(,\s\"']", r"=(?!=)|[\"']:"),
)  # fmt: skip

#: Code with none of these neither makes a changing value, nor builds a prompt, nor does sums on counts.
CARRIER_WORDS = tuple(
    word.encode()
    for word in ["now(", "today(", "time.time", "strftime", "ctime(", "monotonic(", "perf_counter(", "uuid", "random", "secrets", "getpid", "hash(", "dumps(", "set(", "set[", "Set[", ".join(", "listdir", "scandir", "walk(", "glob(", "iterdir", "as_completed", "oken", "OKEN", "usage", "cost", "price", "prompt", "PROMPT", ".format(", "_id"]
)
