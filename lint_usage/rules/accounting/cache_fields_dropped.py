"""Input and output counts are kept, and the cache counts are thrown away.

## What it finds
Exclusive input and output counts that are stored, returned, accumulated or exported while cache reads or writes are
neither carried along nor folded in. Also a copy or merge of your own usage class that skips its cache fields.

It is low confidence when an inclusive count only loses its breakdown, when the counts only appear in a warning or a
debug line, and when their request is seen to have no breakpoint. In a program that sets none, it is also low when they
are only shown or their request is built on the spot. A script or notebook, with its imports, is a program of its own.

## Why it matters
What is not recorded cannot be added up later. With caching on, most of the prompt is in the two dropped fields.

## Example
```python
from anthropic.types import Message


def record(ledger, reply: Message) -> None:
    ledger.insert(input_tokens=reply.usage.input_tokens, output_tokens=reply.usage.output_tokens)
```

Use instead:
```python
from anthropic.types import Message


def record(ledger, reply: Message) -> None:
    ledger.insert(
        input_tokens=reply.usage.input_tokens,
        output_tokens=reply.usage.output_tokens,
        cache_read_input_tokens=reply.usage.cache_read_input_tokens,
        cache_creation_input_tokens=reply.usage.cache_creation_input_tokens,
    )
```

## Fix safety
The fix adds the two cache entries to a dict literal. It is never safe, since whatever reads the dict may reject them.
"""

import re
from collections.abc import Iterable, Iterator

from lint_usage.analysis.attribution import Attribution
from lint_usage.analysis.classes import declarations
from lint_usage.analysis.counts import CACHE_ROLES, Reading, Source
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Copy, Escape, Slot, Sum
from lint_usage.analysis.joins import count_in
from lint_usage.analysis.surroundings import may_be_own_dict
from lint_usage.analysis.values import label
from lint_usage.finding import Confidence
from lint_usage.providers.dialects import Role, guess_role
from lint_usage.providers.sinks import DIAGNOSTICS
from lint_usage.rules import describing, exposure, judging
from lint_usage.rules.problem import Problem, listed
from lint_usage.rules.slots import neighbours
from lint_usage.source.outline import Piece

#: It names the cache, walks the fields, or leaves some to another method.
_MAY_CARRY_CACHE = re.compile(r"cach|setattr|self\.\w+\(|super\(")


def check(ev: Evaluation) -> Iterator[Problem]:
    for source, attribution in ev.sources():
        if source.crowded_out or not {Role.INPUT, Role.OUTPUT} <= {reading.role for reading in source.readings}:
            continue
        holders = {source.holder, *(reading.holder for reading in source.readings)}
        escapes = [e for e in ev.facts(Escape) if holders & e.objects or not e.readings.isdisjoint(source.readings)]
        kept = [escape for escape in escapes if escape.how != "logged"]
        # Logging the cache counts does not make up for storing the others without them.
        escapes = kept if _leaving(source, attribution, kept).keys() >= {Role.INPUT, Role.OUTPUT} else escapes
        leaving = _leaving(source, attribution, escapes)
        if leaving.keys() >= {Role.INPUT, Role.OUTPUT} and not any(holders & escape.objects for escape in escapes):
            yield from _dropped(ev, attribution, leaving, only_logged=escapes is not kept)
    for copy in ev.facts(Copy):
        yield from _skipped(copy)
    yield from _skipped_in_place(ev)


def _leaving(source: Source, attribution: Attribution, escapes: list[Escape]) -> dict[Role, tuple[Reading, Escape]]:
    """For each role, the first place where a count of it leaves."""
    found: dict[Role, tuple[Reading, Escape]] = {}
    wanted = [reading for reading in source.readings if reading.field in attribution.dialect.fields]
    for escape in escapes:
        for reading in filter(escape.readings.__contains__, wanted):
            found.setdefault(reading.role, (reading, escape))
        wanted = [reading for reading in wanted if reading.role not in found]
    return found


def _dropped(
    ev: Evaluation, attribution: Attribution, leaving: dict[Role, tuple[Reading, Escape]], only_logged: bool
) -> Iterator[Problem]:
    (reading, escape), dialect = leaving[Role.INPUT], attribution.dialect
    source = reading.source
    slot = next((slot for slot in ev.facts(Slot) if reading in slot.count.readings()), None)
    narrowing = _narrowing(ev, reading, escape) if slot and _has_cache_beside(ev, slot) else None
    slot = narrowing or slot
    claims = slot.claims if slot else source.claims
    kinds = judging.cache_kinds(source, dialect, claims) if dialect.exclusive else "R" * ("R" in dialect.kinds)
    kinds = kinds.replace("R", "") if judging.feeds_rate_limiter(ev, reading) else kinds
    missing = "".join(kind for kind in kinds if judging.ROLE_OF_KIND[kind] not in leaving)
    if not missing or not judging.is_feasible(claims, source, attribution) or reading.order == 2:
        return
    if Role.TOTAL in leaving and _is_only_in_totals(ev, reading):
        return  # The sum stands in for the provider's own total, which holds the cache.
    reply, latent = exposure.reply_of(source), not exposure.is_cached(ev, source)
    built_whole = reply is not None and reply.options is not None and not reply.options.rest
    is_diagnostic = only_logged and escape.site.code.partition("(")[0].endswith(DIAGNOSTICS)
    harmless = (
        not dialect.exclusive
        or is_diagnostic
        # The fault is where that dict is made.
        or (not attribution.by_origin and may_be_own_dict(source) and ev.traits.narrows_usage)
        or (latent and (only_logged or exposure.is_never_cached(ev, source)))
        or (not ev.sets_breakpoint and (only_logged or built_whole))
    )
    error = (
        describing.miscount(dialect, dict.fromkeys({*"URWOT"} - {*missing}, 1), "URWOT") if dialect.exclusive else None
    )
    site = slot.site if slot else escape.site
    is_elsewhere = site.piece is not reading.site.piece or (not slot and escape.how == "returned")
    if is_elsewhere and not reading.through_helper and not narrowing:
        # The cache counts can only be picked up where the others are.
        site = reading.site
    yield Problem(
        site,
        Confidence.LOW if harmless else attribution.confidence,
        f"input and output tokens are {'logged' if only_logged else 'kept'} without {describing.kind_names(missing)}",
        f"carry {describing.field_names(dialect, missing)} along with them",
        describing.trace(attribution, reading),
        describing.sample_note(error, "keeps", latent)
        if error and Role.TOTAL not in leaving
        else "the count is whole, but cannot be priced without the breakdown",
        error,
        latent and dialect.exclusive,
        (source, "cache"),
        source,
        attribution,
        fact=slot,
    )


def _narrowing(ev: Evaluation, reading: Reading, escape: Escape) -> Slot | None:
    """Where a count is taken out of a record that had the cache counts too."""
    near = (slot for slot in ev.facts(Slot) if slot.site.piece is escape.site.piece)
    return next((slot for slot in near if reading in slot.count.readings() and not _has_cache_beside(ev, slot)), None)


def _has_cache_beside(ev: Evaluation, slot: Slot) -> bool:
    return set(CACHE_ROLES) <= set().union(*neighbours(ev, slot).values())


def _is_only_in_totals(ev: Evaluation, reading: Reading) -> bool:
    facts: list[Slot | Sum] = [*ev.facts(Slot), *ev.facts(Sum)]
    counts = [fact.count for fact in facts if reading in fact.count.readings()]
    return bool(counts) and all(any(other.role is Role.OUTPUT for other in count.readings()) for count in counts)


def _skipped(copy: Copy) -> Iterator[Problem]:
    """`Usage(input_tokens=a.input_tokens + b.input_tokens, ...)` where `Usage` also has cache fields."""
    fields = copy.instance.fields
    copied = {
        reading.role
        for key, value in fields.items()
        if (count := count_in(value))
        for reading in count.readings()
        if _is_namesake(reading, key, copy.cls.piece)
    }
    cache_fields = _cache_fields(copy.declared)
    if (
        copied >= {Role.INPUT, Role.OUTPUT}
        and cache_fields
        and not copy.instance.rest
        and fields.keys().isdisjoint(cache_fields)
    ):
        message = f"this copy of `{copy.cls.piece.name}` skips its cache fields"
        yield Problem(copy.site, Confidence.MEDIUM, message, f"carry {listed(cache_fields)} over too")


def _skipped_in_place(ev: Evaluation) -> Iterator[Problem]:
    """A method that adds another instance's input and output to its own, and never names the cache."""
    cls = ev.root.owner
    merged = {
        reading.role: slot
        for slot in ev.facts(Slot)
        if cls and label(slot.owner) == "self" and slot.site.piece is ev.root
        for reading in slot.count.readings()
        if _is_namesake(reading, slot.key, cls)
    }
    if cls and merged.keys() >= {Role.INPUT, Role.OUTPUT} and not _MAY_CARRY_CACHE.search(ev.root.text):
        if cache_fields := _cache_fields(declarations(cls)):
            message = f"this merge of `{cls.name}` skips its cache fields"
            yield Problem(merged[Role.INPUT].site, Confidence.MEDIUM, message, f"add up {listed(cache_fields)} too")


def _is_namesake(reading: Reading, key: str, cls: Piece) -> bool:
    """It is the field of the same name, on an instance of the same class."""
    return reading.field == key and reading.holder.cls is not None and reading.holder.cls.piece is cls


def _cache_fields(names: Iterable[str]) -> list[str]:
    return [name for name in names if guess_role(name) in CACHE_ROLES and "token" in name.lower()]
