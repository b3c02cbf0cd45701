"""Arithmetic on a count that can be `None`.

## What it finds
A count used in arithmetic behind a guard that does not guard: the SDKs set an omitted field to `None`, so
`getattr(usage, name, 0)`, `hasattr` and `model_dump().get(name, 0)` all let it through. Also unguarded use where `None`
is ordinary: stream deltas, Gemini, Ollama, and the details objects of Chat Completions and LiteLLM. The plain sum on a
final Anthropic message is low confidence, and so is a read from the details objects of Responses. Gemini's older SDK,
whose counts are never `None`, is left alone.

## Why it matters
The line raises `TypeError` after the call has been paid for, and only on some back ends or some replies.

## Example
```python
from anthropic.types import Usage


def cached(usage: Usage) -> int:
    return getattr(usage, "cache_read_input_tokens", 0) + getattr(usage, "cache_creation_input_tokens", 0)
```

Use instead:
```python
from anthropic.types import Usage


def cached(usage: Usage) -> int:
    return (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
```

## Fix safety
The fix wraps the count in `(... or 0)`. It is safe when the count itself, and not an object on the way to it, is what
can be `None`, and it is used in the function that reads it.
"""

from collections.abc import Iterator

from lint_usage.analysis.counts import Reading
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Unguarded
from lint_usage.analysis.joins import count_in
from lint_usage.analysis.usage import is_dumped
from lint_usage.analysis.values import Claim
from lint_usage.finding import Confidence
from lint_usage.providers.dialects import Dialect, Role
from lint_usage.providers.streams import DELTA
from lint_usage.rules.describing import trace
from lint_usage.rules.judging import is_feasible
from lint_usage.rules.problem import Problem


def check(ev: Evaluation) -> Iterator[Problem]:
    for use in ev.facts(Unguarded):
        reading, source = use.reading, use.reading.source
        for attribution in ev.attributions(source):
            dialect = attribution.dialect
            if reading.field not in dialect.fields or not is_feasible(_claims(use, dialect), source, attribution):
                continue
            if use.details and reading.how != "attribute" and not attribution.by_origin:
                continue  # The dump of another SDK's model may have no such key.
            if at_most := _risk(ev, use, dialect):
                name = use.details.name if use.details else reading.field
                yield Problem(
                    use.site if use.site.piece is reading.site.piece else reading.site,
                    min(at_most, attribution.confidence),
                    f"`{name}` can be None here",
                    f"test `{name}` before reading from it" if use.details else _advice(reading),
                    (*trace(attribution), (reading.site, f"{reading.field} is read here"), (use.site, "and used here")),
                    f"this raises {'AttributeError' if use.details else 'TypeError'} when the provider leaves it out",
                    fault=source.stream if reading.event is DELTA else (source, "none"),
                    source=source,
                    attribution=attribution,
                    fact=use,
                )


def _advice(reading: Reading) -> str:
    why = ": the field is there, set to None, so the default is not used" if "default" in reading.how else ""
    return f"put `or 0` after the read, in parentheses{why}"


def _claims(use: Unguarded, dialect: Dialect) -> tuple[Claim, ...]:
    """Where Gemini leaves out its total, and a sum stands in for it, it has left out the parts too."""
    return tuple(claim for claim in use.claims if dialect.vendor != "google" or not count_in(claim.subject))


def _risk(ev: Evaluation, use: Unguarded, dialect: Dialect) -> Confidence | None:
    reading = use.reading
    field = dialect.fields[reading.field]
    if reading.how == "key" and not is_dumped(reading.holder):
        return None
    if dialect.vendor == "google" and ev.traits.uses_protobuf_gemini:
        return None
    may_be_unset = use.details or "." not in reading.field
    if field.often_none or (reading.event is DELTA and reading.role is not Role.OUTPUT and may_be_unset):
        return Confidence.HIGH
    if use.details:
        return Confidence.LOW if dialect.name == "openai-responses" else None
    if not field.optional:
        return None
    has_false_guard = "default" in reading.how or (reading.how == "attribute" and reading.field in reading.source.asked)
    return Confidence.HIGH if has_false_guard else Confidence.LOW
