"""Reads one logged usage object, in whichever dialect it is, as so many tokens of each kind."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from lint_usage.providers.dialects import DIALECTS, ROLES, Dialect, Role, guess_role

_CACHE = (Role.READ, Role.WRITE)
_BILLED = (Role.INPUT, Role.OUTPUT, Role.THINKING, *_CACHE)
_LIFETIME = re.compile(r"(?<![a-z0-9])(5m|1h)(?![a-z0-9])")
#: Far above any real request, and low enough for the sum of a very long log to fit in 64 bits.
_MAX_COUNT = 10**11


class Unusable(Exception):
    """A line is broken or ambiguous. The message quotes nothing from it but the names of known fields."""


class Tokens(NamedTuple):
    """Counts that do not overlap, except that `write_1h` is part of `write`."""

    uncached: int = 0
    read: int = 0
    write: int = 0
    write_1h: int = 0
    visible: int = 0
    thinking: int = 0

    @classmethod
    def sum(cls, many: Iterable[Tokens]) -> Tokens:
        return cls(*map(sum, zip(*many, strict=True)))

    @property
    def prompt(self) -> int:
        return self.uncached + self.read + self.write

    @property
    def output(self) -> int:
        return self.visible + self.thinking

    @property
    def total(self) -> int:
        return self.prompt + self.output

    @property
    def kinds(self) -> dict[str, int]:
        return {"U": self.uncached, "R": self.read, "W": self.write, "O": self.visible, "T": self.thinking}

    @property
    def split(self) -> dict[str, int]:
        """The four kinds that an invoice tells apart."""
        return {"uncached": self.uncached, "cache_write": self.write, "cache_read": self.read, "output": self.output}


class _Fit(NamedTuple):
    """What a dialect makes of a set of field names."""

    dialect: Dialect
    paths: dict[Role, list[str]]
    #: The fields that split the cache writes by lifetime.
    lifetimes: list[str]
    #: The billed counts under names that the dialect lacks.
    foreign: list[str]


def read(usage: Mapping[str, Any], model: str) -> tuple[Dialect, Tokens] | None:
    """None if the object has no input or output count that we know."""
    counts = dict(_counts(usage))
    fits = _fits(tuple(counts), model)
    if not fits:
        return None
    readings = {fit.dialect: tokens for fit in _closest(fits, counts) if (tokens := _tokens(fit, counts))}
    if not readings:
        raise Unusable("the counts contradict each other")
    if len(set(readings.values())) > 1:
        readings = _narrowed(readings, counts)
    dialect, tokens = next(iter(readings.items()))
    cached = tokens.read + tokens.write
    if not cached and any(count and _is_cache(path) for path, count in counts.items()):
        raise Unusable("ambiguous: it has a cache count under a name that no known dialect uses")
    if dialect.exclusive and 0 < cached <= tokens.uncached and _stated_total(counts) == tokens.total - cached:
        raise Unusable(f"ambiguous: the names are {dialect.label}'s, but the total says that the input holds the cache")
    return dialect, tokens


def vendor_of(dialect: Dialect, model: str) -> str:
    """Whose traffic it is. Frameworks' dialects do not say, so there the model's name decides."""
    if dialect.vendor != "any":
        return dialect.vendor
    return next((one.vendor for one in DIALECTS.values() if _is_named(one, model)), "any")


def _counts(usage: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, int]]:
    for key, value in usage.items():
        path = prefix + key
        if type(value) is int and 0 <= value <= _MAX_COUNT:
            yield path, value
        elif value is not None and path in ROLES:
            yield path, _whole_number(path, value)
        elif isinstance(value, dict) and not prefix:
            yield from _counts(value, f"{key}.")
        elif isinstance(value, list) and key == "cacheDetails":
            # Bedrock splits its writes as [{"ttl": "1h", "inputTokens": 5}].
            parts = (part for part in value if isinstance(part, dict))
            yield from _counts({f"cacheWrite_{part.get('ttl')}": part.get("inputTokens") for part in parts})


def _whole_number(path: str, value: object) -> int:
    """HTTP headers give counts as text, and data frames as floats."""
    match = re.fullmatch(r"([0-9]{1,11})(\.0)?", str(value))
    if not match:
        raise Unusable(f"{path} is not a token count")
    return int(match[1])


@lru_cache(maxsize=1024)
def _fits(paths: tuple[str, ...], model: str) -> list[_Fit]:
    """The dialects that have one of these input or output counts, the likeliest first."""
    fits = []
    lifetimes = [path for path in paths if _LIFETIME.search(path) and guess_role(path) in _CACHE]
    for dialect in DIALECTS.values():
        own = [path for path in paths if path in dialect.fields and path not in lifetimes]
        by_role = {role: [path for path in own if dialect.fields[path].role is role] for role in Role}
        foreign = [path for path in paths if ROLES.get(path) in _BILLED and path not in dialect.fields]
        if by_role[Role.INPUT] or by_role[Role.OUTPUT]:
            fits.append(_Fit(dialect, by_role, lifetimes, foreign))

    def likelihood(fit: _Fit) -> tuple[int, bool, bool]:
        carries_the_model = vendor_of(fit.dialect, model) != fit.dialect.vendor
        return sum(path in fit.dialect.fields for path in paths), _is_named(fit.dialect, model), carries_the_model

    return sorted(fits, key=likelihood, reverse=True)


def _is_named(dialect: Dialect, model: str) -> bool:
    return any(word in model.lower() for word in dialect.words)


@lru_cache(maxsize=1024)
def _is_cache(path: str) -> bool:
    return "token" in path.lower() and (ROLES.get(path) or guess_role(path)) in _CACHE


def _closest(fits: list[_Fit], counts: dict[str, int]) -> list[_Fit]:
    """Those that leave the fewest counts unexplained."""
    unexplained = [sum(1 for path in fit.foreign if counts[path]) for fit in fits]
    fewest = min(unexplained)
    return [fit for fit, number in zip(fits, unexplained, strict=True) if number == fewest]


def _tokens(fit: _Fit, counts: dict[str, int]) -> Tokens | None:
    """None if the counts cannot be in this dialect."""

    def count(role: Role) -> int:
        # Several names for one role repeat each other.
        return max([counts[path] for path in fit.paths[role]], default=0)

    # A proxy may repeat a count under another dialect's name, but not give a different one.
    repeats = (path for path in fit.foreign if path not in fit.lifetimes and ROLES[path] is not Role.THINKING)
    if any(counts[path] not in (0, count(ROLES[path])) for path in repeats):
        return None
    read, thinking = count(Role.READ), count(Role.THINKING)
    write = max(count(Role.WRITE), sum(counts[path] for path in fit.lifetimes))
    write_1h = sum(counts[path] for path in fit.lifetimes if "1h" in path)
    uncached = count(Role.INPUT) - (0 if fit.dialect.exclusive else read + write)
    visible = count(Role.OUTPUT) - (thinking if "T" in fit.dialect.output_holds else 0)
    return Tokens(uncached, read, write, write_1h, visible, thinking) if min(uncached, visible) >= 0 else None


def _stated_total(counts: dict[str, int]) -> int | None:
    return next((count for path, count in counts.items() if ROLES.get(path) is Role.TOTAL), None)


def _narrowed(readings: dict[Dialect, Tokens], counts: dict[str, int]) -> dict[Dialect, Tokens]:
    """Dialects share these names and read them differently. The stated total decides, or the names' usual sense."""
    total = _stated_total(counts)
    left = {dialect: tokens for dialect, tokens in readings.items() if tokens.total == total} or readings
    left = {dialect: tokens for dialect, tokens in left.items() if dialect.by_names} or left
    if len(set(left.values())) > 1:
        labels = " or ".join({tokens: dialect.label for dialect, tokens in reversed(left.items())}.values())
        raise Unusable(f"ambiguous: it could be from {labels}, which count differently")
    return left
