"""Whether the cache may already be in use for the request that some usage came from."""

from collections.abc import Iterable

from lint_usage.analysis.annotations import holds_no_dict
from lint_usage.analysis.counts import Source
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Request
from lint_usage.analysis.values import ANY_KEY, UNKNOWN, Mutable, Object, Record, Text, Value, options
from lint_usage.providers.apis import Caching
from lint_usage.providers.caching import MARKER_HOLDERS, MARKER_KEYS

_MAX_VALUES = 300


def reply_of(source: Source) -> Object | None:
    """The reply that the usage came with, if its request is in sight."""
    origin = source.stream.origin if source.stream and source.stream.origin else source.holder
    return next((link for link in origin.lineage() if link.api), None)


def is_cached(ev: Evaluation, source: Source) -> bool:
    """Whether this usage may already have cache counts: it comes from elsewhere, or a breakpoint may be on its way."""
    reply = reply_of(source)
    if not reply:
        return ev.sets_breakpoint or not ev.traits.calls_claude
    requests = (request for request in ev.facts(Request) if request.reply is reply)
    if any(block.breakpoint for request in requests for layout in request.layouts for block in layout):
        return True
    sender = (reply.site.piece if reply.site else ev.root).file.path
    return not is_never_cached(ev, source) and ev.sets_breakpoint and ev.traits.sets_breakpoint_near(sender)


def is_never_cached(ev: Evaluation, source: Source) -> bool:
    """Its request needs a breakpoint, and every place that could hold one is in sight."""
    reply = reply_of(source)
    if not reply or not reply.options or not reply.api or reply.api.caching is not Caching.MARKED:
        return False
    queue: list[Value] = [reply.options]
    for value in queue:
        for one in options(ev.force(value)):
            if len(queue) > _MAX_VALUES or _may_be_marked(one):
                return False
            queue += _blocks_in(one)
    return True


def _may_be_marked(value: Value) -> bool:
    if isinstance(value, Object):
        return not (value.annotation and holds_no_dict(value.annotation))
    if isinstance(value, Mutable):
        return bool(value.rest) or not MARKER_KEYS.isdisjoint(value.fields) or ANY_KEY in value.fields
    return value is UNKNOWN


def _blocks_in(value: Value) -> Iterable[Value]:
    if isinstance(value, Record):
        return (inner for key, inner in value.entries() if key in MARKER_HOLDERS)
    return () if isinstance(value, (Text, Object)) else value.inside()
