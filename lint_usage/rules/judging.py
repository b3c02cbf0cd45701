"""Judges a count's formula under each dialect that can get to it, and looks at what later sums do to it."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from lint_usage.analysis.arithmetic import number
from lint_usage.analysis.attribution import Attribution
from lint_usage.analysis.counts import CACHE_ROLES, Formula, Reading, Source
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Comparison, Escape, Slot, Sum
from lint_usage.analysis.joins import count_in
from lint_usage.analysis.surroundings import names_target, provider_named
from lint_usage.analysis.values import Claim, Value, label, options
from lint_usage.providers.dialects import DETAILS_OBJECTS, ROLES, Dialect, Role
from lint_usage.providers.sinks import RATE_LIMITER

ROLE_OF_KIND = {"R": Role.READ, "W": Role.WRITE, "T": Role.THINKING}
_INPUT_DETAILS = re.compile(r"\.input_tokens?_details\b")
_PROVIDER_HOLDERS = ("client", "model", "llm", "provider", "self")


@dataclass(frozen=True)
class Judged[Fact: (Sum, Slot, Comparison)]:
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


def judged[Fact: (Sum, Slot, Comparison)](ev: Evaluation, facts: Iterable[Fact]) -> Iterator[Judged[Fact]]:
    for fact in facts:
        if fact not in ev.memo:
            ev.memo[fact] = list(_judgements(ev, fact))
        yield from ev.memo[fact]


def _judgements[Fact: (Sum, Slot, Comparison)](ev: Evaluation, fact: Fact) -> Iterator[Judged[Fact]]:
    for formula in () if fact.count.is_mixed else fact.count.formulas:
        for attribution in ev.attributions(formula.source):
            if is_feasible(fact.claims, formula.source, attribution) and _is_understood(formula, attribution):
                yield Judged(fact, _as_run(formula, attribution), attribution)


def _as_run(formula: Formula, attribution: Attribution) -> Formula:
    """Branches are folded into one formula. Leave out the terms of those that this dialect never takes."""
    terms = tuple(
        term
        for term in formula.terms
        if not term.optional or any(is_feasible(one.claims, formula.source, attribution) for one in term.readings)
    )
    return formula._replace(terms=terms or formula.terms)


def _is_understood(formula: Formula, attribution: Attribution) -> bool:
    """A field that the dialect lacks counts as zero only if we are sure of the dialect."""
    if attribution.dialect.exclusive and not attribution.by_origin and _is_read_as_inclusive(formula):
        return False
    sure = attribution.by_origin or attribution.one_of_several
    return sure or all(term.reading(attribution.dialect) for term in formula.terms)


def _is_read_as_inclusive(formula: Formula) -> bool:
    """The function that reads the input count also reads the details that only inclusive counts have."""
    texts = {one.site.piece.text for term in formula.terms if term.role is Role.INPUT for one in term.readings}
    return bool(texts) and all(_INPUT_DETAILS.search(text) and "cache_read" not in text for text in texts)


def is_feasible(claims: tuple[Claim, ...], source: Source, attribution: Attribution) -> bool:
    """Whether usage in this dialect gets to a branch."""
    dialect = attribution.dialect
    for claim in claims:
        name = label(claim.other) if claim.kind.startswith(("has", "equals", "instance")) else label(claim.subject)
        if (
            claim.kind.startswith("has")
            and source.holder in options(claim.subject)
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
            named = [] if names_target(source, name) else provider_named(name)
            is_alike = any(one.exclusive == dialect.exclusive for one in named)
            if (named and not is_alike) if claim.holds else dialect in named:
                return False
    return True


def _tells_provider(tested: Value, source: Source) -> bool:
    """That some other object is not of a class named for a provider says nothing of this usage."""
    return tested in source.holder.lineage() or any(word in label(tested).lower() for word in _PROVIDER_HOLDERS)


def shown_absent(claim: Claim) -> list[Reading]:
    """The readings that a claim shows to be None or zero."""
    is_zero = claim.holds if claim.kind == "none" else not claim.holds and claim.kind == "truthy"
    count = count_in(claim.subject) if is_zero else None
    return list(count.readings()) if count else []


def _lacks_own_total(claim: Claim, source: Source, attribution: Attribution) -> bool:
    """A fallback for usage without a total is never run on a reply that has one. Bedrock's batch rows may have none."""
    dialect = attribution.dialect
    absent = shown_absent(claim) if attribution.by_origin or not dialect.exclusive else []
    return any(one.role is Role.TOTAL and one.source is source and one.field in dialect.fields for one in absent)


def cache_kinds(source: Source, dialect: Dialect, claims: tuple[Claim, ...]) -> str:
    """The cache kinds that matter on a branch: not those known to be zero, nor reads in a rate limiter."""
    kinds = {kind for kind in "RW" if kind in dialect.kinds}
    for claim in claims:
        if absent := shown_absent(claim):
            kinds -= {kind for kind, role in ROLE_OF_KIND.items() for r in absent if r.role is role}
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
