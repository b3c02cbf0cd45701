"""Usage is read from a chat stream that never asked for it.

## What it finds
An OpenAI-style chat stream whose chunks are searched for usage, while its request is in sight and lacks
`stream_options={"include_usage": True}`. It leaves alone requests with options out of sight, and hosts that always
send usage.

## Why it matters
Without the option every chunk's `usage` is `None`, so streamed calls are recorded as free.

## Example
```python
def usage_of(client, messages):
    for chunk in client.chat.completions.create(model="gpt-5", messages=messages, stream=True):
        if chunk.usage:
            return chunk.usage
```

Use instead:
```python
def usage_of(client, messages):
    options = {"include_usage": True}
    for chunk in client.chat.completions.create(model="gpt-5", messages=messages, stream=True, stream_options=options):
        if chunk.usage:
            return chunk.usage
```

## Fix safety
The fix adds `stream_options`. It is never safe: the extra chunk has no `choices`, and the loop must be ready for that.
"""

from __future__ import annotations

from collections.abc import Iterator

from lint_usage.analysis.counts import Stream
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.values import Const, Object, known
from lint_usage.finding import Confidence
from lint_usage.providers.apis import UNASKED_USAGE_HOSTS
from lint_usage.rules.problem import Problem


def check(ev: Evaluation) -> Iterator[Problem]:
    for stream in ev.facts(Stream):
        reply = stream.origin
        if stream.protocol.dialect != "openai-chat" or not (
            reply and reply.site and reply.options and stream.wants_usage
        ):
            continue
        sent = reply.options
        if sent.rest or sent.pending or not {"stream_options", "extra_body", "[]"}.isdisjoint(sent.fields):
            continue
        streams = known(sent.fields.get("stream", reply))
        text = reply.site.piece.file.text.lower()
        if isinstance(streams, Const) and streams.value and not any(host in text for host in UNASKED_USAGE_HOSTS):
            yield Problem(
                reply.site,
                Confidence.HIGH if _is_openai_itself(reply) else Confidence.MEDIUM,
                "usage is read from this stream, but the request does not ask for it",
                'pass stream_options={"include_usage": True}, and expect a last chunk with no choices',
                ((stream.wants_usage, "always None"),),
                "every streamed call is recorded with no tokens",
                fact=stream,
            )


def _is_openai_itself(reply: Object) -> bool:
    return any(link.type_name.startswith("openai.") and "base_url" not in link.fields for link in reply.lineage())
