"""What a run reports: plain records that cross process boundaries."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple


class Confidence(IntEnum):
    LOW = 1
    MEDIUM = 2
    HIGH = 3

    def __str__(self) -> str:
        return self.name.lower()


class Span(NamedTuple):
    """A stretch of a file. Rows and columns count from 1, columns in code points, and the end is exclusive.

    In a notebook, rows restart in each cell. Elsewhere `cell` is 0.
    """

    path: str
    cell: int
    row: int
    column: int
    end_row: int
    end_column: int


#: How a step begins that is one more place with the fault, and no part of the way to it.
SAME_FAULT = "the same fault: "


class Step(NamedTuple):
    """One place on the way from a value's source to its sink."""

    span: Span
    message: str


class Edit(NamedTuple):
    span: Span
    content: str


class Fix(NamedTuple):
    message: str
    edits: tuple[Edit, ...]
    safe: bool


class Miscount(NamedTuple):
    """How often a count holds each token kind (U, R, W, O, T), and how often it should."""

    vendor: str
    reported: Mapping[str, int]
    actual: Mapping[str, int]

    def over(self, tokens: Mapping[str, int]) -> tuple[int, int]:
        """The reported and the actual number, for so many tokens of each kind."""
        reported, actual = (
            sum(times * tokens.get(kind, 0) for kind, times in formula.items())
            for formula in (self.reported, self.actual)
        )
        return reported, actual


@dataclass(frozen=True)
class Finding:
    code: str
    name: str
    confidence: Confidence
    message: str
    help: str
    span: Span
    related: tuple[Step, ...] = ()
    #: The size of the error, or how often the cache is lost.
    note: str = ""
    miscount: Miscount | None = None
    #: Right today, and wrong from the day that caching is turned on.
    latent: bool = False
    fix: Fix | None = None
    #: Survives moved lines and reformatting.
    fingerprint: str = ""

    @property
    def trace(self) -> tuple[Span, ...]:
        return (self.span, *(step.span for step in self.related))
