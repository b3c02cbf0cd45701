"""Recognises stream handlers, and runs each against the events of its protocol, in order.

A handler is first run once, like any code. If that shows it to be one, the run is taken back and repeated for each
event, so that the rules see what the start event gave and what a later one did to it.
"""

import re
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from lint_usage.analysis.counts import Reading, Stream
from lint_usage.analysis.facts import Decoded, Escape
from lint_usage.analysis.frames import Handling
from lint_usage.analysis.joins import join
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.usage import event_of, streamed
from lint_usage.analysis.values import ANY_KEY, RESULT, Object, Value, known, options
from lint_usage.providers.dialects import DIALECTS
from lint_usage.providers.streams import OTHER, OTHER_FROM_HELPER, PROTOCOLS, STREAM_MEMBERS
from lint_usage.source.parsing import Site

_STREAM_NAME = re.compile(r"(?<!up)(?<!down)stream")
#: Handles one event. It is given a function that makes that event from a template.
Handle = Callable[[Callable[[Object], Object]], None]


class Trial:
    """A first run that can be taken back."""

    def __init__(self, m: Machine) -> None:
        self._m, self.mark, self._claims = m, m.mark(), m.claims
        exits = m.frame.exits.states if m.frame.exits else []
        self._lists: list[list] = [m.facts, m.event_signs, m.candidates, m.instances, m.frame.returns, exits]  # type: ignore[type-arg]
        self._lengths = list(map(len, self._lists))

    @property
    def facts(self) -> list[object]:
        return self._m.facts[self._lengths[0] :]

    @property
    def has_handler(self) -> bool:
        return any(isinstance(fact, Stream) for fact in self.facts)

    @property
    def signs(self) -> list[Object]:
        return self._m.event_signs[self._lengths[1] :]

    def undo(self) -> None:
        self._m.undo(self.mark)
        self._m.alive, self._m.claims = True, self._claims

    def take_back(self) -> None:
        """Undo its writes, and forget what it recorded."""
        self.undo()
        for recorded, length in zip(self._lists, self._lengths, strict=True):
            del recorded[length:]


class Recognised(NamedTuple):
    protocol: str
    #: The item or parameter is the event itself, and not a line or frame that holds it.
    is_event: bool
    origin: Object | None = None
    #: The event that the trial decoded from a line.
    decoded: Object | None = None


def _touched(event: Object) -> set[str]:
    return {*event.children, *event.asked}


def _by_shape(event: Object) -> str | None:
    touched = _touched(event)
    if "usage" in touched and "choices" in touched:
        return "chat" if "delta" in _descendant_names(event.children.get("choices")) else None
    if "metadata" in touched and not PROTOCOLS["converse"].events[1].lacks.isdisjoint(touched):
        return "converse"
    # In raw JSON the same shape is a reader of saved transcripts, which tries both places.
    usage, message = event.children.get("usage"), event.children.get("message")
    starts = message is not None and "usage" in message.children
    return "anthropic" if usage and usage.by_attribute and starts else None


def _descendant_names(value: Object | None) -> set[str]:
    return (
        {name for child in value.children.values() for name in (child.name, *_descendant_names(child))}
        if value
        else set()
    )


def recognise(m: Machine, trial: Trial, item: Value, born: int) -> Recognised | None:
    """Whether a loop that has just been run once is a handler, and for which protocol."""
    if m.handling or m.muted:
        return None
    signs = [sign for sign in trial.signs if sign.born >= born or sign in options(item)]
    if not isinstance(item, Object):
        return Recognised("anthropic", False) if signs else None
    views = list(dict.fromkeys(one for one in (item, known(item)) if isinstance(one, Object)))
    touched = {name for view in views for name in _touched(view)}
    if item.name == ANY_KEY and (origin := _origin(item)) and origin.protocol == "gemini":
        # Each chunk has usage, which the code may leave until after the loop.
        touched.update(name for name in PROTOCOLS["gemini"].carrier if name in m.frame.piece.file.text)
    if not signs and all(touched.isdisjoint(protocol.carrier) for protocol in PROTOCOLS.values()):
        return _server_sent_chunks(trial, views)
    items = [one for one in options(m.force_for_counts(item)) if isinstance(one, Object)]
    lineage = [link for one in items for link in one.lineage()]
    origin = next(filter(None, map(_origin, items)), None)
    if signs:
        return Recognised("anthropic", any(view.is_event for view in views), origin)
    if origin and origin.protocol and not touched.isdisjoint(PROTOCOLS[origin.protocol].carrier[:1]):
        return Recognised(origin.protocol, True, origin)
    if any(one.api for one in items):
        return None
    name = next(filter(None, map(_by_shape, views)), None) or _gemini_by_name(trial, item, lineage)
    return Recognised(name, True) if name else None


def _server_sent_chunks(trial: Trial, lines: list[Object]) -> Recognised | None:
    """A chat stream read with a plain HTTP client."""
    for event in (fact.value for fact in trial.facts if isinstance(fact, Decoded)):
        if _by_shape(event) == "chat" and any(link in lines for link in event.lineage()):
            return Recognised("chat", False, next(filter(None, map(_origin, lines)), None), event)
    return None


def _origin(item: Object) -> Object | None:
    """The stream that gives this item. A reply in a list is no event, and nor is an item of one of its members."""
    if item.name != ANY_KEY or not item.parent:
        return None
    link = next((link for link in item.parent.lineage() if link.protocol or link.name not in STREAM_MEMBERS), None)
    return link if link and link.protocol else None


def _gemini_by_name(trial: Trial, item: Object, lineage: list[Object]) -> str | None:
    """A list of Gemini responses is a stream only if something is named so."""
    names = [link.name.lower() for link in (*item.lineage(), *lineage)]
    named = any(map(_STREAM_NAME.search, names)) or (item.parent is not None and item.parent.name.endswith("chunks"))
    fields = DIALECTS["gemini"].fields
    reads = any(isinstance(fact, Reading) and fact.field in fields for fact in trial.facts)
    return (
        "gemini"
        if named and item.name != RESULT and (reads or any(link.dialect is DIALECTS["gemini"] for link in lineage))
        else None
    )


def _is_gemini_chunk(trial: Trial, name: str, parameter: Object) -> bool:
    holder = parameter.children.get(PROTOCOLS["gemini"].carrier[0]) if name.endswith("chunk") else None
    source = holder.source if holder else None
    return source is not None and not source.names.isdisjoint(DIALECTS["gemini"].fields) and not trial.has_handler


def _note_expectations(stream: Stream, trial: Trial, event: Object) -> None:
    """Where the trial, in which an event may hold anything, took usage from it and passed that on."""
    views = (one for one in (event, known(event)) if isinstance(one, Object))
    carrier = next(filter(None, (view.children.get(stream.protocol.carrier[0]) for view in views)), None)
    if not carrier or (carrier.name != "usage" and "usage" not in carrier.children):
        return
    stream.wants_usage = carrier.site
    for fact in trial.facts:
        if isinstance(fact, Escape) and not stream.reports_at:
            holders = (*fact.objects, *(reading.holder for reading in fact.readings))
            stream.reports_at = fact.site if any(carrier in holder.lineage() for holder in holders) else None


def _envelopes(signs: list[Object]) -> set[Object]:
    """The objects that hold an event as a member. Usage that they have themselves is not the event's."""
    chains = (takewhile(lambda link: link.name not in (RESULT, "loads"), sign.lineage()) for sign in signs)
    holders = {link.parent for chain in chains for link in chain if link.parent and link.name.isidentifier()}
    return holders - set(signs) if all("type" in sign.children for sign in signs) else set()


def replay(m: Machine, trial: Trial, found: Recognised, event: Object, site: Site, handle: Handle) -> None:
    """Take back the trial, which was run on `event`, and call `handle` for each event of the protocol."""
    stream = Stream(PROTOCOLS[found.protocol], site, found.origin, certain=bool(found.origin and not found.decoded))
    stream.is_encoded = found.decoded is not None
    stream.event_sites = frozenset(sign.site for sign in trial.signs if sign.site)
    stream.handlers.add(site.piece)
    _note_expectations(stream, trial, found.decoded or event)
    envelopes = _envelopes(trial.signs)
    trial.take_back()
    m.emit(stream)
    m.streamed = m.counting = True
    guesses, depth, claims = m.guesses, m.frame.depth, m.claims

    def make(template: Object) -> Object:
        made = Object(template.name, template.parent, template.site)
        made.parameter_of, made.is_event = template.parameter_of, found.is_event or template.is_event
        if m.handling and template not in envelopes:
            made.stream, made.event = m.handling
        if made.event is OTHER and found.origin and "stream" in found.origin.steps():
            made.event = OTHER_FROM_HELPER
        return made

    for kind in stream.protocol.events:
        if m.alive:
            m.handling, m.last_exit, m.claims = Handling(stream, kind), None, claims
            stream.reached.add(kind.name)
            handle(make)
            if m.last_exit and m.last_exit[2] == guesses and m.last_exit[1].depth <= depth + 1:
                stream.left_at[kind.name] = m.last_exit[0]
    m.handling, m.claims = None, claims


def _is_from_stream(value: Value) -> bool:
    return any(streamed(value)) or any(isinstance(one, Object) and event_of(one) for one in options(value))


def run_handler(m: Machine, parameters: dict[str, Value], run: Callable[[dict[str, Value]], Value]) -> Value:
    """Run a function, and again for each event if one of its parameters turns out to be one."""
    trial = Trial(m)
    result = run(parameters)
    if m.handling or m.muted:
        return result
    unknown = {name: value for name, value in parameters.items() if isinstance(value, Object) and name != "self"}
    # The event may be tested only after a call has converted it.
    signs = (sign for sign in trial.signs if sign.name not in ("[0]", "[-1]") or not trial.has_handler)
    given = (one for sign in signs for link in sign.lineage() for one in (link, *link.arguments))
    tested = {link for one in given if isinstance(one, Object) for link in one.lineage()}
    events = {name: value for name, value in unknown.items() if value in tested}
    if events:
        # The type may come as one parameter and the payload as another.
        events |= {name: value for name, value in unknown.items() if not any(e.children for e in events.values())}
        found = Recognised("anthropic", False)
    elif shaped := [(name, shape) for name, value in unknown.items() if (shape := _by_shape(value))]:
        events, found = {shaped[0][0]: unknown[shaped[0][0]]}, Recognised(shaped[0][1], True)
    elif chunks := [name for name, value in unknown.items() if _is_gemini_chunk(trial, name, value)]:
        events, found = {chunks[0]: unknown[chunks[0]]}, Recognised("gemini", True)
    elif pulled := [sign for sign in trial.signs if sign.name in (ANY_KEY, RESULT) and "self" in sign.steps()]:
        # A wrapper's `__next__`, which takes each event from the stream that it holds.
        events, found = {"": pulled[0]}, Recognised("anthropic", False)
    else:
        return result
    results: list[Value] = []
    event = next(iter(events.values()))
    assert event.site

    # In `merged = merge(merged, event)` each event is handed the result of the one before.
    kept = [name for name, value in unknown.items() if name not in events and known(value) in options(result)]

    def handle(make: Callable[[Object], Object]) -> None:
        so_far = dict.fromkeys(kept, results[-1]) if results and _is_from_stream(results[-1]) else {}
        results.append(run(parameters | so_far | {name: make(template) for name, template in events.items()}))

    replay(m, trial, found, event, event.site, handle)
    return join(results)
