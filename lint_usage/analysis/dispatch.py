"""Handlers that are looked up by an event's type, in a dict or by the name of a method."""

from lint_usage.analysis import classes, conditions
from lint_usage.analysis.joins import join
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant
from lint_usage.analysis.values import MISSING, Const, Function, Object, Record, Text, Value, known, label
from lint_usage.providers.streams import DELTA, START


def dispatched(m: Machine, owner: Value, key: Value) -> Value | None:
    """The handler for the event in hand, or MISSING if it has none. None if this is some other lookup."""
    *head, last = key.parts if isinstance(key, Text) else (key,)
    event_type = known(last.parts[0] if isinstance(last, Text) else last)
    if not isinstance(event_type, Object) or event_type.name != "type":
        return None
    prefix = "".join(map(label, head))
    handlers = {event.type: _handler(m, constant(m, owner), prefix + event.type) for event in (START, DELTA)}
    if handlers[DELTA.type] is MISSING:
        return None
    possible = []
    for name, handler in handlers.items():
        truth = conditions.equals(m, event_type, Const(name)).truth
        if truth:
            return handler
        possible += [handler] if truth is None else []
    return join((*possible, MISSING))


def _handler(m: Machine, owner: Value, name: str) -> Value:
    if isinstance(owner := m.force(owner), Record):
        found = m.force(owner.fields.get(name, MISSING))
        return found if isinstance(found, Function) else MISSING
    method = classes.method(m, owner.cls.piece, name) if isinstance(owner, Object) and owner.cls else None
    return Function(method, receiver=owner) if method else MISSING
