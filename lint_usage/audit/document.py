"""The parts of a report, which text, Markdown and HTML each write in their own way.

Every string is plain text, in which a pair of backticks marks code.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lint_usage.report.text import printable

_CODE = re.compile(r"`([^`]+)`")


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str
    is_headline: bool = False


@dataclass(frozen=True)
class Bullets:
    """Each item is a line, and any further lines that belong under it."""

    items: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Table:
    """The first column is a name, and the others are figures."""

    head: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Chart:
    """A stacked bar for each label. Formats that cannot draw leave it out, as a table gives the same figures."""

    title: str
    series: Sequence[str]
    bars: Sequence[tuple[str, Sequence[int]]]


@dataclass(frozen=True)
class CodeLine:
    row: int
    text: str
    is_faulty: bool


@dataclass(frozen=True)
class Entry:
    """One finding."""

    title: str
    place: str
    confidence: str
    code: Sequence[CodeLine]
    #: Pairs of a label and its text.
    details: Sequence[tuple[str, str]]


Block = Heading | Paragraph | Bullets | Table | Chart | Entry


def marked_up(text: str, prose: Callable[[str], str], code: Callable[[str], str]) -> str:
    return "".join((code if index % 2 else prose)(part) for index, part in enumerate(_CODE.split(printable(text))))
