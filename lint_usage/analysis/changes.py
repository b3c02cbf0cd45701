"""Values that differ between requests, and how often."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import Enum
from typing import Any

from lint_usage.analysis.values import UNKNOWN, Const, Text, Value, label, options
from lint_usage.providers.changing import FORMAT_TOKENS
from lint_usage.source.parsing import Site


class Cause(Enum):
    CLOCK = "clock"
    RANDOM = "random"
    JSON = "json"
    ORDER = "order"
    REQUEST = "request"
    USER = "user"


@dataclass(eq=False)
class Changing(Value):
    cause: Cause
    site: Site
    #: How it is described to the user, such as "a set".
    what: str
    #: Made once in a process, or once for an object.
    once: bool = False
    #: For a clock: its value at each of `_MOMENTS`.
    samples: tuple[Any, ...] = ()
    #: For JSON: what was encoded, and whether its key order varies. None if neither can be shown.
    subject: Value = UNKNOWN
    varies: bool | None = None

    @property
    def period(self) -> str | None:
        """How often a clock's value changes, or None if it never does within a year."""
        later = zip(_PERIODS, self.samples[1:], strict=False)
        return next((name for name, sample in later if sample != self.samples[0]), None)

    @property
    def fineness(self) -> int:
        return list(reversed(_PERIODS)).index(self.period) if self.period else -1


# A clock's precision is found by experiment: apply the code's own formats and slices to moments this far apart.
_PERIODS = {
    "request": timedelta(microseconds=1500),
    "second": timedelta(seconds=1),
    "minute": timedelta(minutes=1),
    "hour": timedelta(hours=1),
    "half day": timedelta(hours=12),
    "day": timedelta(days=1),
    "month": timedelta(days=31),
    "year": timedelta(days=366),
}
_BASE = datetime(2031, 3, 12, 9, 20, 30, 123456, UTC)
_MOMENTS = (_BASE, *(_BASE + gap for gap in _PERIODS.values()))
DAY_OR_COARSER = frozenset({"day", "month", "year", None})

_AS_TYPE: dict[str, Callable[[datetime], Any]] = {
    "datetime": lambda moment: moment,
    "date": datetime.date,
    "seconds": datetime.timestamp,
    "text": datetime.ctime,
    "struct": datetime.timetuple,
}
_PURE_METHODS = frozenset(
    [
        "strftime",
        "isoformat",
        "date",
        "time",
        "timestamp",
        "replace",
        "weekday",
        "isoweekday",
        "isocalendar",
        "ctime",
        "timetuple",
        "toordinal",
        "split",
        "rsplit",
        "partition",
        "strip",
        "rstrip",
        "lstrip",
        "lower",
        "upper",
        "title",
        "__format__",
    ]
)
_KEEPS_PRECISION = frozenset({"astimezone", "total_seconds", "to_iso8601_string", "to_datetime_string", "to", "in_tz"})
_WIDE_FIELD = re.compile(r"\d{4}[a-zA-Z]|^\W*\d{4}")


def clock(site: Site, kind: str, once: bool) -> Changing:
    return Changing(Cause.CLOCK, site, "a clock", once, tuple(map(_AS_TYPE[kind], _MOMENTS)))


def transformed(value: Changing, operation: Callable[[Any], Any]) -> Value:
    """Apply a standard-library operation to a clock. Any part of another changing value changes as the whole does."""
    if value.cause is not Cause.CLOCK:
        return value
    try:
        result = replace(value, samples=tuple(map(operation, value.samples)))
    except AttributeError, TypeError, ValueError, LookupError, ArithmeticError:
        return UNKNOWN
    return result if result.period else UNKNOWN


def member_of_clock(value: Changing, name: str) -> Value:
    """The time from or until a fixed moment is kept as the clock itself, and `days` and `seconds` are its members."""
    if name == "days":
        return transformed(value, lambda sample: sample.toordinal())
    return transformed(value, lambda sample: getattr(sample, "second" if name == "seconds" else name))


def method_result(value: Changing, name: str, positional: list[Value], keywords: dict[str, Value]) -> Value:
    if value.cause is not Cause.CLOCK or name in _KEEPS_PRECISION:
        return value
    keywords = {key: argument for key, argument in keywords.items() if key != "tzinfo"}
    if name == "strftime" and positional and isinstance(pattern := positional[0], Text):
        positional = [Const("".join(map(label, pattern.parts)))]  # An f-string, whose fields are plain text.
    constants = [argument.value for argument in (*positional, *keywords.values()) if isinstance(argument, Const)]
    if name == "format" and len(constants) == 1 and isinstance(constants[0], str):
        name, constants = "strftime", ["".join(FORMAT_TOKENS.get(letter, "") for letter in constants[0])]
    if name not in _PURE_METHODS or len(constants) < len(positional) + len(keywords):
        return UNKNOWN
    if any(isinstance(constant, str) and _WIDE_FIELD.search(constant) for constant in constants):
        return UNKNOWN
    named = dict(zip(keywords, constants[len(positional) :], strict=True))
    return transformed(value, lambda sample: getattr(sample, name)(*constants[: len(positional)], **named))


def is_changing(value: Value) -> bool:
    for one in options(value):  # noqa: SIM110, since this runs for each part of each text.
        if type(one) is Changing or (type(one) is Text and one.changing):
            return True
    return False


def text(parts: tuple[Value, ...], site: Site | None) -> Text:
    return Text(parts, site, any(map(is_changing, parts)))
