"""Turns a judged count into a problem: where it stands, its trace, and its size on a sample request."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from lint_usage.analysis.attribution import Attribution
from lint_usage.analysis.counts import Count, Reading
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Slot, Sum
from lint_usage.analysis.surroundings import provider_named
from lint_usage.analysis.values import Object
from lint_usage.finding import Confidence, Miscount
from lint_usage.providers.dialects import KIND_NAMES, Dialect, Role
from lint_usage.rules.exposure import is_cached
from lint_usage.rules.judging import ROLE_OF_KIND, Judged, is_feasible, judged
from lint_usage.rules.problem import Problem, listed
from lint_usage.rules.slots import neighbours
from lint_usage.source.parsing import Site

_SAMPLE = {"U": 25, "R": 75, "W": 10, "O": 40, "T": 60}
_SAMPLE_NAMES = {"U": "uncached", "R": "cached", "W": "cache-write", "O": "output", "T": "thinking"}


def kind_names(kinds: Iterable[str]) -> str:
    return listed(KIND_NAMES[kind] for kind in kinds)


def field_names(dialect: Dialect, kinds: Iterable[str]) -> str:
    return listed(dialect.path(ROLE_OF_KIND[kind]) or KIND_NAMES[kind] for kind in kinds)


def _describe_field(reading: Reading, dialect: Dialect) -> str:
    field = dialect.fields.get(reading.field)
    if field and field.role is Role.INPUT and "R" in dialect.kinds:
        holds = "is only the uncached part" if dialect.exclusive else "already holds the cached tokens"
        return f"{dialect.label}: {reading.field} {holds}"
    if field and field.role is Role.OUTPUT:
        holds = "already holds the thinking" if "T" in field.kinds else "leaves out the thinking"
        return f"{dialect.label}: {reading.field} {holds}"
    return f"{reading.field} is read here"


def trace(attribution: Attribution, *readings: Reading) -> tuple[tuple[Site, str], ...]:
    """Where the usage comes from, and where the fields that matter are read."""
    origin = [(attribution.evidence, f"usage from {attribution.dialect.label}")] if attribution.evidence else []
    return (*origin, *((reading.site, _describe_field(reading, attribution.dialect)) for reading in readings))


def miscount(dialect: Dialect, reported: Mapping[str, int], actual: Iterable[str]) -> Miscount:
    return Miscount(dialect.vendor, {kind: n for kind, n in reported.items() if n}, dict.fromkeys(actual, 1))


def when(latent: bool) -> str:
    return "right until caching is turned on; then, " if latent else ""


def sample_note(wrong: Miscount, verb: str = "gives", latent: bool = False) -> str:
    """The size of the error on a sample request, from the formula that the code computes."""
    differs = [kind for kind in _SAMPLE if wrong.reported.get(kind, 0) != wrong.actual.get(kind, 0)]
    shown = [kind for kind in _SAMPLE if kind in differs or (kind in "URO" and kind in wrong.actual)]
    if "R" in differs and "W" in differs:
        shown.remove("W")
    reported, actual = wrong.over({kind: _SAMPLE[kind] for kind in shown})
    request = listed(f"{_SAMPLE[kind]} {_SAMPLE_NAMES[kind]}" for kind in shown)
    unit = " tokens" if verb == "prices" else ""
    clamped = " (0 if clamped)" if reported < 0 else ""
    return f"{when(latent)}with {request} tokens this {verb} {reported}{unit}{clamped}, not {actual}"


def _where_made(one: Judged[Any]) -> Judged[Any]:
    """The sum that first gives a count its shape, and not a running total that it is later added to."""
    operands: list[Count] = one.fact.operands if isinstance(one.fact, Sum) else []
    for made in (made for operand in operands for made in operand.sums if not made.unknown):
        for formula in made.count.formulas:
            earlier: Judged[Any] = Judged(made, formula, one.attribution)
            if formula.source is one.source and (earlier.kinds, formula.priced) == (one.kinds, one.formula.priced):
                return _where_made(earlier)
    return one


def _adapter_slot(ev: Evaluation, one: Judged[Any], key: Reading, wrong: str) -> Slot | None:
    """Where one provider's count goes into a class that others fill too, if the sum is no place to mend it."""
    if not isinstance(one.fact, Sum) or one.formula.priced:
        return None
    place = one.fact.site.piece
    elsewhere = (slot for slot in ev.facts(Slot) if slot.site.piece.file is not place.file)
    carrying = [slot for slot in elsewhere if key in slot.count.readings()]
    if uneven := {ROLE_OF_KIND[kind] for kind in "RW" if one.kinds[kind] not in (0, 1)}:
        for slot in carrying:
            is_on_the_way = slot.key in place.file.text and uneven <= _roles_held(ev, slot)
            if is_on_the_way and _is_filled_the_other_way(ev, slot, one.dialect):
                return slot
    adapter = next((slot for slot in carrying if slot.owner is one.fact.frame.receiver), None)
    if not adapter or not place.owner or len(ev.project.users.constructing(place.owner)) < 2:
        return None
    lacking = {ROLE_OF_KIND.get(kind) for kind in wrong if not one.kinds[kind]}
    return adapter if lacking.isdisjoint(_roles_held(ev, adapter)) else None


def _roles_held(ev: Evaluation, slot: Slot) -> set[Role]:
    return {role for roles in neighbours(ev, slot).values() for role in roles}


def _is_filled_the_other_way(ev: Evaluation, slot: Slot, dialect: Dialect) -> bool:
    """Another provider's code builds the same class, and to add or subtract the cache is right for its counts."""
    cls = slot.owner.cls if isinstance(slot.owner, Object) else None
    makers = ev.project.users.constructing(cls.piece) if cls else ()
    names = (f"{os.path.relpath(maker.file.path, ev.project.root)} {maker.qualified_name}" for maker in makers)
    return any(named.exclusive != dialect.exclusive for name in names for named in provider_named(name))


def _advice_at_adapter(one: Judged[Any], wrong: str) -> str:
    if doubled := [kind for kind in wrong if one.kinds[kind] > 1]:
        return f"subtract {field_names(one.dialect, doubled)} here: the sum adds them again, as other providers need"
    if negative := [kind for kind in "RW" if one.kinds[kind] < 0]:
        return f"add {field_names(one.dialect, negative)} to this count: they are subtracted later, as others need"
    return f"add {field_names(one.dialect, wrong)} to this count, or keep them in new fields and add those in the sum"


def _far_reader(one: Judged[Any], key: Reading) -> str:
    """The function that has the usage, if the fault is in another that only gets numbers from it."""
    is_far = key.site.piece is not one.fact.site.piece and not key.through_helper
    return key.site.piece.qualified_name if is_far else ""


def _is_priced_too(ev: Evaluation, one: Judged[Any]) -> bool:
    """Whoever only adds the cache to such a count goes on to charge it at the plain rate."""
    costs = [other for other in judged(ev, ev.facts(Sum)) if other.source is one.source and other.formula.priced]
    return bool(costs) and not any(cost.kinds["R"] for cost in costs)


def count_problem(
    ev: Evaluation,
    one: Judged[Any],
    message: str,
    advice: str,
    wrong: str,
    *,
    verb: str = "gives",
    at_most: Confidence = Confidence.HIGH,
    fault: str = "cache",
) -> Problem:
    """A problem with a count in which the `wrong` kinds should each be once."""
    one = _where_made(one)
    is_run = is_feasible(one.fact.claims, one.source, one.attribution)
    error = miscount(one.dialect, one.kinds, {*(kind for kind, n in one.kinds.items() if n > 0), *wrong})
    latent = fault == "cache" and one.dialect.exclusive and not is_cached(ev, one.source)
    key = one.added.get(Role.OUTPUT if fault == "thinking" else Role.INPUT) or one.formula.terms[0].readings[0]
    related = trace(one.attribution, key)
    to_mend: Judged[Any] = one
    if adapter := _adapter_slot(ev, one, key, wrong):
        related += ((one.fact.site, "the sum that it goes into"),)
        message = f"{message} in `{one.fact.site.piece.qualified_name}`" if one.fact.site.piece.name else message
        formula = next(formula for formula in adapter.count.formulas if formula.source is one.source)
        to_mend = Judged(adapter, formula, one.attribution)
        advice = _advice_at_adapter(one, wrong)
    elif any(not one.kinds[kind] for kind in wrong) and (reader := _far_reader(one, key)):
        advice += f"; pass what is missing on from `{reader}`"
    if fault == "cache" and one.missing_cache and not one.formula.priced and _is_priced_too(ev, one):
        advice += "; the cost needs them too, each at its own rate"
    return Problem(
        to_mend.fact.site,
        min(one.attribution.confidence, at_most) if is_run else None,
        message,
        advice,
        related,
        sample_note(error, verb, latent),
        error,
        latent,
        (one.source, fault),
        one.source,
        one.attribution,
        fact=to_mend,
    )
