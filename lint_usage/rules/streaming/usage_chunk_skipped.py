"""A stream loop skips, or stops before, the chunk that carries usage.

## What it finds
A loop that reads usage, but continues past the chunk with empty `choices`, or stops or reports at `finish_reason` or
Bedrock's `messageStop`, before the usage has come. It leaves alone code that names a host which sends usage unasked,
such as OpenRouter.

## Why it matters
OpenAI sends usage in one extra chunk with no choices, after the one with `finish_reason`. Bedrock sends it after
`messageStop`. The code that reads it never runs, so streamed calls are recorded as free.

## Example
```python
def relay(chunks):
    for chunk in chunks:
        if not chunk.choices:
            continue
        yield chunk.choices[0].delta.content, chunk.usage
```

Use instead:
```python
def relay(chunks):
    for chunk in chunks:
        yield chunk.choices[0].delta.content if chunk.choices else "", chunk.usage
```

## Fix safety
No fix.
"""

from collections.abc import Iterator

from lint_usage.analysis.counts import Stream
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Escape
from lint_usage.analysis.usage import event_of
from lint_usage.providers.dialects import DIALECTS
from lint_usage.rules.problem import Problem
from lint_usage.rules.streaming.advice import sends_usage_unasked, stream_confidence, stream_trace

_ADVICE = {
    "openai-chat": "usage comes last, in a chunk with no choices: take it before testing them, and read to the end",
    "bedrock": "usage comes in the `metadata` event, after `messageStop`: read the stream to its end",
}


def check(ev: Evaluation) -> Iterator[Problem]:
    streams = [stream for stream in ev.facts(Stream) if stream.protocol.dialect in _ADVICE]
    if any(_delivers_usage(ev, stream) for stream in streams):
        return
    for stream in streams:
        if not stream.wants_usage or _may_come_with_a_choice(stream):
            continue
        if "usage" in stream.taken:
            site, message = stream.reports_at, "usage is reported before the chunk that carries it has come"
        elif stream.left_at:
            site, message = list(stream.left_at.values())[-1], "the chunk that carries usage is skipped"
        else:
            site, message = stream.wants_usage, "the chunk that carries usage never gets here"
        if site:
            yield Problem(
                site,
                stream_confidence(stream),
                message,
                _ADVICE[stream.protocol.dialect],
                (*stream_trace(stream), (stream.wants_usage, "usage is expected here")),
                "every streamed call is recorded with no tokens",
                fault=stream,
                fact=stream,
            )


def _may_come_with_a_choice(stream: Stream) -> bool:
    if stream.protocol.dialect != "openai-chat":
        return False
    # LiteLLM gives its usage chunk an empty choice, so only leaving the loop at the finish loses it.
    origin = stream.origin
    is_litellm = origin.dialect is DIALECTS["litellm"] if origin else "litellm" in stream.site.piece.file.text
    return (is_litellm and "usage" in stream.reached) or sends_usage_unasked(stream.site)


def _delivers_usage(ev: Evaluation, stream: Stream) -> bool:
    for escape in ev.facts(Escape):
        events = filter(None, map(event_of, escape.objects))
        if any(reading.source.stream is stream for reading in escape.readings):
            return True
        if any(owner is stream and event.order for owner, event in events):
            return True
    return False
