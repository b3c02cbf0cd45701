"""A stream loop skips, or stops before, the chunk that carries usage.

## What it finds
A loop that reads usage, but continues past the chunk with empty `choices`, or stops or reports at `finish_reason` or
Bedrock's `messageStop`, before the usage has come.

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

from __future__ import annotations

from collections.abc import Iterator

from lint_usage.analysis.counts import Stream
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Escape
from lint_usage.analysis.usage import event_of
from lint_usage.providers.apis import UNASKED_USAGE_HOSTS
from lint_usage.rules.problem import Problem
from lint_usage.rules.streaming.advice import stream_confidence, stream_trace

_ADVICE = {
    "openai-chat": "usage comes last, in a chunk with no choices: take it before any test of `choices`, and read to the end",
    "bedrock": "usage comes in the `metadata` event, after `messageStop`: read the stream to its end",
}


def check(ev: Evaluation) -> Iterator[Problem]:
    streams = [stream for stream in ev.facts(Stream) if stream.protocol.dialect in _ADVICE]
    if any(_delivers_usage(ev, stream) for stream in streams):
        return
    for stream in streams:
        exit_site = stream.left_at.get("usage") or next(iter(stream.left_at.values()), None)
        text = stream.site.piece.file.text.lower()
        if not stream.wants_usage or ("usage" in stream.taken and not exit_site):
            continue
        if not any(host in text for host in UNASKED_USAGE_HOSTS):
            yield Problem(
                exit_site or stream.wants_usage,
                stream_confidence(stream),
                "the chunk that carries usage is skipped"
                if exit_site
                else "the chunk that carries usage never gets here",
                _ADVICE[stream.protocol.dialect],
                (*stream_trace(stream), (stream.wants_usage, "usage is expected here")),
                "every streamed call is recorded with no tokens",
                fault=stream,
            )


def _delivers_usage(ev: Evaluation, stream: Stream) -> bool:
    for escape in ev.facts(Escape):
        events = (event_of(one) for one in escape.objects)
        if any(r.source.stream is stream for r in escape.readings) or any(
            e and e[0] is stream and e[1].order for e in events
        ):
            return True
    return False
