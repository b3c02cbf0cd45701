"""A cost leaves out the cache, charges it twice, or charges it at the plain input rate.

## What it finds
Money worked out from an exclusive input count with no term for cache reads or writes; a cost that charges cached tokens
both inside an inclusive input count and on their own; and code that reads the cache counts but prices them like any
other input. No particular multiplier is wrong, since they differ by model. An inclusive count priced at one rate, with
the cache never read, is low confidence. A one-rate cost that is named as a what-if, to show what caching saves, is left
alone.

## Why it matters
A cache write costs more than plain input and a read far less. Leave them out and the estimate can be a tenth of the
invoice. Price reads at the plain rate and it can be ten times the invoice.

## Example
```python
from anthropic.types import Usage


def cost(usage: Usage) -> float:
    return (usage.input_tokens * 5 + usage.output_tokens * 25) / 1e6
```

Use instead:
```python
from anthropic.types import Usage


def cost(usage: Usage) -> float:
    reads = usage.cache_read_input_tokens or 0
    writes = usage.cache_creation_input_tokens or 0
    return (usage.input_tokens * 5 + reads * 0.5 + writes * 6.25 + usage.output_tokens * 25) / 1e6
```

## Fix safety
No fix: the rates are yours to supply.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from lint_usage.analysis.arithmetic import Difference
from lint_usage.analysis.counts import Rate, Source, Term
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Sum
from lint_usage.analysis.values import Object
from lint_usage.finding import Confidence
from lint_usage.providers.dialects import Dialect, Role
from lint_usage.providers.sinks import MONEY, WHAT_IF, WITHOUT_CACHE
from lint_usage.rules.describing import count_problem, field_names, kind_names, when
from lint_usage.rules.judging import ROLE_OF_KIND, Judged, descendants, goes_out_of_sight, judged
from lint_usage.rules.problem import Problem


def check(ev: Evaluation) -> Iterator[Problem]:
    costs: dict[tuple[Source, Dialect], list[Judged[Sum]]] = {}
    for one in judged(ev, ev.facts(Sum)):
        if one.formula.priced and "R" in one.dialect.kinds:
            costs.setdefault((one.source, one.dialect), []).append(one)
    for products in costs.values():
        with_input = [one for one in products if Role.INPUT in one.added and is_money(one)]
        found = [one for one in products if one in with_input or Role.INPUT not in one.added]
        if with_input and not any(one.fact.unknown or goes_out_of_sight(one) for one in with_input):
            yield from _judge(ev, max(with_input, key=lambda one: len(one.formula.terms)), found)


def _judge(ev: Evaluation, cost: Judged[Sum], parts: list[Judged[Sum]]) -> Iterator[Problem]:
    dialect = cost.dialect
    products = [term for one in parts for term in one.formula.terms if term.rate]
    priced = {term.role for term in products if term.reading(dialect)}
    if missing := "".join(kind for kind in cost.missing_cache if ROLE_OF_KIND[kind] not in priced):
        rate = "each at its own rate" if len(missing) > 1 else "at its own rate"
        advice = f"add a term for {field_names(dialect, missing)}, {rate}"
        yield count_problem(ev, cost, f"cost has no term for {kind_names(missing)}", advice, missing, verb="prices")
    elif twice := "".join(kind for kind in "RW" if cost.kinds[kind] > 1 and _is_full_price(cost, ROLE_OF_KIND[kind])):
        field = cost.added[Role.INPUT].field
        advice = f"subtract them from {field} before pricing it: it already holds them"
        advice = f"price only {field} at the input rate" if dialect.exclusive else advice
        yield count_problem(ev, cost, f"cost charges {kind_names(twice)} twice", advice, twice, verb="prices")
    elif _is_one_rate(products, dialect) and not _is_what_if(cost):
        is_seen = any(reading.role is Role.READ and not reading.implicit for reading in cost.source.readings)
        advice = f"price {field_names(dialect, 'R')} at the cache-read rate, and only the rest at the input rate"
        at_most = Confidence.MEDIUM if is_seen else Confidence.LOW
        problem = count_problem(
            ev, cost, "cost charges cache reads at the plain input rate", advice, "R", at_most=at_most
        )
        note = when(problem.latent) + "a cache read costs a tenth of that on most models"
        yield replace(problem, miscount=None, note=note)


def _is_what_if(cost: Judged[Sum]) -> bool:
    """What the request would have cost with no cache, as worked out to show a saving."""
    names = (cost.fact.frame.name, *(made.target for made in (cost.fact, *descendants(cost.fact))))
    return any(WITHOUT_CACHE.search(name) or WHAT_IF.search(name) for name in names)


def _is_one_rate(terms: list[Term], dialect: Dialect) -> bool:
    # In `(prompt - uncached) * read_rate` the input count cancels out.
    cancelled = {term.rate for term in terms if term.role is Role.INPUT and term.sign < 0}
    inputs = {term.rate for term in terms if term.role is Role.INPUT} - cancelled
    reads = {term.rate for term in terms if term.role is Role.READ}
    if dialect.exclusive:
        return bool(reads) and reads <= inputs
    return not reads and all(term.role is not Role.UNCACHED for term in terms)


def _is_full_price(cost: Judged[Sum], role: Role) -> bool:
    """False for a discount or a premium on top of the plain rate."""
    rates = {term.role: term.rate or Rate() for term in cost.formula.terms if term.sign > 0}
    rate, plain = rates.get(role, Rate()), rates[Role.INPUT]
    if rate.scale < 0 or any(isinstance(factor, Difference) for factor in rate.factors):
        return False
    if role is Role.WRITE and set(rate.factors) > set(plain.factors) and rate.scale <= plain.scale and plain.factors:
        return False  # The writes are priced as input, and then again at some share of that.
    return role is Role.READ or rate.factors != plain.factors or rate.scale >= plain.scale


def is_money(one: Judged[Sum]) -> bool:
    """Whether a multiplied count is a price, and not a weighted sum or a change of unit."""
    if one.fact.count.is_free:
        return False
    rates = [term.rate for term in one.formula.terms if term.rate]
    factors = [factor for rate in rates for factor in rate.factors if isinstance(factor, Object)]
    if any(MONEY.search(link.name) for factor in factors for link in factor.lineage()):
        return True
    # One small constant on the input, or on everything, may as well give a share of a budget.
    may_be_share = Role.INPUT in one.added and len(set(rates)) == 1
    small = (rate for rate in rates if 0 < rate.scale <= 1e-3)
    if any(rate.factors or not (may_be_share or _is_power_of_ten(rate.scale)) for rate in small):
        return True
    every_term_priced = len(rates) == len(one.formula.terms)
    named = MONEY.search(one.fact.target) or (MONEY.search(one.fact.frame.name) and len(rates) > 1)
    return bool(named) and every_term_priced


def _is_power_of_ten(scale: float) -> bool:
    return math.isclose(math.log10(scale), round(math.log10(scale)), abs_tol=1e-9)
