"""What each expression evaluates to."""

from collections.abc import Callable
from typing import Any

import libcst as cst

from lint_usage.analysis import access, arithmetic, conditions, usage
from lint_usage.analysis.arithmetic import Operand
from lint_usage.analysis.assignments import SYMBOLS, assign, index_of, key_of, summands
from lint_usage.analysis.calls import call
from lint_usage.analysis.changes import Changing, method_result, text, transformed
from lint_usage.analysis.counts import Count, note_tested
from lint_usage.analysis.dispatch import dispatched
from lint_usage.analysis.displays import DISPLAYS
from lint_usage.analysis.joins import join, present
from lint_usage.analysis.library import eventually
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant, lookup
from lint_usage.analysis.sequences import extend, walked
from lint_usage.analysis.values import (
    NONE,
    NOTHING,
    UNKNOWN,
    Condition,
    Const,
    Function,
    Items,
    Loose,
    Object,
    Record,
    Spread,
    Value,
    is_blank,
    is_string,
    options,
)

_KEYWORD_CONSTANTS = {"None": NONE, "True": Const(True), "False": Const(False)}
_LONGEST_KEY = 200


def _name(m: Machine, node: cst.Name) -> Value:
    value = m.frame.scope.fields.get(node.value)
    if value is not None and value.resolved is None and not m.watched:
        return value
    return _KEYWORD_CONSTANTS.get(node.value) or lookup(m, node.value)


def _number(m: Machine, node: cst.Integer | cst.Float) -> Value:
    if len(node.value) > 30:
        return UNKNOWN
    return Const(int(node.value, 0) if isinstance(node, cst.Integer) else float(node.value), m.site(node))


def _string(m: Machine, node: cst.SimpleString) -> Value:
    # Escapes are left as written: they matter neither in a key nor to a prompt's rough length.
    code = node.value
    is_plain = code[0] == code[-1] and code[1] != code[0]
    return Const(code[1:-1] if is_plain else node.raw_value, m.site(node))


def _joined_string(m: Machine, node: cst.BaseExpression) -> Value:
    """An f-string, or strings that stand side by side."""
    parts: list[Value] = []
    rest: cst.BaseExpression | None = node
    while rest:
        piece, rest = (rest.left, rest.right) if isinstance(rest, cst.ConcatenatedString) else (rest, None)
        if isinstance(piece, cst.SimpleString):
            parts.append(_string(m, piece))
        else:
            parts += (_string_part(m, part) for part in getattr(piece, "parts", ()))
    literal = [part.value for part in parts if type(part) is Const and isinstance(part.value, str)]
    if len(literal) == len(parts) and sum(map(len, literal)) <= _LONGEST_KEY:
        return Const("".join(literal), m.site(node))
    return text(tuple(parts), m.site(node))


def _string_part(m: Machine, part: cst.CSTNode) -> Value:
    if isinstance(part, (cst.FormattedStringText, cst.TemplatedStringText)):
        return Const(part.value, m.site(part))
    assert isinstance(part, (cst.FormattedStringExpression, cst.TemplatedStringExpression))
    value = m.eval(part.expression)
    if part.format_spec:
        pieces = [constant(m, _string_part(m, piece)) for piece in part.format_spec]
        spec = Const("".join(str(p.value) for p in pieces if isinstance(p, Const)))
        given: Value = spec if all(isinstance(piece, Const) for piece in pieces) else UNKNOWN
        value = eventually(
            m, value, lambda v: method_result(v, "__format__", [given], {}) if isinstance(v, Changing) else v
        )
    # The site of the field itself marks where a changing value enters a long prompt.
    return value if type(value) is Const else text((value,), m.site(part))


def _attribute(m: Machine, node: cst.Attribute) -> Value:
    return present(access.member(m, m.eval(node.value), node.attr.value, m.site(node)), UNKNOWN)


def _subscript(m: Machine, node: cst.Subscript) -> Value:
    owner, site = m.eval(node.value), m.site(node)
    if isinstance(cut := node.slice[0].slice, cst.Slice):
        bounds = [constant(m, m.eval(bound)) if bound else NONE for bound in (cut.lower, cut.upper)]
        return eventually(m, owner, lambda value: _sliced(m, value, bounds, node), is_sequence=_limits(bounds, cut))
    key = key_of(m, index := index_of(m, node))
    if not isinstance(key, str):
        if handler := dispatched(m, owner, index):
            return present(handler, UNKNOWN)
        return access.item(m, constant(m, owner), key, site)
    found = present(access.member(m, owner, key, site, "key"))
    return Object(key, site=site) if found is NOTHING else found


def _limits(bounds: list[Value], cut: cst.Slice) -> bool:
    """Whether a slice has a limited length, like `[:n]` and `[-n:]` but unlike `[:-1]` and `[1:]`."""
    return isinstance(cut.lower, cst.UnaryOperation) or (
        bounds[1] is not NONE and not isinstance(cut.upper, cst.UnaryOperation)
    )


def _sliced(m: Machine, value: Value, bounds: list[Value], node: cst.Subscript) -> Value:
    if isinstance(value, Changing):
        ends = [bound.value for bound in bounds if isinstance(bound, Const)]
        return transformed(value, lambda sample: sample[slice(*ends)]) if len(ends) == 2 else UNKNOWN
    if not isinstance(value, Items):
        # A cut at a place that was searched for may leave out any part.
        return value if not is_string(value) or all(isinstance(bound, Const) for bound in bounds) else UNKNOWN
    cut = node.slice[0].slice
    assert isinstance(cut, cst.Slice)
    result = Items((*walked(value, m.site(node)), Spread(Items((), None))), m.site(node))
    result.bounded = _limits(bounds, cut)
    return result


def _binary(m: Machine, node: cst.BinaryOperation) -> Value:
    site = m.site(node)
    if isinstance(node.operator, (cst.Add, cst.Subtract)):
        return arithmetic.add(m, summands(m, node), site)
    left, right = Operand(m.eval(node.left), m.site(node.left)), Operand(m.eval(node.right), m.site(node.right))
    if symbol := SYMBOLS.get(type(node.operator)):
        return arithmetic.multiply(m, symbol, left, right, site)
    if isinstance(node.operator, cst.Power):
        base, exponent = arithmetic.number(left.value), arithmetic.number(right.value)
        return Const(10.0**exponent) if base == 10 and exponent is not None and abs(exponent) < 20 else UNKNOWN
    return arithmetic.union(m, left.value, right.value, site, isinstance(node.operator, cst.BitOr))


def _unary(m: Machine, node: cst.UnaryOperation) -> Value:
    if isinstance(node.operator, cst.Not):
        return conditions.test(m, node)
    value = m.eval(node.expression)
    if not isinstance(node.operator, cst.Minus):
        return UNKNOWN
    if type(value) is Const and isinstance(value.value, (int, float)):
        return Const(-value.value)
    return value.negated() if isinstance(value, Count) else UNKNOWN


def _boolean(m: Machine, node: cst.BooleanOperation) -> Value:
    is_or = isinstance(node.operator, cst.Or)
    left = m.eval(node.left)
    # `count or 0` guards that one use, so unlike `count and ...` it does not count as a test of the field.
    is_default = is_or and not isinstance(left, Condition)
    first = conditions.as_condition(left, is_test=not is_default)
    if first.truth is is_or:
        return left
    claims = m.claims
    m.claims += first.if_false if is_or else first.if_true
    right = m.eval(node.right)
    m.claims = claims
    if first.truth is not None:
        return right
    if is_default:
        for one in options(left):
            note_tested(one if isinstance(one, Object) else NONE)
        truthy = (one.defaulted() if isinstance(one, Count) else one for one in options(left) if not is_blank(one))
        return join((*truthy, right, *(Loose(None) for one in options(left) if isinstance(one, Loose))))
    if isinstance(right, Condition):
        both = [first, right]
        return conditions.any_of(both) if is_or else conditions.any_of([one.negated() for one in both]).negated()
    return join((right, Loose(None)))


def _conditional(m: Machine, node: cst.IfExp) -> Value:
    results: list[Value] = []
    claims, condition = m.claims, conditions.test(m, node.test)
    conditions.branch(
        m, condition, lambda: results.append(m.eval(node.body)), lambda: results.append(m.eval(node.orelse))
    )
    m.claims = claims
    result = join(results)
    if m.loops and len(results) == 2 and any(map(is_blank, results)):
        m.set_only_if[result] = condition.if_true if is_blank(results[1]) else condition.if_false
    return result


def _walrus(m: Machine, node: cst.NamedExpr) -> Value:
    value = m.eval(node.value)
    assign(m, node.target, value, m.site(node.value))
    return value


def _yield(m: Machine, node: cst.Yield) -> Value:
    site = m.site(node)
    if m.frame.yields is None:
        m.frame.yields = Items((), site)
        m.frame.yields.born = m.frame.scope.born
    value = m.eval(node.value.item if isinstance(node.value, cst.From) else node.value) if node.value else NONE
    extend(m, m.frame.yields, walked(value, site) if isinstance(node.value, cst.From) else (value,))
    usage.escape(m, site, "returned", value)
    for one in options(value):
        if isinstance(one, (Record, Object)):
            one.held_in = m.frame.yields, ""
    return UNKNOWN


def _lambda(m: Machine, node: cst.Lambda) -> Value:
    return Function(m.frame.piece, node, m.frame.scope)


EXPRESSIONS: dict[type, Callable[[Machine, Any], Value]] = {
    cst.Name: _name,
    cst.Integer: _number,
    cst.Float: _number,
    cst.SimpleString: _string,
    cst.ConcatenatedString: _joined_string,
    cst.FormattedString: _joined_string,
    cst.TemplatedString: _joined_string,
    cst.Attribute: _attribute,
    cst.Subscript: _subscript,
    cst.Call: call,
    cst.Await: lambda m, node: m.eval(node.expression),
    cst.BinaryOperation: _binary,
    cst.UnaryOperation: _unary,
    cst.BooleanOperation: _boolean,
    cst.Comparison: conditions.compare,
    cst.IfExp: _conditional,
    cst.NamedExpr: _walrus,
    **DISPLAYS,
    cst.Yield: _yield,
    cst.Lambda: _lambda,
}
