"""How each statement is run."""

import builtins
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import libcst as cst

from lint_usage.analysis import access, conditions, usage
from lint_usage.analysis.annotations import annotated
from lint_usage.analysis.assignments import assign, run_assign, run_augmented, subscript_key
from lint_usage.analysis.facts import Guarded
from lint_usage.analysis.functions import last_name, note_tool
from lint_usage.analysis.joins import present
from lint_usage.analysis.loops import run_loop
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import bind, run_import, run_import_from
from lint_usage.analysis.values import (
    NONE,
    UNKNOWN,
    Condition,
    Const,
    Function,
    Items,
    Mutable,
    Object,
    Record,
    Value,
    known,
)
from lint_usage.providers.apis import REQUEST_KEYS
from lint_usage.providers.sinks import LOGGING
from lint_usage.providers.triggers import Topic
from lint_usage.source.parsing import Site

#: With no counts about, what is only logged need not be evaluated.
_LOGS = frozenset({*LOGGING, *(f"log_{level}" for level in LOGGING)} - {"print", "pprint", "echo"})


def _annotated_assign(m: Machine, node: cst.AnnAssign) -> None:
    name = last_name(node.target)
    value = m.eval(node.value) if node.value else UNKNOWN
    declares = not m.frame.name
    if value is UNKNOWN or (declares and not name.isupper() and (isinstance(value, Object) or known(value) is NONE)):
        # `client: Anthropic`, or a field whose default says nothing of what it will hold.
        value = Object(name, site=m.site(node.target))
    if isinstance(value, Object) and not (value.annotation or value.built or value.is_global):
        annotated(m, value, node.annotation.annotation)
    if node.value or declares:
        assign(m, node.target, value, m.site(node.value or node), m.site(node))


def _expression(m: Machine, node: cst.Expr) -> None:
    if type(node.value) is cst.SimpleString:
        return
    if (
        not (m.counting or m.topics & Topic.COUNTS)
        and isinstance(node.value, cst.Call)
        and last_name(node.value) in _LOGS
    ):
        return
    result = m.eval(node.value)
    if isinstance(result, Object) and result.resolve and result.parent:
        # A call made only for its effect, and not followed: follow it if what it was given comes to matter.
        receiver = result.parent.parent
        built = receiver and receiver.name != "self" and not receiver.parameter_of
        for value in (*result.arguments, *([receiver] if built else [])):
            is_request = isinstance(value, Record) and not REQUEST_KEYS.isdisjoint(value.fields)
            if isinstance(value, Mutable) and (is_request or isinstance(value, Items) or value is receiver):
                value.pending += (result,)


def _if(m: Machine, node: cst.If) -> None:
    def otherwise() -> None:
        if type(node.orelse) is cst.If:
            _if(m, node.orelse)
        elif node.orelse:
            m.run(node.orelse.body.body)

    condition = conditions.test(m, node.test)
    conditions.branch(m, condition, lambda: m.run(node.body.body), otherwise if node.orelse else None)


def _assert(m: Machine, node: cst.Assert) -> None:
    # An assertion keeps no accounts, and is meant to raise.
    muted, m.muted = m.muted, True
    m.claims += conditions.test(m, node.test).if_true
    m.muted = muted


def _for(m: Machine, node: cst.For) -> None:
    site = m.site(node.iter)

    def turn(item: Value) -> None:
        assign(m, node.target, item, site)
        m.run(node.body.body)

    run_loop(m, _last_turns(m, node.iter) or m.eval(node.iter), site, turn, node.body.body)
    if node.orelse:
        m.maybe(partial(m.run, node.orelse.body.body))


def _last_turns(m: Machine, node: cst.BaseExpression) -> Value | None:
    """The items of `history[-3:]`, one by one, where the markers on them are to be counted."""
    match node if m.topics & Topic.MARKERS else None:
        case cst.Subscript(cst.Name() as name, [cst.SubscriptElement(cst.Slice(cst.UnaryOperation() as start, None))]):
            history, first, site = known(m.eval(name)), m.eval(start), m.site(node)
            if isinstance(history, Object) and isinstance(first, Const) and first.value in range(-8, 0):
                return Items(tuple(access.item(m, history, at, site) for at in range(int(first.value), 0)), site)
    return None


def _while(m: Machine, node: cst.While) -> None:
    def turn(_: Value) -> None:
        m.claims += conditions.test(m, node.test).if_true
        m.run(node.body.body)

    run_loop(m, UNKNOWN, m.site(node.test), turn, node.body.body)


def _break(m: Machine, node: cst.Break) -> None:
    if m.loops:
        m.loops[-1].broken = True
        m.leave(m.loops[-1].breaks, node)


def _continue(m: Machine, node: cst.Continue) -> None:
    if m.loops:
        m.leave(m.loops[-1].continues, node)


def _return(m: Machine, node: cst.Return) -> None:
    m.frame.returns.append(value := m.eval(node.value) if node.value else NONE)
    if m.frame.yields:
        # A generator's result is its items, so nothing else shows where this value goes.
        usage.escape(m, m.site(node), "returned", value)
    for loop in m.loops:
        if loop.frame is m.frame:
            loop.broken = m.frame.returns_from_loop = True
    m.leave(m.frame.exits, node)


def _raise(m: Machine, node: cst.Raise) -> None:
    if m.frame.returns_from_loop and not m.handling and all(loop.frame is not m.frame for loop in m.loops):
        # A loop is run once, so only the path that gives up after it has what a later turn returns with.
        m.leave(m.frame.exits, node)
    m.alive = False


def _with(m: Machine, node: cst.With) -> None:
    for entry in node.items:
        value = m.eval(entry.item)
        if entry.asname:
            assign(m, entry.asname.name, value, m.site(entry.item))
    calls, catching = m.calls, m.catching
    for entry in node.items:
        if isinstance(entry.item, cst.Call) and last_name(entry.item) == "suppress":
            m.calls = None
            m.catching += tuple(last_name(argument.value) for argument in entry.item.args)
    m.run(node.body.body)
    m.calls, m.catching = calls, catching


def _caught(handler: cst.ExceptHandler | cst.ExceptStarHandler) -> list[str]:
    types = (
        [element.value for element in handler.type.elements] if isinstance(handler.type, cst.Tuple) else [handler.type]
    )
    return [last_name(one) for one in types if one]


def _reraises(handler: cst.ExceptHandler | cst.ExceptStarHandler) -> bool:
    last: cst.CSTNode = handler.body.body[-1]
    return isinstance(last.body[-1] if isinstance(last, cst.SimpleStatementLine) else last, cst.Raise)


def _only_goes_on(handler: cst.ExceptHandler | cst.ExceptStarHandler) -> bool:
    lines = (line.body[0] if isinstance(line, cst.SimpleStatementLine) else line for line in handler.body.body)
    return all(isinstance(line, (cst.Expr, cst.Pass, cst.Continue)) for line in lines)


def _try(m: Machine, node: cst.Try | cst.TryStar) -> None:
    outer_calls, catching = m.calls, m.catching
    watching = any(map(_reraises, node.handlers))
    body_calls: list[tuple[str, Site]] = []

    def body() -> None:
        m.calls = body_calls if watching else None if node.handlers else outer_calls
        m.catching += tuple(name for handler in node.handlers for name in _caught(handler))
        m.run(node.body.body)
        m.calls, m.catching = None, catching
        m.run(node.orelse.body.body if node.orelse else ())

    def handle(handler: cst.ExceptHandler | cst.ExceptStarHandler) -> None:
        calls: list[tuple[str, Site]] = []
        m.calls = calls
        m.run(handler.body.body)
        if calls and _reraises(handler):
            m.emit(Guarded(body_calls, calls))

    # An event that is handled as written does not raise, and a handler that only goes on would hide a `return`.
    handlers = [handler for handler in node.handlers if not (m.handling and _only_goes_on(handler))]
    # A handler is a path beside the body, and no guess about a test.
    m.guesses -= 1
    m.fork((body, ()), *((partial(handle, handler), ()) for handler in handlers))
    m.guesses += 1
    m.calls = outer_calls
    if node.finalbody:
        alive, m.alive = m.alive, True
        m.run(node.finalbody.body.body)
        m.alive &= alive


def _match(m: Machine, node: cst.Match) -> None:
    subject = m.eval(node.subject)

    def cases(remaining: Sequence[cst.MatchCase]) -> None:
        if remaining:
            case = remaining[0]
            tests = [_pattern(m, case.pattern, subject), *([conditions.test(m, case.guard)] if case.guard else [])]
            conditions.branch(m, _all_of(tests), lambda: m.run(case.body.body), lambda: cases(remaining[1:]))

    cases(node.cases)


def _all_of(tests: list[Condition]) -> Condition:
    return conditions.any_of([one.negated() for one in tests]).negated()


def _pattern(m: Machine, node: cst.MatchPattern | cst.MatchStar, subject: Value) -> Condition:
    site = m.site(node)

    def part(name: str, pattern: cst.MatchPattern, how: str) -> Condition:
        return _pattern(m, pattern, present(access.member(m, subject, name, site, how), UNKNOWN))

    if isinstance(node, (cst.MatchValue, cst.MatchSingleton)):
        return conditions.equals(m, subject, m.eval(node.value))
    if isinstance(node, cst.MatchOr):
        return conditions.any_of([_pattern(m, option.pattern, subject) for option in node.patterns])
    if isinstance(node, cst.MatchAs):
        if node.name:
            bind(m, node.name.value, subject)
        return _pattern(m, node.pattern, subject) if node.pattern else Condition(True)
    if isinstance(node, cst.MatchClass):
        is_instance = conditions.is_instance(m, subject, m.eval(node.cls), site)
        # `dict(inner)` matches the subject itself, and `Pair(inner)` a field that is not named here.
        inner = subject if hasattr(builtins, last_name(node.cls)) else Object("", site=site)
        positional = (_pattern(m, one.value, inner) for one in node.patterns)
        named = (part(one.key.value, one.pattern, "attribute") for one in node.kwds)
        return _all_of([is_instance, *positional, *named])
    if isinstance(node, cst.MatchMapping):
        keys = ((m.eval(one.key), one.pattern) for one in node.elements)
        wanted = {str(key.value): pattern for key, pattern in keys if isinstance(key, Const)}
        has_keys = _all_of([conditions.has(m, subject, key, "has key") for key in wanted])
        if has_keys.truth is False:
            return has_keys
        return _all_of([has_keys, *(part(key, pattern, "key") for key, pattern in wanted.items())])
    return Condition(None)


def _function(m: Machine, node: cst.FunctionDef) -> None:
    function = m.frame.uncalled[node] = Function(m.frame.piece, node, m.frame.scope)
    note_tool(m, node)
    bind(m, node.name.value, function)


def _class(m: Machine, node: cst.ClassDef) -> None:
    """The methods of a class inside a function are run like nested functions."""
    instance = Object("self", site=m.site(node.name))
    for member in node.body.body:
        if isinstance(member, cst.FunctionDef):
            m.frame.uncalled[member] = Function(m.frame.piece, member, m.frame.scope, instance)
    bind(m, node.name.value, Object(node.name.value))


def _declare(m: Machine, node: cst.Global | cst.Nonlocal) -> None:
    for name in (entry.name.value for entry in node.names):
        scope = m.frame.scope.outer
        while scope and scope.outer and (isinstance(node, cst.Global) or name not in scope.fields):
            scope = scope.outer
        if scope:
            m.frame.scope.elsewhere[name] = scope


def _delete(m: Machine, node: cst.Del) -> None:
    if isinstance(node.target, cst.Subscript) and isinstance(key := subscript_key(m, node.target), str):
        access.remove(m, m.eval(node.target.value), key, m.site(node))


STATEMENTS: dict[type, Callable[[Machine, Any], None]] = {
    cst.Expr: _expression,
    cst.Assign: run_assign,
    cst.AnnAssign: _annotated_assign,
    cst.AugAssign: run_augmented,
    cst.If: _if,
    cst.Assert: _assert,
    cst.For: _for,
    cst.While: _while,
    cst.Break: _break,
    cst.Continue: _continue,
    cst.Return: _return,
    cst.Raise: _raise,
    cst.With: _with,
    cst.Try: _try,
    cst.TryStar: _try,
    cst.Match: _match,
    cst.FunctionDef: _function,
    cst.ClassDef: _class,
    cst.Global: _declare,
    cst.Nonlocal: _declare,
    cst.Del: _delete,
    cst.Import: run_import,
    cst.ImportFrom: run_import_from,
    cst.LazyImport: run_import,
    cst.LazyImportFrom: run_import_from,
}
