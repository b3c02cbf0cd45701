"""Recognises stream handlers, and runs each against the events of its protocol, in order.

A handler is first run once, like any code. If that shows it to be one, the run is taken back and repeated for each
event, so that the rules see what the start event gave and what a later one did to it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from lint_usage.analysis.counts import Reading, Stream
from lint_usage.analysis.joins import join
from lint_usage.analysis.machine import Handling, Machine
from lint_usage.analysis.values import Object, Value, known, options
from lint_usage.providers.dialects import DIALECTS
from lint_usage.providers.streams import PROTOCOLS
from lint_usage.source.parsing import Site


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
    def signs(self) -> list[Object]:
        return self._m.event_signs[self._lengths[1] :]

    def take_back(self) -> None:
        self._m.undo(self.mark)
        self._m.alive, self._m.claims = True, self._claims
        for recorded, length in zip(self._lists, self._lengths, strict=True):
            del recorded[length:]


class Recognised(NamedTuple):
    protocol: str
    #: The item or parameter is the event itself, and not a line or frame that holds it.
    is_event: bool
    origin: Object | None = None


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
    if not signs and all(touched.isdisjoint(protocol.carrier) for protocol in PROTOCOLS.values()):
        return None
    lineage = [link for one in options(m.force(item)) if isinstance(one, Object) for link in one.lineage()]
    origin = next((link for link in lineage if link.protocol), None)
    if signs:
        return Recognised("anthropic", any(view.is_event for view in views), origin)
    if origin and origin.protocol and not touched.isdisjoint(PROTOCOLS[origin.protocol].carrier[:1]):
        return Recognised(origin.protocol, True, origin)
    name = next(filter(None, map(_by_shape, views)), None) or _gemini_by_name(trial, item, lineage)
    return Recognised(name, True) if name else None


def _gemini_by_name(trial: Trial, item: Object, lineage: list[Object]) -> str | None:
    """A list of Gemini responses is a stream only if something is named so."""
    named = any("stream" in link.name.lower() or "chunk" in link.name.lower() for link in (*item.lineage(), *lineage))
    fields = DIALECTS["gemini"].fields
    reads = any(isinstance(fact, Reading) and fact.field in fields for fact in trial.facts)
    return "gemini" if named and (reads or any(link.dialect is DIALECTS["gemini"] for link in lineage)) else None


def replay(
    m: Machine, trial: Trial, found: Recognised, site: Site, handle: Callable[[Callable[[Object], Object]], None]
) -> None:
    """Take back the trial. Call `handle` for each event, with a function that makes that event from a template."""
    wanted = next((fact.site for fact in trial.facts if isinstance(fact, Reading)), None)
    stream = Stream(PROTOCOLS[found.protocol], site, found.origin, certain=found.origin is not None, wants_usage=wanted)
    trial.take_back()
    m.emit(stream)
    m.streamed = m.counting = True
    guesses, depth, claims = m.guesses, m.frame.depth, m.claims
    for event in stream.protocol.events:

        def make(template: Object) -> Object:
            made = Object(template.name, template.parent, template.site)
            made.parameter_of, made.is_event = template.parameter_of, found.is_event or template.is_event
            made.stream, made.event = m.handling or (None, None)
            if not stream.wants_usage and (carrier := template.children.get(stream.protocol.carrier[0])):
                stream.wants_usage = carrier.site
            return made

        if m.alive:
            m.handling, m.last_exit, m.claims = Handling(stream, event), None, claims
            handle(make)
            if m.last_exit and m.last_exit[2] == guesses and m.last_exit[1].depth <= depth + 1:
                stream.left_at[event.name] = m.last_exit[0]
    m.handling, m.claims = None, claims


def run_handler(m: Machine, parameters: dict[str, Value], run: Callable[[dict[str, Value]], Value]) -> Value:
    """Run a function, and again for each event if one of its parameters turns out to be one."""
    trial = Trial(m)
    result = run(parameters)
    if m.handling or m.muted:
        return result
    unknown = {name: value for name, value in parameters.items() if isinstance(value, Object) and name != "self"}
    # The event may be tested only after a call has converted it.
    given = (one for sign in trial.signs for link in sign.lineage() for one in (link, *link.arguments))
    tested = {link for one in given if isinstance(one, Object) for link in one.lineage()}
    events = {name: value for name, value in unknown.items() if value in tested}
    if events:
        # The type may come as one parameter and the payload as another.
        events |= {name: value for name, value in unknown.items() if not any(e.children for e in events.values())}
        found = Recognised("anthropic", False)
    elif shaped := [(name, shape) for name, value in unknown.items() if (shape := _by_shape(value))]:
        events, found = {shaped[0][0]: unknown[shaped[0][0]]}, Recognised(shaped[0][1], True)
    else:
        return result
    results: list[Value] = []
    site = next(iter(events.values())).site
    assert site

    def handle(make: Callable[[Object], Object]) -> None:
        results.append(run(parameters | {name: make(template) for name, template in events.items()}))

    replay(m, trial, found, site, handle)
    return join(results)
