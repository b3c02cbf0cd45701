"""Loops and comprehensions. A short known sequence is unrolled, and any other loop body is run once."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import libcst as cst

from lint_usage.analysis import handlers, usage
from lint_usage.analysis.counts import Reading
from lint_usage.analysis.frames import Exits, Loop
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant
from lint_usage.analysis.sequences import any_element, elements, exact_elements
from lint_usage.analysis.values import (
    ABSENT,
    ANY_KEY,
    UNKNOWN,
    Const,
    Counted,
    Items,
    Loose,
    Mutable,
    Object,
    Value,
    known,
    label,
    options,
    tick,
)
from lint_usage.providers.dialects import ROLES
from lint_usage.source.parsing import Site

_MAX_UNROLLED = 12
_MAX_UNROLLED_NESTING = 2
#: Past this many statements in one root, nothing more is unrolled.
_UNROLLING_STEPS = 5000

Turn = Callable[[Value], None]


def _assigned(statements: Sequence[cst.CSTNode]) -> Iterator[str]:
    """The plain names that a block assigns to."""
    stack = list(statements)
    while stack:
        node = stack.pop()
        if isinstance(node, cst.Name):
            yield node.value
        elif isinstance(node, cst.Assign):
            stack += (target.target for target in node.targets)
        elif isinstance(node, (cst.AugAssign, cst.AnnAssign)):
            stack.append(node.target)
        elif isinstance(node, cst.Tuple):
            stack += (element.value for element in node.elements)
        elif not isinstance(node, (cst.BaseExpression, cst.FunctionDef)):
            for part in ("body", "orelse", "handlers", "finalbody", "cases"):
                inner = getattr(node, part, None)
                stack += inner if isinstance(inner, (list, tuple)) else filter(None, (inner,))


def _loosen(m: Machine, loop: Loop, body: Sequence[cst.CSTNode]) -> None:
    """A constant that the body changes is not known at the start of a turn."""
    scope = m.frame.scope
    memo = m.frame.piece.memo
    if (_assigned, loop.site.node) not in memo:
        memo[_assigned, loop.site.node] = list(_assigned(body))
    for name in memo[_assigned, loop.site.node]:
        if isinstance(value := scope.fields.get(name), Const) and not isinstance(value, Loose):
            m.write(scope, name, Loose(value.value, loop, value.site or loop.site))


def _turn(m: Machine, loop: Loop, turn: Turn, item: Value) -> None:
    claims, loop.continues = m.claims, Exits(m.mark())
    turn(item)
    m.gather(loop.continues)
    m.claims = claims


def _within(m: Machine, loop: Loop, work: Callable[[], None]) -> None:
    outer, loop.breaks = m.loops, Exits(m.mark())
    m.loops += (loop,)
    work()
    m.gather(loop.breaks)
    m.loops = outer


def run_loop(m: Machine, iterable: Value, site: Site, turn: Turn, body: Sequence[cst.CSTNode] = ()) -> None:
    """Run `turn` for the items of `iterable`. `body` holds its statements, if it has any."""
    iterable = _one_stream(constant(m, iterable))
    if iterable is ABSENT:
        return
    inner = constant(m, iterable.inner or UNKNOWN) if isinstance(iterable, Counted) else iterable
    loop = Loop(site, inner, m.frame, tick(), len(m.claims), frozenset(m.frame.scope.fields))

    def numbered(item: Value, index: Value) -> Value:
        if not isinstance(iterable, Counted):
            return item
        return Items((index, item), site) if iterable.inner else index

    def each_turn(items: Sequence[Value]) -> None:
        for index, item in enumerate(items):
            if m.alive:
                _turn(m, loop, turn, numbered(item, Const(index)))

    exact = exact_elements(inner)
    if exact and isinstance(inner, Items) and inner.is_set and ROLES.keys().isdisjoint(map(label, exact)):
        exact = None  # Its order varies, which does not matter to a count's aliases.
    if exact and len(exact) <= _MAX_UNROLLED and _may_unroll(m):
        loop.unrolled = True
        _within(m, loop, partial(each_turn, exact))
        return
    if collected := _collected_from_stream(m, inner):
        # The events have been judged as they came. All that is left to see is whether they are added up.
        m.streamed = False
        _within(m, loop, partial(each_turn, collected))
        m.streamed = True
        return
    _loosen(m, loop, body)
    trial, index = handlers.Trial(m), Loose(0, loop, site)
    item = loop.item = any_element(m, inner)
    if not body and isinstance(inner, Object):
        # `sum(r.input_tokens for r in rows) + sum(r.output_tokens for r in rows)` is about the same rows.
        item = loop.item = known(m.memo.setdefault((run_loop, inner), item))
    if isinstance(inner, Object) and isinstance(item, Object) and inner.name == "choices":
        # What is read from a choice tells a chunk from a whole reply.
        inner.children.setdefault("[0]", item)
    m.maybe(partial(_within, m, loop, partial(_turn, m, loop, turn, numbered(item, index))))
    if found := handlers.recognise(m, trial, item, loop.born):
        template = item if isinstance(item, Object) else Object(ANY_KEY, site=site)

        def handle(make: Callable[[Object], Object]) -> None:
            _turn(m, loop, turn, numbered(make(template), index))

        trial.undo()
        _within(m, loop, lambda: handlers.replay(m, trial, found, template, site, handle))
        m.alive = True


def _collected_from_stream(m: Machine, walked: Value) -> list[Value]:
    """The records in a list that holds counts from one event, and then from a later one."""
    if not m.streamed or m.handling or not isinstance(walked, Items):
        return []
    records = [one for one in elements(m, walked) if any(isinstance(held, Reading) for held in usage.streamed(one))]
    return records if len(records) == 2 else []


def _one_stream(iterable: Value) -> Value:
    """A client that is either kept or new gives two replies, of which either will do."""
    replies = [one for one in options(iterable) if isinstance(one, Object) and one.protocol]
    return replies[0] if replies and len({one.protocol for one in replies}) == 1 else iterable


def _may_unroll(m: Machine) -> bool:
    return m.steps < _UNROLLING_STEPS and sum(loop.unrolled for loop in m.loops) < _MAX_UNROLLED_NESTING


def is_bounded(loop: Loop) -> bool:
    iterable = known(loop.iterable)
    return loop.unrolled or loop.broken or (isinstance(iterable, Mutable) and iterable.bounded)
