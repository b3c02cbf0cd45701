"""A later stream event that may lack a count replaces what was gathered.

## What it finds
A store that puts the usage of `message_delta` in place of that of `message_start`: the whole object, a rebuilt one,
`update` or `**` with `None` values, or one field. `hasattr`, `if event.usage`, `or 0` and `.get(key, 0)` are no guards
here. `is not None`, truthiness, `new or old`, `max` and `exclude_none` are. Letting the last chunk win untested is
medium confidence for Gemini and low for OpenAI.

## Why it matters
Only `output_tokens` is required on a delta. Bedrock and many proxies send nothing else, and then the input and cache
counts become 0 or `None`.

## Example
```python
def gather(events) -> dict:
    usage = {}
    for event in events:
        if event.type == "message_start":
            usage = event.message.usage.model_dump()
        elif event.type == "message_delta":
            usage.update(event.usage.model_dump())
    return usage
```

Use instead:
```python
def gather(events) -> dict:
    usage = {}
    for event in events:
        if event.type == "message_start":
            usage = event.message.usage.model_dump()
        elif event.type == "message_delta":
            usage.update(event.usage.model_dump(exclude_none=True))
    return usage
```

## Fix safety
The fix guards the field or adds `exclude_none=True`, which is safe when the target is certainly bound by then.
Merging a whole object field by field is unsafe.
"""

from collections.abc import Iterator

from lint_usage.analysis.counts import Reading, Stream
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Escape, Overwrite
from lint_usage.analysis.joins import count_in
from lint_usage.analysis.usage import event_of, is_dumped, streamed
from lint_usage.analysis.values import Claim, Object, label, options
from lint_usage.finding import Confidence
from lint_usage.providers.dialects import DIALECTS, ROLES, Role
from lint_usage.rules.problem import Problem, listed
from lint_usage.rules.streaming.advice import OPTIONAL, RIGHT_MERGE, stream_confidence, stream_trace

_COST = "each count that the later event leaves out is recorded as 0 or None"


def check(ev: Evaluation) -> Iterator[Problem]:
    losses: dict[Stream, dict[Overwrite, set[Role]]] = {}
    for store in ev.facts(Overwrite):
        found = event_of(store.new[0].holder if isinstance(store.new[0], Reading) else store.new[0])
        if not found or not store.gathers or any(_is_guard(claim, _is_anthropic(found[0])) for claim in store.claims):
            continue
        stream = found[0]
        if stream.protocol.dialect == "openai-chat" and not store.old:
            message = "a last chunk without usage resets this to None"
            yield Problem(store.site, Confidence.LOW, message, "keep the old value unless the chunk has usage")
        elif any(_order(held) == 2 for held in store.new) and (lost := _lost(ev, store, stream)):
            losses.setdefault(stream, {})[store] = lost
    for stream in ev.facts(Stream):
        if stream.protocol.dialect == "gemini" and stream.taken_after and stream.taken_after.site:
            message = "usage is taken from the last chunk alone, which may not carry it"
            advice = "keep it in the loop, from each chunk that has it"
            yield Problem(
                stream.taken_after.site, Confidence.MEDIUM, message, advice, stream_trace(stream), _COST, fault=stream
            )
    for stream, stores in losses.items():
        for store in stores:
            # A dict's `update` is a store for each field, all in one place.
            roles = {role for other, lost in stores.items() if other.site == store.site for role in lost}
            yield _problem(stream, store, [role for role in OPTIONAL if role in roles])


def _problem(stream: Stream, store: Overwrite, lost: list[Role]) -> Problem:
    fields = listed(filter(None, map(DIALECTS[stream.protocol.dialect].path, lost)))
    first = next(held.site for held in store.old if _order(held) == 1)
    later = "message_delta" if _is_anthropic(stream) else "a later chunk"
    return Problem(
        store.site,
        stream_confidence(stream) if _is_anthropic(stream) else Confidence.MEDIUM,
        f"{later} overwrites {fields}, which it may not carry",
        RIGHT_MERGE,
        (*stream_trace(stream), *([(first, "the first event's usage is taken here")] if first else [])),
        _COST,
        fault=stream,
        fact=store,
    )


def _is_anthropic(stream: Stream) -> bool:
    return stream.protocol.dialect == "anthropic"


def _order(held: Reading | Object) -> int:
    return held.order if isinstance(held, Reading) else found[1].order if (found := event_of(held)) else 0


def _roles(values: tuple[Reading | Object, ...]) -> set[Role]:
    """The counts of the first event that are among these."""
    first = (held for held in values if _order(held) == 1)
    return {role for held in first for role in ((held.role,) if isinstance(held, Reading) else OPTIONAL)}


def _lost(ev: Evaluation, store: Overwrite, stream: Stream) -> set[Role]:
    if any(isinstance(held, Object) for held in store.old) and not _stands_in(ev, store, stream):
        return set()
    reported = filter(DIALECTS[stream.protocol.dialect].path, OPTIONAL)
    return (_roles(store.old) - _roles(store.new)).intersection(reported)


def _stands_in(ev: Evaluation, store: Overwrite, stream: Stream) -> bool:
    """Whether what replaced a whole usage object is relied on for the counts that the object had."""
    readings = [one for one in (stream.source.readings if stream.source else ()) if one.role in OPTIONAL]
    if any(reading.order == 2 and not reading.implicit for reading in readings):
        return True
    copied = {reading for reading in readings if reading.role is Role.INPUT and not reading.implicit}
    escapes = ev.facts(Escape)
    if any(escape.how != "logged" and escape.readings & copied for escape in escapes):
        return False
    return any(held in escape.objects or held in escape.readings for escape in escapes for held in store.new)


def _is_guard(claim: Claim, is_anthropic: bool) -> bool:
    """Whether a test could keep a missing count from being stored."""
    kind = claim.kind.removeprefix("maybe ")
    if count := count_in(claim.subject) or count_in(claim.other):
        optional = [reading for reading in count.readings() if reading.role in OPTIONAL or not is_anthropic]
        # `is not None` is always true of a count that has been defaulted to 0.
        return any(reading.order for reading in optional) and (bool(count.bare) or kind not in ("none", "instance"))
    if not is_anthropic and kind in ("truthy", "none"):
        return claim.holds == (kind == "truthy") and any(streamed(claim.subject))
    if kind == "has key" and ROLES.get(label(claim.other)) in OPTIONAL:
        return any(isinstance(one, Object) and event_of(one) and not is_dumped(one) for one in options(claim.subject))
    return False
