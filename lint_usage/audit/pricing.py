"""Prices traffic at the user's own rates. A missing rate is never guessed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from lint_usage.audit.traffic import Batch
from lint_usage.config import RATE_KINDS
from lint_usage.selection import unknown
from lint_usage.settings import UsageError

#: The name of each rate, and what it prices.
RATE_NAMES = {
    "input": "uncached input",
    "cache-write": "cache writes",
    "cache-write-1h": "1-hour cache writes",
    "cache-read": "cache reads",
    "output": "output",
}
_MILLION = 1_000_000


@dataclass(frozen=True)
class Rates:
    """Dollars per million tokens."""

    general: Mapping[str, float] = field(default_factory=dict)
    #: By the model's name, or a glob for it.
    models: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.general or self.models)

    def of(self, model: str) -> Mapping[str, float]:
        """A model's own table stands alone: filling its gaps with rates meant for other models would be a guess."""
        if model in self.models:
            return self.models[model]
        patterns = [pattern for pattern in self.models if fnmatchcase(model, pattern)]
        return self.models[max(patterns, key=len)] if patterns else self.general


def parse(text: str) -> dict[str, float]:
    """From `input=5,output=25`."""
    rates: dict[str, float] = {}
    for pair in text.split(","):
        name, _, rate = map(str.strip, pair.partition("="))
        if name not in RATE_KINDS:
            raise unknown("rate", name, RATE_KINDS)
        if name in rates:
            raise UsageError(f"--rates gives `{name}` twice")
        if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?|\.[0-9]+", rate):
            raise UsageError(f"the rate `{name}` must be dollars per million tokens, as in {name}=5")
        rates[name] = float(rate)
    return rates


class Line(NamedTuple):
    tokens: int
    #: None if some of the tokens have no rate.
    dollars: float | None


class Cost(NamedTuple):
    lines: dict[str, Line]
    #: What a dashboard shows that prices only the reply's input and output fields.
    dashboard: float | None
    #: For each rate that is needed and not given, the models that need it.
    missing: dict[str, list[str]]

    @property
    def total(self) -> float | None:
        return _sum(line.dollars for line in self.lines.values())

    def written(self, amount: float) -> str:
        """With the same number of decimals for all of its amounts."""
        largest = max(line.dollars or 0 for line in self.lines.values())
        return f"${amount:,.{2 if largest >= 1 else 4 if largest >= 0.1 else 6}f}"


def cost(batches: list[Batch], rates: Rates) -> Cost:
    lines, missing = {}, {}
    for name in RATE_NAMES:
        charges = [(batch, _billed(batch)[name]) for batch in batches]
        dollars = [_price(tokens, rates.of(batch.model).get(name)) for batch, tokens in charges]
        lines[name] = Line(sum(tokens for _, tokens in charges), _sum(dollars))
        if models := {batch.model for batch, price in zip(batches, dollars, strict=True) if price is None}:
            missing[name] = sorted(models)
    dashboard = _sum(
        _price(sum(batch.tokens.kinds[kind] for kind in holds), rates.of(batch.model).get(name))
        for batch in batches
        for name, holds in (("input", batch.dialect.input_holds), ("output", batch.dialect.output_holds))
    )
    return Cost(lines, dashboard, missing)


def _billed(batch: Batch) -> dict[str, int]:
    tokens = batch.tokens
    return {
        "input": tokens.uncached,
        "cache-write": tokens.write - tokens.write_1h,
        "cache-write-1h": tokens.write_1h,
        "cache-read": tokens.read,
        "output": tokens.output,
    }


def _price(tokens: int, rate: float | None) -> float | None:
    if not tokens:
        return 0.0
    return None if rate is None else tokens * rate / _MILLION


def _sum(amounts: Iterable[float | None]) -> float | None:
    total = 0.0
    for amount in amounts:
        if amount is None:
            return None
        total += amount
    return round(total, 10)
