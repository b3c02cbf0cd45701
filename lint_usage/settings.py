"""What a run is told to do."""

from __future__ import annotations

from dataclasses import dataclass, field

from lint_usage.finding import Confidence
from lint_usage.providers.wrappers import Wrappers
from lint_usage.rules import DEFAULT_CODES


@dataclass(frozen=True)
class Settings:
    codes: frozenset[str] = DEFAULT_CODES
    min_confidence: Confidence = Confidence.MEDIUM
    wrappers: Wrappers = field(default_factory=Wrappers)
    #: Also list the requests, stream handlers and usage reads that were seen.
    inventory: bool = False
    #: Worker processes. None chooses by the amount of work.
    jobs: int | None = None
    #: False parses every file whole and evaluates every definition. It exists to test that this changes nothing.
    shortcuts: bool = True
