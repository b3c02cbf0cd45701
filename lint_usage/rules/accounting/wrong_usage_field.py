"""A usage field is read under a name that this provider does not use.

## What it finds
Another provider's name, or a near miss, read from a usage object whose origin is known. Also the right name read as an
attribute of usage that is a dict, as LangChain's, Bedrock's and the Claude Agent SDK's are, and `usage` read on
Anthropic's `message_start` event and not on its message. It leaves alone a wrong name that is tried beside the right
one, or that has a computed fallback.

## Why it matters
Behind `getattr` or `.get` the count is silently 0 for ever. Without them the line raises after the call is paid for.

## Example
```python
from anthropic.types import Usage


def cache_hits(usage: Usage) -> int:
    return getattr(usage, "cache_read_tokens", 0) or 0
```

Use instead:
```python
from anthropic.types import Usage


def cache_hits(usage: Usage) -> int:
    return getattr(usage, "cache_read_input_tokens", 0) or 0
```

## Fix safety
The fix uses the dialect's name. It is safe when there is exactly one counterpart and the read stays proof against
`None`.
"""

import re
from collections.abc import Iterator

from lint_usage.analysis.attribution import Attribution
from lint_usage.analysis.counts import CACHE_ROLES, Reading, Source, Stream
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Comparison, Sum
from lint_usage.analysis.values import Object, label
from lint_usage.finding import Confidence
from lint_usage.providers.dialects import AGENT_RESULT, DETAILS_OBJECTS, DIALECTS, ROLES, Dialect, Role
from lint_usage.providers.streams import DELTA, START
from lint_usage.rules.describing import trace
from lint_usage.rules.judging import is_feasible
from lint_usage.rules.problem import Problem

_LIKE_A_MAIN_COUNT = re.compile(r"(?:prompt|input|completion|output|candidates?)_tokens?(?:_count)?")


def check(ev: Evaluation) -> Iterator[Problem]:
    yield from _sought_on_start(ev)
    emitted = set(ev.facts(Reading))
    for source, attribution in ev.sources():
        dialect = attribution.dialect
        if _is_dict(source, attribution):
            yield from _read_as_attributes(source, attribution, emitted)
        if not attribution.by_origin or dialect.vendor == "other" or source.holder.name == "model_extra":
            continue
        if any(isinstance(frame.receiver, Object) and frame.receiver.is_guessed for frame in source.frame.chain()):
            continue  # This reply may never get to this provider's class.
        possible = {path for one in _family(dialect) for path in one.fields}
        named = [reading for reading in source.readings if not reading.implicit]
        right = {reading.role for reading in named if reading.field in possible}
        right |= {field.role for path, field in dialect.fields.items() if _is_looked_for(source, path)}
        wrong = [reading for reading in named if reading.field not in possible and reading in emitted]
        # One read may serve objects of several origins.
        wrong = [reading for reading in wrong if not _fits_another(ev, reading)]
        if any(reading.role is Role.INPUT and Role.INPUT in right for reading in wrong):
            continue  # A reader of several dialects.
        for reading in wrong:
            # Asking after the wrong name first is no excuse: it is then never found.
            claims = (*source.claims, *(claim for claim in reading.claims if not claim.kind.startswith("has")))
            if (
                reading.role not in right
                and _is_mistake(ev, reading, dialect)
                and is_feasible(claims, source, attribution)
            ):
                counterpart = dialect.path(reading.role)
                is_asked = reading.field in source.asked or reading.field in reading.holder.asked
                effect = "raises" if reading.how in ("attribute", "key") and not is_asked else "never finds it"
                yield Problem(
                    reading.site,
                    attribution.confidence,
                    f"usage from {dialect.label} has no `{reading.field}`, so this {effect}",
                    f"read {counterpart}" if counterpart else _without_counterpart(reading, dialect),
                    trace(attribution),
                    fault=(source, "cache" if reading.role in CACHE_ROLES else "names"),
                    source=source,
                    attribution=attribution,
                    fact=reading,
                )


def _sought_on_start(ev: Evaluation) -> Iterator[Problem]:
    """The start event has its usage in its message. The final message makes up for missing it."""
    if any(reading.role is Role.INPUT and not reading.order for reading in ev.facts(Reading)):
        return
    for stream in ev.facts(Stream):
        sites = [site for site in stream.sought.get(START.name, ()) if site not in stream.sought.get(DELTA.name, ())]
        if sites and stream.certain and START.name in stream.tests and START.name not in stream.taken:
            message = "message_start has no `usage` of its own, so its counts are never found"
            yield Problem(sites[0], Confidence.HIGH, message, "read `message.usage` on the event", fault=stream)


def _is_dict(source: Source, attribution: Attribution) -> bool:
    if attribution.dialect.is_dict:
        return attribution.by_origin or source.holder.name == "usage_metadata"
    evidence = attribution.evidence
    return evidence is not None and AGENT_RESULT in evidence.piece.text and AGENT_RESULT in evidence.code


def _read_as_attributes(source: Source, attribution: Attribution, emitted: set[Reading]) -> Iterator[Problem]:
    """The right names, looked for as attributes of a dict and nowhere else."""
    dialect, first = attribution.dialect, source.readings[0]
    is_converted = any(claim.kind == "instance" and claim.subject is source.holder for claim in first.claims)
    if all("attr" in one.how and one.field in dialect.fields for one in source.readings) and not is_converted:
        effect = "raises" if first.how == "attribute" and first.field not in source.asked else "never finds it"
        if first in emitted and not attribution.one_of_several:
            yield Problem(
                first.site,
                attribution.confidence,
                f"this usage is a dict, with no attribute `{first.field}`, so the read {effect}",
                f'read it by key, as in `["{first.field}"]`',
                trace(attribution),
                fault=(source, "names"),
                source=source,
                attribution=attribution,
            )


def _is_looked_for(source: Source, path: str) -> bool:
    """Whether the code asks after a field, or hands the name of its details object to a helper."""
    head, dot, _ = path.partition(".")
    texts = (frame.piece.text for frame in source.frame.chain() if dot)
    return head in source.holder.asked or any(re.search(rf"""{head}["'], *["']""", text) for text in texts)


def _fits_another(ev: Evaluation, reading: Reading) -> bool:
    """Whether a read behind a test for a field also gets, in this run, an object that may have it."""
    asked = {label(claim.other) for claim in reading.claims if claim.kind.startswith("has") and claim.holds}
    if asked.isdisjoint((reading.field.partition(".")[0], *DETAILS_OBJECTS)):
        return False
    twins = (ev.attributions(other.source) for other in ev.facts(Reading) if other.site.node is reading.site.node)
    return any(all(reading.field in one.dialect.fields or not one.by_origin for one in found) for found in twins)


def _family(dialect: Dialect) -> list[Dialect]:
    base = dialect.variant_of or dialect.name
    return [one for one in DIALECTS.values() if base in (one.name, one.variant_of)]


def _is_mistake(ev: Evaluation, reading: Reading, dialect: Dialect) -> bool:
    if reading.role is Role.TOTAL:
        # With a total worked out beside it, the wrong name is only a first try.
        sums = (formula for fact in ev.facts(Sum) for formula in fact.count.formulas)
        return not any(formula.source is reading.source and len(formula.terms) > 1 for formula in sums)
    if reading.field not in ROLES and dialect.path(Role.INPUT) == "prompt_tokens" and not _is_openai_itself(reading):
        return False  # Many servers speak Chat Completions and add fields of their own.
    if reading.role is Role.THINKING and any(reading in test.count.readings() for test in ev.facts(Comparison)):
        return False  # The code has an estimate to fall back on.
    if reading.role in (*CACHE_ROLES, Role.THINKING):
        return dialect.path(reading.role) is not None
    is_main_count = reading.field in ROLES or bool(_LIKE_A_MAIN_COUNT.fullmatch(reading.field))
    return is_main_count and reading.role in (Role.INPUT, Role.OUTPUT)


def _is_openai_itself(reading: Reading) -> bool:
    text = reading.site.piece.file.text
    return "api.openai.com" in text or ("base_url" not in text and "/chat/completions" not in text)


def _without_counterpart(reading: Reading, dialect: Dialect) -> str:
    if reading.role is Role.TOTAL:
        return "add up " + ", ".join(filter(None, map(dialect.path, (Role.INPUT, *CACHE_ROLES, Role.OUTPUT))))
    return f"remove it: {dialect.label} reports no such count"
