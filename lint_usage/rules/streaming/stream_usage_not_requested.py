"""Usage is read from a chat stream that never asked for it.

## What it finds
An OpenAI-style chat stream whose chunks are searched for usage, while its request is in sight and lacks
`stream_options={"include_usage": True}`. It leaves alone requests with options out of sight, and hosts that always send
usage. It is high confidence for OpenAI's own client with no `base_url`, and medium otherwise.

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

from collections.abc import Iterator

from lint_usage.analysis.counts import Reading, Stream
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.values import ANY_KEY, MISSING, Mutable, Object, Record, is_blank, known
from lint_usage.finding import Confidence
from lint_usage.providers.apis import CHAT_HELPER
from lint_usage.rules.problem import Problem
from lint_usage.rules.streaming.advice import sends_usage_unasked
from lint_usage.source.parsing import Site


def check(ev: Evaluation) -> Iterator[Problem]:
    for reply, read_at, fact in _read_for_usage(ev):
        if reply.site and reply.options and not _may_ask(reply.options) and not sends_usage_unasked(reply.site):
            yield Problem(
                reply.site,
                Confidence.HIGH if _is_openai_itself(reply) else Confidence.MEDIUM,
                "usage is read from this stream, but the request does not ask for it",
                'pass stream_options={"include_usage": True}, and expect a last chunk with no choices',
                ((read_at, "always None"),),
                "every streamed call is recorded with no tokens",
                fact=fact,
            )


def _read_for_usage(ev: Evaluation) -> Iterator[tuple[Object, Site, Stream | Reading]]:
    """Each streamed chat reply, with a place where its usage is read and the fact that shows it."""
    for stream in ev.facts(Stream):
        # A plain HTTP client is mostly used for other hosts, and many of those need no option.
        is_elsewhere = stream.is_encoded and "api.openai.com" not in stream.site.piece.file.text
        if stream.origin and stream.wants_usage and _streams_chunks(stream.origin) and not is_elsewhere:
            yield stream.origin, stream.wants_usage, stream
    for reading in ev.facts(Reading):
        lineage = list(reading.holder.lineage())
        is_of_chunk = not reading.source.stream and any(link.name == ANY_KEY for link in lineage[1:2])
        for link in lineage:
            if link.api is CHAT_HELPER or (is_of_chunk and _streams_chunks(link)):
                yield link, reading.site, reading


def _streams_chunks(reply: Object) -> bool:
    switch = known(reply.options.fields.get("stream", MISSING)) if reply.options else MISSING
    return reply.protocol == "chat" and not is_blank(switch)


def _is_open(options: Mutable) -> bool:
    return bool(options.rest or options.pending) or ANY_KEY in options.fields


def _may_ask(sent: Mutable) -> bool:
    if _is_open(sent) or "extra_body" in sent.fields:
        return True
    given = known(sent.fields.get("stream_options", MISSING))
    if isinstance(given, Record):
        return _is_open(given) or not is_blank(given.fields.get("include_usage", MISSING))
    return not is_blank(given)


def _is_openai_itself(reply: Object) -> bool:
    return any(link.type_name.startswith("openai.") and "base_url" not in link.fields for link in reply.lineage())
