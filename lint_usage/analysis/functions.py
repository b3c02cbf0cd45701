"""Runs a function of the project, with the arguments of a call or with unknown ones."""

import re
from collections.abc import Iterator

import libcst as cst

from lint_usage.analysis import usage
from lint_usage.analysis.annotations import annotated
from lint_usage.analysis.arguments import Arguments, keyword, keyword_record
from lint_usage.analysis.changes import is_changing
from lint_usage.analysis.frames import Exits, Frame, Scope
from lint_usage.analysis.handlers import run_handler
from lint_usage.analysis.joins import join, present
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.prompt_names import names_system_prompt
from lint_usage.analysis.sequences import any_element
from lint_usage.analysis.values import (
    MISSING,
    NONE,
    NOTHING,
    RESULT,
    UNKNOWN,
    Class,
    Function,
    Items,
    Object,
    Spread,
    Value,
    known,
    options,
)
from lint_usage.providers import caching
from lint_usage.providers.changing import clock_type
from lint_usage.source.parsing import Site, tree_of

Definition = cst.FunctionDef | cst.Lambda

_RUNS_ONCE = re.compile(r"^(lru_cache|cache|cached_property)$")


def node_of(function: Function) -> Definition:
    node = function.node or tree_of(function.piece).statements[0]
    assert isinstance(node, Definition)
    return node


def last_name(node: cst.BaseExpression) -> str:
    """`tool` for `mcp.tool(...)`."""
    node = node.func if isinstance(node, cst.Call) else node
    return node.attr.value if isinstance(node, cst.Attribute) else node.value if isinstance(node, cst.Name) else ""


def _decorators(node: Definition) -> list[str]:
    return [last_name(one.decorator) for one in node.decorators] if isinstance(node, cst.FunctionDef) else []


def _named(node: Definition) -> tuple[cst.Param, ...]:
    return (*node.params.posonly_params, *node.params.params, *node.params.kwonly_params)


def _frame(m: Machine, function: Function) -> Frame:
    node = node_of(function)
    name = node.name.value if isinstance(node, cst.FunctionDef) else ""
    once = name.endswith("init__") or any(map(_RUNS_ONCE.match, _decorators(node)))
    scope = Scope(function.closure or m.module_scope(function.piece))
    once |= m.frame.once and m.frame.piece is not function.piece
    return Frame(function.piece, scope, name, m.frame, m.frame.depth + 1, function.receiver, once=once)


def _receiver(function: Function) -> list[Value]:
    """What Python passes as the first argument."""
    decorators, receiver = _decorators(node_of(function)), function.receiver
    if receiver is None or "staticmethod" in decorators:
        return []
    if "classmethod" in decorators:
        return [receiver.cls or UNKNOWN if isinstance(receiver, Object) else receiver]
    return [] if isinstance(receiver, Class) else [receiver]


def _unknown(m: Machine, function: Function, parameter: cst.Param) -> Object:
    value = Object(parameter.name.value, site=Site(function.piece, parameter.name))
    value.parameter_of, value.shared = function.piece, True
    return annotated(m, value, parameter.annotation.annotation) if parameter.annotation else value


def _changing_default(m: Machine, node: cst.BaseExpression | None) -> Value | None:
    """A default that changes, or that is a clock which only tests replace."""
    if isinstance(node, cst.Attribute) and clock_type([last_name(node.value), node.attr.value]):
        return m.eval(node)
    if m.prompting and node and (name := last_name(node)).isupper() and caching.LONG_TEXT.search(name):
        return value if is_changing(value := m.force(m.eval(node))) else None
    return value if isinstance(node, (cst.FormattedString, cst.Call)) and is_changing(value := m.eval(node)) else None


def _bind(m: Machine, function: Function, args: Arguments | None) -> Iterator[tuple[str, Value]]:
    """Each parameter's value. With `args` None the caller is out of sight."""
    node = node_of(function)
    positional = [*_receiver(function), *(args.positional if args else ())]
    by_position = len(node.params.posonly_params) + len(node.params.params)
    for index, parameter in enumerate(_named(node)):
        name = parameter.name.value
        value = positional[index] if index < min(by_position, len(positional)) else MISSING
        if value is MISSING and args:
            value = keyword(m, args, name)
            if MISSING in options(value) and parameter.default and not args.open:
                value = present(value, m.eval(parameter.default))
        value = known(present(value))
        if value is NOTHING or value is UNKNOWN:
            value = _unknown(m, function, parameter)
            value = value if args else _changing_default(m, parameter.default) or value
        elif parameter.annotation:
            for one in options(value):
                if isinstance(one, Object) and _is_bare(one):
                    annotated(m, one, parameter.annotation.annotation)
        yield name, value
    if isinstance(star := node.params.star_arg, cst.Param):
        unseen = () if args and not args.open else (Spread(_unknown(m, function, star)),)
        yield star.name.value, Items((*positional[by_position:], *unseen), None)
    if rest := node.params.star_kwarg:
        taken = frozenset(parameter.name.value for parameter in _named(node))
        yield rest.name.value, keyword_record(m, args, taken) if args else _unknown(m, function, rest)


def bound(m: Machine, function: Function, args: Arguments | None) -> dict[str, Value]:
    # Defaults and annotations belong to the callee's module.
    caller = m.frame
    m.frame = Frame(function.piece, function.closure or m.module_scope(function.piece), depth=caller.depth, once=True)
    try:
        return dict(_bind(m, function, args))
    finally:
        m.frame = caller


def run(m: Machine, function: Function, parameters: dict[str, Value], args: Arguments | None = None) -> Value:
    node, frame = node_of(function), _frame(m, function)
    frame.given = args.placed() if args and m.counting and not m.muted else ()
    frame.scope.fields.update(parameters)
    if m.handling:
        m.handling.stream.handlers.add(function.piece)
    saved = m.frame, m.claims, m.calls, m.catching
    m.frame, m.calls = frame, None
    try:
        if isinstance(node, cst.Lambda):
            return m.eval(node.body)
        return _run_body(m, node, frame)
    finally:
        m.frame, m.claims, m.calls, m.catching = saved
        m.alive = True


def _run_body(m: Machine, node: cst.FunctionDef, frame: Frame) -> Value:
    frame.exits = Exits(m.mark())
    m.run(node.body.body)
    falls_off = m.alive
    m.gather(frame.exits)
    m.alive = True
    if not m.muted:
        for nested in list(frame.uncalled.values()):
            run_unbidden(m, nested)
    if frame.yields:
        is_entered = any(name.endswith("contextmanager") for name in _decorators(node))
        return any_element(m, frame.yields) if is_entered else frame.yields
    if not frame.returns:
        return UNKNOWN
    result = join((*frame.returns, NONE) if falls_off else frame.returns)
    if not m.muted and (names_system_prompt(frame.name) or caching.SYSTEM_DECORATORS.intersection(_decorators(node))):
        m.candidates.append(("system", result, m.site(node.name)))
    if node.returns and isinstance(result, Object) and result.name == RESULT and _is_bare(result):
        annotated(m, result, node.returns.annotation)
    return UNKNOWN if result is NOTHING else result


def _is_bare(value: Object) -> bool:
    return not (value.annotation or value.cls or value.built)


def run_unbidden(m: Machine, function: Function) -> Value:
    """Run a function whose caller is out of sight, as a stream handler if it turns out to be one."""
    node = node_of(function)
    if function.node is None and isinstance(node, cst.FunctionDef):
        note_tool(m, node)
    result = run_handler(m, bound(m, function, None), lambda parameters: run(m, function, parameters))
    name = node.name if isinstance(node, cst.FunctionDef) else node
    usage.escape(m, Site(function.piece, name), "returned", result)
    if not m.muted:
        m.candidates.append(("returned", result, Site(function.piece, name)))
    return result


def note_tool(m: Machine, node: cst.FunctionDef) -> None:
    """A tool's decorator and signature become its definition."""
    if m.muted or caching.TOOL_DECORATORS.isdisjoint(_decorators(node)):
        return
    shown: list[cst.BaseExpression] = [one.decorator for one in node.decorators]
    for parameter in _named(node):
        shown += [parameter.default] if parameter.default else []
        if parameter.annotation and isinstance(subscript := parameter.annotation.annotation, cst.Subscript):
            shown += [element.slice.value for element in subscript.slice[1:] if isinstance(element.slice, cst.Index)]
    for part in shown:
        m.candidates += (("tools", m.eval(expression), m.site(node.name)) for expression in _sent(part))


def _sent(part: cst.BaseExpression) -> list[cst.BaseExpression]:
    """Of a decorator or a `Field`, only some arguments go to the model: not `default_factory` or `tags`, say."""
    if not isinstance(part, cst.Call) or last_name(part) not in caching.TOOL_DECORATORS | caching.FIELD_TYPES:
        return [part]
    return [
        arg.value for arg in part.args if not arg.keyword or arg.keyword.value in ("description", "default", "name")
    ]


def invoke(m: Machine, function: Function, positional: list[Value] | None) -> Value:
    """Run a function for its value or its effects, unless it is running already."""
    if is_running(m, function) or (m.muted and m.is_spent):
        return UNKNOWN
    args = None if positional is None else Arguments(Site(function.piece, node_of(function)), positional)
    return run(m, function, bound(m, function, args))


def is_running(m: Machine, function: Function) -> bool:
    if m.frame.depth > MAX_DEPTH:
        return True
    name = function.node.name.value if isinstance(function.node, cst.FunctionDef) else function.piece.name
    is_lambda = isinstance(function.node, cst.Lambda)
    return not is_lambda and any(frame.piece is function.piece and frame.name == name for frame in m.frame.chain())


MAX_DEPTH = 8
