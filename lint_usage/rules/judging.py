"""What the rules about counts share: judging a formula under a dialect, and describing the error."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from lint_usage.analysis.arithmetic import number
from lint_usage.analysis.attribution import Attribution, provider_named
from lint_usage.analysis.counts import CACHE_ROLES, Count, Formula, Reading, Source
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Comparison, Escape, Request, Slot, Sum
from lint_usage.analysis.joins import count_in
from lint_usage.analysis.values import Claim, Const, Object, Value, is_string, label, options
from lint_usage.finding import Confidence, Miscount
from lint_usage.providers.apis import Caching
from lint_usage.providers.dialects import DETAILS_OBJECTS, KIND_NAMES, ROLES, Dialect, Role
from lint_usage.providers.sinks import RATE_LIMITER
from lint_usage.rules.problem import Problem, listed
from lint_usage.source.parsing import Site

Fact = TypeVar("Fact", Sum, Slot, Comparison)

ROLE_OF_KIND = {"R": Role.READ, "W": Role.WRITE, "T": Role.THINKING}
_PROVIDER_HOLDERS = ("client", "model", "llm", "provider", "self")
_SAMPLE = {"U": 25, "R": 75, "W": 10, "O": 40, "T": 60}
_SAMPLE_NAMES = {"U": "uncached", "R": "cached", "W": "cache-write", "O": "output", "T": "thinking"}


@dataclass(frozen=True)
class Judged(Generic[Fact]):
    """One formula of the count in a fact, under one dialect."""

    fact: Fact
    formula: Formula
    attribution: Attribution

    @property
    def dialect(self) -> Dialect:
        return self.attribution.dialect

    @property
    def source(self) -> Source:
        return self.formula.source

    @cached_property
    def kinds(self) -> Counter[str]:
        return self.formula.kinds(self.dialect)

    @cached_property
    def added(self) -> dict[Role, Reading]:
        return self.formula.roles(self.dialect)

    @cached_property
    def missing_cache(self) -> str:
        """The cache kinds that belong beside an exclusive input count, and are not there."""
        if not self.dialect.exclusive or self.kinds["U"] < 1 or Role.INPUT not in self.added:
            return ""
        return "".join(
            kind for kind in cache_kinds(self.source, self.dialect, self.fact.claims) if not self.kinds[kind]
        )


def judged(ev: Evaluation, facts: Iterable[Fact]) -> Iterator[Judged[Fact]]:
    for fact in facts:
        if fact not in ev.memo:
            ev.memo[fact] = list(_judgements(ev, fact))
        yield from ev.memo[fact]


def _judgements(ev: Evaluation, fact: Fact) -> Iterator[Judged[Fact]]:
    for formula in () if fact.count.is_mixed else fact.count.formulas:
        for attribution in ev.attributions(formula.source):
            if is_feasible(fact.claims, formula.source, attribution) and _is_understood(formula, attribution):
                yield Judged(fact, formula, attribution)


def _is_understood(formula: Formula, attribution: Attribution) -> bool:
    """A field that the dialect lacks counts as zero only if we are sure of the dialect."""
    sure = attribution.by_origin or attribution.one_of_several
    return sure or all(term.reading(attribution.dialect) for term in formula.terms)


def is_feasible(claims: tuple[Claim, ...], source: Source, attribution: Attribution) -> bool:
    """Whether usage in this dialect gets to a branch."""
    dialect = attribution.dialect
    for claim in claims:
        name = label(claim.other) if claim.kind.startswith(("has", "equals", "instance")) else label(claim.subject)
        if (
            claim.kind.startswith("has")
            and claim.subject is source.holder
            and (name in ROLES or name in DETAILS_OBJECTS)
        ):
            field = dialect.fields.get(name)
            exists = any(path.partition(".")[0] == name for path in dialect.fields)
            if exists != claim.holds and not (exists and (not field or field.optional)):
                return False
        elif _lacks_own_total(claim, source, attribution):
            return False
        elif claim.kind == "instance" and not claim.holds and not _tells_provider(claim.subject, source):
            continue
        elif claim.kind in ("equals", "truthy", "has key", "instance") and not attribution.by_origin:
            named = provider_named(name)
            is_alike = any(one.exclusive == dialect.exclusive for one in named)
            if (named and not is_alike) if claim.holds else dialect in named:
                return False
    return True


def _tells_provider(tested: Value, source: Source) -> bool:
    """That some other object is not of a class named for a provider says nothing of this usage."""
    return tested in source.holder.lineage() or any(word in label(tested).lower() for word in _PROVIDER_HOLDERS)


def _is_zero(claim: Claim) -> bool:
    return claim.holds if claim.kind == "none" else not claim.holds and claim.kind == "truthy"


def _lacks_own_total(claim: Claim, source: Source, attribution: Attribution) -> bool:
    """A fallback for usage without a total is never run on a reply that has one. Bedrock's batch rows may have none."""
    dialect = attribution.dialect
    count = count_in(claim.subject) if _is_zero(claim) and (attribution.by_origin or not dialect.exclusive) else None
    totals = (one for one in count.readings() if one.role is Role.TOTAL) if count else ()
    return any(one.source is source and one.field in dialect.fields for one in totals)


def cache_kinds(source: Source, dialect: Dialect, claims: tuple[Claim, ...]) -> str:
    """The cache kinds that matter on a branch: not those known to be zero, nor reads in a rate limiter."""
    kinds = {kind for kind in "RW" if kind in dialect.kinds}
    for claim in claims:
        count = count_in(claim.subject)
        if count and _is_zero(claim):
            kinds -= {kind for kind, role in ROLE_OF_KIND.items() for r in count.readings() if r.role is role}
        elif (
            claim.kind.startswith("has")
            and not claim.holds
            and ROLES.get(label(claim.other)) in (Role.READ, Role.WRITE)
        ):
            kinds.clear()
    if _limits_rate(source):
        kinds.discard("R")
    return "".join(sorted(kinds))


def _limits_rate(source: Source) -> bool:
    piece = source.frame.piece
    return bool(RATE_LIMITER.search(f"{os.path.basename(piece.file.path)} {piece.qualified_name}"))


def feeds_rate_limiter(ev: Evaluation, reading: Reading) -> bool:
    """Whether a count is kept by nothing but a rate limiter, to which Claude's cache reads do not matter."""
    places = [escape.site for escape in ev.facts(Escape) if escape.how == "kept" and reading in escape.readings]
    names = (f"{site.piece.qualified_name} {site.code.partition('(')[0]}" for site in places)
    return bool(places) and all(map(RATE_LIMITER.search, names))


def descendants(fact: Sum) -> Iterator[Sum]:
    """The sums that a sum went into, directly or not."""
    queue = list(fact.later)
    for later in queue:
        yield later
        queue += (one for one in later.later if one not in queue)


def goes_out_of_sight(one: Judged[Sum]) -> bool:
    """Whether a later sum adds something unknown to a count, or cache counts that come from another object."""
    for later in descendants(one.fact):
        is_dropped = all(formula.source is not one.source for formula in later.count.formulas)
        has_cache = any(reading.role in CACHE_ROLES for reading in later.count.readings())
        if (later.unknown and not later.is_remainder) or later.count.is_mixed or (is_dropped and has_cache):
            return True
    return False


def is_amended(one: Judged[Sum], kinds: str) -> bool:
    """Whether a later sum may change how often these kinds are in a count."""
    onward = (later for later in descendants(one.fact) if not (later.unknown and later.is_remainder))
    formulas = (formula for later in onward for formula in later.count.formulas if formula.source is one.source)
    changed = (formula.kinds(one.dialect)[kind] != one.kinds[kind] for formula in formulas for kind in kinds)
    return any(changed) or goes_out_of_sight(one)


def is_tested_for_zero(ev: Evaluation, total: Sum) -> bool:
    tests = (fact.site.node for fact in ev.facts(Comparison) if number(fact.other) == 0)
    return any(total.site.node in test.children for test in tests)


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


def sample_note(wrong: Miscount, verb: str = "gives", latent: bool = False) -> str:
    """The size of the error on a sample request, from the formula that the code computes."""
    differs = [kind for kind in _SAMPLE if wrong.reported.get(kind, 0) != wrong.actual.get(kind, 0)]
    shown = [kind for kind in _SAMPLE if kind in differs or (kind in "URO" and kind in wrong.actual)]
    if "R" in differs and "W" in differs:
        shown.remove("W")
    reported, actual = wrong.over({kind: _SAMPLE[kind] for kind in shown})
    request = listed(f"{_SAMPLE[kind]} {_SAMPLE_NAMES[kind]}" for kind in shown)
    clamped = " (0 if clamped)" if reported < 0 else ""
    later = "right until caching is turned on; then, " if latent else ""
    return f"{later}with {request} tokens this {verb} {reported}{clamped}, not {actual}"


def _where_made(one: Judged[Fact]) -> Judged[Fact]:
    """The sum that first gives a count its shape, and not a running total that it is later added to."""
    operands: list[Count] = one.fact.operands if isinstance(one.fact, Sum) else []
    for made in (made for operand in operands for made in operand.sums if not made.unknown):
        for formula in made.count.formulas:
            earlier: Judged[Any] = Judged(made, formula, one.attribution)
            if formula.source is one.source and (earlier.kinds, formula.priced) == (one.kinds, one.formula.priced):
                return _where_made(earlier)
    return one


def _adapter_slot(ev: Evaluation, one: Judged[Fact], key: Reading, wrong: str) -> Slot | None:
    """Where one provider's count goes into a class that others fill too, and whose own sum cannot mend it."""
    if not isinstance(one.fact, Sum) or one.formula.priced or not (cls := one.fact.site.piece.owner):
        return None
    filled = [slot for slot in ev.facts(Slot) if slot.owner is one.fact.frame.receiver]
    adapter = next((slot for slot in filled if key in slot.count.readings()), None)
    if not adapter or adapter.site.piece.file is cls.file or len(ev.project.users.constructing(cls)) < 2:
        return None
    held = {reading.role for slot in filled for reading in slot.count.readings()}
    return None if any(not one.kinds[kind] and ROLE_OF_KIND.get(kind) in held for kind in wrong) else adapter


def count_problem(
    ev: Evaluation,
    one: Judged[Fact],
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
        related += ((one.fact.site, f"`{one.fact.site.piece.qualified_name}` adds it up here"),)
        formula = next(formula for formula in adapter.count.formulas if formula.source is one.source)
        to_mend = Judged(adapter, formula, one.attribution)
        if all(one.kinds[kind] > 1 for kind in wrong):
            advice = f"subtract {field_names(one.dialect, wrong)} here: the class adds it again"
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


def reply_of(source: Source) -> Object | None:
    """The reply that the usage came with, if its request is in sight."""
    origin = source.stream.origin if source.stream and source.stream.origin else source.holder
    return next((link for link in origin.lineage() if link.api), None)


def is_cached(ev: Evaluation, source: Source) -> bool:
    """Whether this usage may already have cache counts: it comes from elsewhere, or a breakpoint may be on its way."""
    reply = reply_of(source)
    if reply and any(request.reply is reply and _is_unmarked(request) for request in ev.facts(Request)):
        return False
    return ev.sets_breakpoint or not (reply or ev.traits.calls_claude)


def _is_unmarked(request: Request) -> bool:
    """All of a request is in sight, and it has no breakpoint."""
    sent = request.reply.options if request.reply else None
    if not sent or sent.rest or not request.layouts or not request.api or request.api.caching is not Caching.MARKED:
        return False
    blocks = [block for layout in request.layouts for block in layout]
    is_text = all(is_string(one) for one in options(sent.fields.get("system", Const(""))))
    return is_text and not any(block.breakpoint or block.section in ("unknown", "tools") for block in blocks)
