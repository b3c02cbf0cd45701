"""Decides tests where it can, and otherwise works out what each outcome shows."""

from collections.abc import Callable

import libcst as cst

from lint_usage.analysis import access, usage
from lint_usage.analysis.annotations import take_dialect
from lint_usage.analysis.arithmetic import is_window, number
from lint_usage.analysis.counts import Count, note_tested
from lint_usage.analysis.facts import Comparison
from lint_usage.analysis.joins import count_in
from lint_usage.analysis.machine import Machine, Path
from lint_usage.analysis.names import constant
from lint_usage.analysis.sequences import exact_elements
from lint_usage.analysis.values import (
    ABSENT,
    MISSING,
    NONE,
    NOTHING,
    UNKNOWN,
    Claim,
    Condition,
    Const,
    Function,
    Items,
    Loose,
    Object,
    Record,
    Value,
    known,
    label,
    options,
)
from lint_usage.providers import streams
from lint_usage.providers.dialects import DIALECTS, ROLES, Role
from lint_usage.providers.sinks import LONG_CONTEXT
from lint_usage.source.parsing import Site

_EQUALITIES = frozenset({cst.Equal, cst.NotEqual, cst.Is, cst.IsNot})
_DENIALS = frozenset({cst.NotIn, cst.NotEqual, cst.IsNot})


def _claimed(kind: str, subject: Value, other: Value = UNKNOWN, truth: bool | None = None) -> Condition:
    # A named tuple's own constructor is written in Python.
    holds = tuple.__new__(Claim, (kind, subject, other, True))
    fails = tuple.__new__(Claim, (kind, subject, other, False))
    return Condition(truth, (holds,), (fails,))


def _agreed(value: Value, decide: Callable[[Value], bool | None]) -> bool | None:
    found = options(value)
    if len(found) == 1:
        return None if type(found[0]) is Loose else decide(found[0])
    verdicts = {None if type(one) is Loose else decide(one) for one in found}
    return verdicts.pop() if len(verdicts) == 1 else None


def _truth(value: Value) -> bool | None:
    if isinstance(value, Object):
        return value.certain or None
    if isinstance(value, Const):
        return bool(value.value)
    return value.truth if type(value) is Condition else type(value) is Function or None


def _is_none(value: Value) -> bool | None:
    if isinstance(value, Const):
        return value.value is None
    return False if isinstance(value, (Record, Items)) or _truth(value) else None


def as_condition(value: Value, is_test: bool = True) -> Condition:
    value = known(value)
    if type(value) is Condition:
        return value
    for one in options(value) if is_test else ():
        note_tested(one)
    return _claimed("truthy", value, truth=_agreed(value, _truth))


def test(m: Machine, node: cst.BaseExpression) -> Condition:
    """Evaluate an expression for its truth alone."""
    if type(node) is cst.UnaryOperation and type(node.operator) is cst.Not:
        return test(m, node.expression).negated()
    if type(node) is not cst.BooleanOperation:
        return as_condition(m.eval(node))
    is_or = type(node.operator) is cst.Or
    left = test(m, node.left)
    if left.truth is is_or:
        return left
    claims = m.claims
    m.claims += left.if_false if is_or else left.if_true
    right = test(m, node.right)
    m.claims = claims
    return any_of([left, right]) if is_or else any_of([left.negated(), right.negated()]).negated()


def any_of(conditions: list[Condition]) -> Condition:
    undecided = []
    for condition in conditions:
        if condition.truth:
            return Condition(True)
        if condition.truth is None:
            undecided.append(condition)
    if len(undecided) == 1:
        return undecided[0]
    looked_at: list[Claim] = []
    if_false: tuple[Claim, ...] = ()
    for condition in undecided:
        # Which one held is not known, but the rules still need to see what was looked at.
        looked_at += [Claim(f"maybe {one.kind}", one.subject, one.other, one.holds) for one in condition.if_true]
        if_false += condition.if_false
    return Condition(None if undecided else False, tuple(looked_at), if_false)


def compare(m: Machine, node: cst.Comparison) -> Value:
    first, *further = node.comparisons
    left, right, symbol = m.eval(node.left), m.eval(first.comparator), type(first.operator)
    for target in further:
        m.eval(target.comparator)
    if symbol in _EQUALITIES:
        result = equals(m, left, right)
    elif symbol is cst.In or symbol is cst.NotIn:
        result = _contains(m, right, left)
    else:
        if count := count_in(left):
            usage.note_used(m, count, m.site(node.left))
        result = _ordered(left, right, first.operator)
    if m.counting:
        _note_comparison(m, left, right, first.comparator, node)
        _note_comparison(m, right, left, node.left, node)
    if further:
        return Condition(None, result.if_true)
    return result.negated() if symbol in _DENIALS else result


def _ordered(left: Value, right: Value, symbol: cst.BaseCompOp) -> Condition:
    if isinstance(symbol, cst.GreaterThan) and isinstance(right, Const) and right.value == 0:
        return as_condition(left)
    greater = isinstance(symbol, (cst.GreaterThan, cst.GreaterThanEqual))
    return _claimed("order", right, left) if greater else _claimed("order", left, right)


def _note_comparison(m: Machine, value: Value, other: Value, other_node: cst.CSTNode, node: cst.CSTNode) -> None:
    if not (count := count_in(value)):
        return
    may_be_limit = not (m.muted or count_in(other))
    with_window = may_be_limit and (is_window(other, m.site(other_node)) or _is_tier(m, count, other))
    m.emit(Comparison(count, other, m.site(node), m.claims, with_window))
    if (total := count_in(other)) and any(reading.role is Role.TOTAL for reading in total.readings()):
        for formula in count.formulas:
            formula.source.probed |= len(formula.terms) > 1


def _is_tier(m: Machine, count: Count, limit: Value) -> bool:
    """A running total, or a count with the output in it, is being held to a budget."""
    roles = {one.role for one in count.readings()}
    is_budget = Role.OUTPUT in roles or (bool(count.sums) and len(roles) == 1)
    return number(constant(m, limit)) == LONG_CONTEXT and not is_budget


def equals(m: Machine, left: Value, right: Value) -> Condition:
    left, right = known(left), known(right)
    if isinstance(left, Const) and not isinstance(right, Const):
        left, right = right, left
    if isinstance(right, Const) and right.value is None and not isinstance(right, Loose):
        for one in options(left):
            note_tested(one)
        return _claimed("none", left, truth=_agreed(left, _is_none))
    if isinstance(right, Const) and right.value == 0 and (count_in(left) or isinstance(left, Const)):
        return as_condition(left).negated()
    for decided in [_event_type_test(m, subject, right) for subject in options(left) if isinstance(subject, Object)]:
        if decided:
            return decided
    if label(right) in streams.ANTHROPIC_EVENT_TYPES and any(isinstance(one, Loose) for one in options(left)):
        # The type of a server-sent event, kept from the line before its data.
        return _event_type_test(m, Object(""), right) or Condition(None)
    truth = None
    if isinstance(right, Const) and not isinstance(right, Loose):
        wanted = right.value
        truth = _agreed(left, lambda one: one.value == wanted if isinstance(one, Const) else None)
    return _claimed("equals", left, right, truth)


def _event_type_test(m: Machine, subject: Object, other: Value) -> Condition | None:
    if subject.name == "__name__" and subject.parent and subject.parent.parent:
        event = subject.parent.parent
        return _event_class_test(m, event, other) if _is_sdk_event(m, other) else _foreign_type_test(m, event)
    is_type = subject.name.endswith(("type", "event"))
    other = constant(m, other) if is_type else other
    name = label(other).lower()
    event = subject.parent if is_type and subject.parent and subject.parent.name != "self" else subject
    if is_type and name.startswith("response.") and subject.site:
        # The two APIs share most event types, and differ in the one that ends a reply.
        text = m.frame.piece.file.text
        is_realtime = "response.done" in text and "response.completed" not in text
        # The same handler may get other providers' events, so only what these events hold is known.
        reply = access.member(m, event, "response", subject.site)
        if isinstance(reply, Object):
            reply.dialect = reply.dialect or DIALECTS["openai-realtime" if is_realtime else "openai-responses"]
    if name not in streams.ANTHROPIC_EVENT_TYPES:
        is_named = name and (isinstance(other, Const) or label(other).isupper())
        return _foreign_type_test(m, event) if is_type and is_named else None
    return _event_test(m, event, next((one for one in (streams.START, streams.DELTA) if one.type == name), None))


def _foreign_type_test(m: Machine, subject: Object) -> Condition | None:
    """A test for a type that is not Anthropic's, as where its events come mixed with or wrapped in others."""
    if not m.handling or m.handling.stream.protocol.dialect != "anthropic" or subject.name == "message":
        return None
    stream, event = m.handling
    if event.type and (subject.is_event or subject.site in stream.event_sites):
        return Condition(False)
    subject.stream, subject.event, subject.is_foreign = None, None, True
    return None


def _event_test(m: Machine, subject: Object, wanted: streams.Event | None) -> Condition:
    """Is this the start event, the delta, or with `wanted` None one of the others?"""
    subject.is_event = True
    if not m.handling or m.handling.stream.protocol.dialect != "anthropic":
        m.event_signs.append(subject)
        return Condition(None)
    stream, event = subject.stream, subject.event = m.handling
    if wanted:
        stream.tests.add(wanted.name)
    if event is streams.OTHER:
        subject.event = streams.OTHER_FROM_HELPER
    return Condition(event is wanted if wanted or event.type else None)


def _contains(m: Machine, container: Value, wanted: Value) -> Condition:
    container, wanted = constant(m, container), known(wanted)
    choices = exact_elements(container) if isinstance(container, Items) else None
    if choices and len(choices) <= 12:
        if wanted is NONE or all(isinstance(choice, (Const, Object)) for choice in choices):
            return any_of([equals(m, wanted, choice) for choice in choices])
    if isinstance(wanted, Const) and isinstance(wanted.value, str):
        return has(m, container, wanted.value, "has key")
    return _claimed("within", wanted, container)


def has(m: Machine, owner: Value, name: str, kind: str) -> Condition:
    """`name in owner` or `hasattr(owner, name)`."""

    def decide(one: Value) -> bool | None:
        if one is ABSENT:
            return False
        if not isinstance(one, (Object, Record)):
            return None
        if name in one.fields and MISSING not in options(one.fields[name]):
            return True
        if isinstance(one, Object):
            one.asked |= {name}
            one.tested |= kind == "has attribute"
            if name in ROLES and not one.cls and isinstance(holder := m.force_for_counts(one), Object):
                usage.source_of(m, holder).asked.add(name)
            if one.event and one.is_event and name in one.event.has | one.event.lacks:
                return name in one.event.has
        return None

    return _claimed(kind, known(owner), Const(name), _agreed(owner, decide))


def is_instance(m: Machine, subject: Value, types: Value, site: Site) -> Condition:
    subject = known(subject)
    choices = exact_elements(constant(m, types)) or (types,)
    names = [label(choice) for choice in choices]
    if subject is ABSENT or subject is NOTHING:
        return Condition(False)
    for one in options(subject):
        note_tested(one)
    if isinstance(subject, Object):
        if any(name.endswith(streams.ANTHROPIC_EVENT_SUFFIXES) for name in names):
            if found := [_event_class_test(m, subject, choice) for choice in choices if _is_sdk_event(m, choice)]:
                return any_of(found)
        elif subject.is_event and subject.event and subject.event.type and set(names) <= {"Message", "BetaMessage"}:
            return Condition(False)
        elif any(name.endswith(("Usage", "UsageMetadata", "Message", "Response", "Completion")) for name in names):
            return _narrowed(m, subject, [constant(m, choice) for choice in choices], site)
    truth = None
    if isinstance(subject, (Record, Items)) and set(names) <= {"str", "dict", "list"}:
        truth = ("dict" if isinstance(subject, Record) else "list") in names
    elif isinstance(subject, Const) and not isinstance(subject, Loose) and set(names) <= {"str", "dict", "list"}:
        truth = isinstance(subject.value, str) and "str" in names
    return _claimed("instance", subject, Const(" ".join(names)), truth)


def _narrowed(m: Machine, subject: Object, types: list[Value], site: Site) -> Condition:
    """The claim carries a stand-in with the dialect, which holds only on the branch where the test does."""
    narrowed = Object(" ".join(map(label, types)))
    take_dialect(narrowed, types, site)
    return _claimed("instance", subject, narrowed)


def _is_sdk_event(m: Machine, cls: Value) -> bool:
    found = constant(m, cls)
    from_sdk = isinstance(found, Object) and found.dialect is DIALECTS["anthropic"]
    return from_sdk or label(cls).endswith(("RawMessageStartEvent", "RawMessageDeltaEvent"))


def _event_class_test(m: Machine, subject: Object, cls: Value) -> Condition:
    events = (streams.START, streams.DELTA)
    return _event_test(m, subject, next((one for one in events if label(cls).endswith(one.class_suffix)), None))


def branch(m: Machine, condition: Condition, if_true: Path, if_false: Path) -> None:
    if condition.truth is None:
        m.fork((if_true, condition.if_true), (if_false, condition.if_false))
        return
    m.claims += condition.if_true if condition.truth else condition.if_false
    if path := if_true if condition.truth else if_false:
        path()
