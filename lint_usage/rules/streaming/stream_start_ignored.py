"""Input and cache counts are taken from `message_delta` alone.

## What it finds
An Anthropic stream handler that uses the delta's input or cache counts and at most logs the usage of `message_start`.
It leaves alone a handler that also reads the final message, or passes the start event on.

## Why it matters
The direct API repeats those counts in the delta today. Bedrock and some proxies do not, and then every streamed call
is recorded with no input.

## Example
```python
def gather(events):
    for event in events:
        if event.type == "message_delta":
            yield event.usage.model_dump()
```

Use instead:
```python
def gather(events):
    for event in events:
        if event.type == "message_start":
            usage = event.message.usage.model_dump()
        elif event.type == "message_delta":
            yield usage | event.usage.model_dump(exclude_none=True)
```

## Fix safety
No fix.
"""

from collections.abc import Iterator

from lint_usage.analysis.counts import Reading, Stream
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Escape, Sum
from lint_usage.analysis.usage import event_of
from lint_usage.finding import Confidence
from lint_usage.providers.dialects import Role
from lint_usage.providers.streams import DELTA, START
from lint_usage.rules.exposure import reply_of
from lint_usage.rules.problem import Problem
from lint_usage.rules.streaming.advice import OPTIONAL, RIGHT_MERGE, stream_trace


def check(ev: Evaluation) -> Iterator[Problem]:
    kept = [escape for escape in ev.facts(Escape) if escape.how != "logged"]
    for stream in ev.facts(Stream):
        delta = stream.taken.get(DELTA.name)
        if not delta or not delta.site or _uses_start(ev, stream, kept) or _has_other_input(ev, stream, kept):
            continue
        uses_input = any(r.source.stream is stream and r.role in OPTIONAL for escape in kept for r in escape.readings)
        if uses_input or any(delta in escape.objects for escape in kept):
            yield Problem(
                delta.site,
                Confidence.MEDIUM,
                "input and cache counts are taken from message_delta alone",
                RIGHT_MERGE,
                stream_trace(stream),
                "on Bedrock and some proxies the delta has only output_tokens, so the input is recorded as 0 or None",
                fault=stream,
                source=stream.source,
                fact=stream,
            )


def _uses_start(ev: Evaluation, stream: Stream, kept: list[Escape]) -> bool:
    """Whether the usage of the start event, if it is taken at all, goes further than a log."""
    if not (start := stream.taken.get(START.name)):
        return False
    readings = {reading for escape in kept for reading in escape.readings}
    readings.update(reading for fact in ev.facts(Sum) if fact.unknown for reading in fact.count.readings())
    if any(reading.event is START and reading.role in OPTIONAL for reading in readings):
        return True
    is_logged = any(
        start in escape.objects or any(reading.event is START for reading in escape.readings)
        for escape in ev.facts(Escape)
    )
    return not is_logged or any(start in escape.objects for escape in kept)


def _has_other_input(ev: Evaluation, stream: Stream, kept: list[Escape]) -> bool:
    """The final message is read, the start event or its message is passed on, or other code handles it."""
    replies = (reply_of(one.source) for one in ev.facts(Reading) if one.role is Role.INPUT and not one.order)
    if any(not reply or not stream.origin or reply in stream.origin.lineage() for reply in replies):
        return True
    if any(one.name == "message" and event_of(one) == (stream, START) for escape in kept for one in escape.objects):
        return True
    start_sites, delta_sites = (
        {escape.site for escape in kept if any(one.event is event for one in escape.objects)}
        for event in (START, DELTA)
    )
    if start_sites - delta_sites:
        return True
    text = stream.site.piece.file.text
    return START.name not in stream.tests and (START.type in text or START.class_suffix in text)
