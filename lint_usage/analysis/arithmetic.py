"""`+`, `-`, `*` and their kin, on counts, text, lists and clocks."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from lint_usage.analysis import access, classes, counts, usage
from lint_usage.analysis.changes import Cause, Changing, text, transformed
from lint_usage.analysis.counts import Count, Rate
from lint_usage.analysis.facts import Comparison, Sum
from lint_usage.analysis.joins import count_in, join, present
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant
from lint_usage.analysis.sequences import elements, listed, walked
from lint_usage.analysis.values import (
    MISSING,
    NOTHING,
    RESULT,
    UNKNOWN,
    Const,
    Function,
    Items,
    Loose,
    Mutable,
    Object,
    Record,
    Spread,
    Text,
    Value,
    is_blank,
    is_string,
    known,
    label,
    options,
)
from lint_usage.providers.sinks import CONTEXT_WINDOW, OTHER_CHARGE
from lint_usage.source.outline import Piece, remembered
from lint_usage.source.parsing import Site

_NUMERIC: dict[str, Callable[[Any, Any], Any]] = {
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
}
_LONGEST_KEY = 200


class Operand(NamedTuple):
    value: Value
    site: Site
    sign: int = 1
    #: The running total that the sum is assigned back to. If it is unknown, it counts as zero.
    accumulates: bool = False


class Difference(Object):
    """One unknown number less another, such as a discount on a rate."""


def number(value: Value) -> float | None:
    value = known(value)
    return value.value if isinstance(value, Const) and isinstance(value.value, (int, float)) else None


def _first(operands: list[Operand], kind: type | tuple[type, ...]) -> Any:
    return next((one for operand in operands for one in options(operand.value) if isinstance(one, kind)), None)


def add(m: Machine, operands: list[Operand], site: Site, target: str = "") -> Value:
    """A chain of `+` and `-`."""
    values = [known(operand.value) for operand in operands]
    if _first(operands, Count):
        return _add_counts(m, operands, site, target)
    if all(isinstance(value, Const) for value in values):
        return _add_constants(operands, site)
    if any(is_string(one) for value in values for one in options(value)):
        return text(tuple(values), site)
    sequence = _first(operands, Items)
    if (sequence and sequence.is_set) or any(map(_is_key_view, values)):
        return Items((*elements(m, values[0]), Spread(UNKNOWN)), site, is_set=True)
    if sequence:
        return listed(m, Items(tuple(one for operand in operands for one in walked(operand.value, site)), site))
    if changing := _first(operands, Changing):
        return text(tuple(values), site) if _is_textual(changing) else changing
    if m.streamed and _first(operands, (Record, Object)) and (merged := _add_fieldwise(m, operands, site)):
        return merged
    return (m.counting and _add_instances(m, operands)) or _add_lazily(m, operands, site)


def _add_instances(m: Machine, operands: list[Operand]) -> Value | None:
    """Two instances of a class of the project, of which the second holds counts."""
    left, right = known(operands[0].value), known(operands[-1].value)
    if len(operands) != 2 or operands[1].sign < 0 or not isinstance(right, Object) or not right.cls:
        return None
    adder = classes.method(m, right.cls.piece, "__add__") if any(map(count_in, right.fields.values())) else None
    if not adder:
        return None
    # A running total counts as zero, unless it is seen to hold counts.
    is_empty = operands[0].accumulates and not any(map(count_in, left.inside()))
    return right if is_empty else m.syntax.invoke(m, Function(adder, receiver=left), [right])


def _is_key_view(value: Value) -> bool:
    """An operator on `mapping.keys()` gives a set."""
    return isinstance(value, Object) and value.name == RESULT and label(value.parent or UNKNOWN) == "keys"


def _is_textual(changing: Changing) -> bool:
    return changing.cause is not Cause.CLOCK or isinstance(changing.samples[0], str)


def _add_constants(operands: list[Operand], site: Site) -> Value:
    values = [value for operand in operands if isinstance(value := known(operand.value), Const)]
    if all(isinstance(value.value, str) for value in values):
        short = sum(len(value.value) for value in values) <= _LONGEST_KEY and not any(map(_is_loose, values))
        return Const("".join(value.value for value in values), site) if short else text(tuple(values), site)
    if any(number(value) is None for value in values):
        return UNKNOWN
    total = sum(value.value * operand.sign for value, operand in zip(values, operands, strict=True))
    loose = next((value for value in values if isinstance(value, Loose)), None)
    return Loose(total, loose.loop, loose.site) if loose else Const(total)


def _is_loose(value: Value) -> bool:
    return isinstance(value, Loose)


def _add_lazily(m: Machine, operands: list[Operand], site: Site) -> Value:
    values = tuple(known(operand.value) for operand in operands)
    usage.escape(m, site, "kept", *values)

    def work() -> Value:
        forced = [operand._replace(value=m.force(operand.value)) for operand in operands]
        if _first(forced, (Count, Text, Items, Changing)) or any(is_string(operand.value) for operand in forced):
            return add(m, forced, site)
        counter: Loose | None = _first(forced, Loose)
        if counter and counter.loop and type(counter.value) is int:
            return counter  # What is left of a limit changes as the counter does.
        # Unknown parts may well be text, and their names can still show a request or a user.
        return text(values, site) if all(operand.sign > 0 for operand in operands) else UNKNOWN

    result = m.lazy("+", work, site=site)
    if any(operand.sign < 0 for operand in operands):
        result.__class__ = Difference
    result.arguments = values
    return result


def _add_fieldwise(m: Machine, operands: list[Operand], site: Site) -> Value | None:
    """`Counter + Counter`, or a usage class with `__add__`: each count is added to its namesake."""
    parts = [[one for one in options(operand.value) if isinstance(one, Mutable)] for operand in operands]
    keys = [key for part in parts for one in part for key, value in one.entries() if count_in(value)]
    if not keys:
        return None
    total = Record(site)
    for key in dict.fromkeys(keys):
        found = [present(join(one.fields.get(key, MISSING) for one in part)) for part in parts]
        terms = [operand._replace(value=value) for operand, value in zip(operands, found, strict=True)]
        total.fields[key] = add(m, [term for term in terms if term.value is not NOTHING], site)
    return total


def _operand_count(m: Machine, operand: Operand) -> Count | None:
    if count := count_in(operand.value):
        usage.note_used(m, count, operand.site)
    return count


def _is_zero(operand: Operand) -> bool:
    return operand.accumulates or all(is_blank(one) or number(one) is not None for one in options(operand.value))


def _add_counts(m: Machine, operands: list[Operand], site: Site, target: str) -> Value:
    found: list[Count] = []
    others: list[Operand] = []
    for operand in operands:
        if not operand.accumulates and not count_in(operand.value):
            operand = operand._replace(value=m.force_for_counts(operand.value))
        if count := _operand_count(m, operand):
            found.append(count if operand.sign > 0 else count.negated())
        elif not _is_zero(operand):
            others.append(operand)
    total = counts.add(found)
    if any(formula.priced for formula in total.formulas):
        others = [one for one in others if not _is_another_charge(m, one, found)]
    if window := next((one for one in operands if not count_in(one.value) and is_window(one.value, one.site)), None):
        # What is left of the context window.
        m.emit(Comparison(total.negated() if window is operands[0] else total, window.value, site, m.claims, True))
    is_remainder = all(operand.sign < 0 for operand in operands if count_in(operand.value))
    is_remainder &= all(operand.sign > 0 for operand in others)
    is_reduced = all(operand.sign < 0 for operand in others)
    return _record_sum(m, Sum(site, total, found, m.frame, m.claims, bool(others), target, is_remainder, is_reduced))


def _is_another_charge(m: Machine, term: Operand, costs: list[Count]) -> bool:
    """What a caller adds to a finished cost stands for the cache only if it says so."""
    sums = [made for cost in costs for made in cost.sums]
    is_finished = bool(sums) and all(made.frame is not m.frame and len(made.operands) > 1 for made in sums)
    return "cach" not in term.site.code.lower() if is_finished else bool(OTHER_CHARGE.match(term.site.code))


def _record_sum(m: Machine, fact: Sum) -> Value:
    for operand in fact.operands:
        for earlier in operand.sums:
            earlier.later.append(fact)
    fact.count.sums = (fact,)
    m.emit(fact)
    return UNKNOWN if fact.unknown else fact.count


@remembered
def _mentions_window(piece: Piece) -> bool:
    """A node's code is costly to get, and most pieces have no such word at all."""
    return bool(CONTEXT_WINDOW.search(piece.text))


def is_window(value: Value, site: Site | None = None) -> bool:
    """Whether a value is, or is a share of, the context window. A constant has its name only in the code at `site`."""
    if site and _mentions_window(site.piece) and CONTEXT_WINDOW.search(site.code):
        return True
    value = known(value)
    if isinstance(value, Object):
        return bool(CONTEXT_WINDOW.search(label(value))) or (value.name == "*" and any(map(is_window, value.arguments)))
    return False


def multiply(m: Machine, symbol: str, left: Operand, right: Operand, site: Site) -> Value:
    """`*`, `/`, `//` and `%`."""
    fills = isinstance(known(right.value), (Record, Items))
    if symbol == "%" and (fills or any(map(is_string, options(constant(m, left.value))))):
        return text((left.value, right.value), site)
    if count_in(left.value) or count_in(right.value):
        return _multiply_count(m, symbol, left, right, site)
    first, second = constant(m, left.value), constant(m, right.value)
    factor = number(second)
    if isinstance(first, Const) and not first.value and not is_string(first) and not getattr(first, "loop", None):
        return type(first)(0)  # A count that is left at its default adds nothing.
    if isinstance(first, Changing):
        return transformed(first, lambda sample: _NUMERIC[symbol](sample, factor)) if factor else first
    if is_string(first) or isinstance(first, Items):
        return Items((Spread(first),), site) if isinstance(first, Items) else text((first,), site)
    if factor and (base := number(first)) is not None and not isinstance(first, Loose) and abs(base) < 1e30:
        return Const(_NUMERIC[symbol](base, factor))
    result = m.lazy("*", lambda: _multiply_forced(m, symbol, left, right, site), site=site)
    result.arguments = (left.value, right.value)
    return result


def _multiply_forced(m: Machine, symbol: str, left: Operand, right: Operand, site: Site) -> Value:
    forced = m.force(left.value)
    return (
        multiply(m, symbol, left._replace(value=forced), right, site)
        if isinstance(forced, (Changing, Text))
        else UNKNOWN
    )


def _multiply_count(m: Machine, symbol: str, left: Operand, right: Operand, site: Site) -> Value:
    first, second = _operand_count(m, left), _operand_count(m, right)
    count, other = first or second, right.value if first else left.value
    assert count
    given = constant(m, other)
    # A rate of 0 that other code may replace is only a placeholder.
    factor = None if isinstance(given, Loose) and not given.value else number(given)
    of_window = symbol != "*" and not second and is_window(other, right.site)
    if of_window or (first and second) or (symbol != "*" and not (first and factor)):
        if first:
            m.emit(Comparison(first, other, site, m.claims, of_window))
        unit = symbol == "/" and first and not second and any(w in label(other).lower() for w in ("mil", "per", "unit"))
        return count.times(Rate(1e-6)) if unit else UNKNOWN
    rate = (
        Rate(1.0, (Object("") if other is UNKNOWN else other,))
        if factor is None
        else Rate(factor if symbol == "*" else 1 / factor)
    )
    return _record_sum(m, Sum(site, count.times(rate), [count], m.frame, m.claims))


def union(m: Machine, left: Value, right: Value, site: Site, merges: bool) -> Value:
    """`|`, `&` and `^`, on sets and dicts."""
    left, right = constant(m, left), constant(m, right)
    both = (*options(left), *options(right))
    if any((isinstance(one, Items) and one.is_set) or _is_key_view(one) for one in both):
        return Items((*elements(m, left), *elements(m, right), Spread(UNKNOWN)), site, is_set=True)
    if isinstance(left, Changing) and left.cause is Cause.RANDOM:
        return left
    if merges and isinstance(left, Object) and any("PromptTemplate" in step for step in left.steps()):
        return left  # A LangChain chain takes what its template does.
    if not merges or not any(
        isinstance(one, Record) or (isinstance(one, Object) and usage.is_usage(one)) for one in both
    ):
        return UNKNOWN
    merged = Record(site)
    access.merge(m, merged, left, site)
    access.merge(m, merged, right, site)
    return merged
