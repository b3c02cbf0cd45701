"""Lists, tuples, sets and dicts that are written out, or made by a comprehension."""

from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from lint_usage.analysis import access, conditions
from lint_usage.analysis.assignments import assign, key_of
from lint_usage.analysis.frames import Scope
from lint_usage.analysis.joins import count_in
from lint_usage.analysis.loops import run_loop
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant
from lint_usage.analysis.sequences import extend, listed, walked
from lint_usage.analysis.values import ANY_KEY, UNKNOWN, Items, Record, Spread, Value

#: Beyond this many elements of a display, plain literals are data and are passed over.
_MAX_ELEMENTS = 500
_DATA = (cst.SimpleString, cst.BaseNumber, cst.List, cst.Tuple, cst.Dict)


def _worth_reading[Element: cst.BaseElement | cst.BaseDictElement](elements: Sequence[Element]) -> Sequence[Element]:
    if len(elements) <= _MAX_ELEMENTS:
        return elements
    return [*elements[:_MAX_ELEMENTS], *(e for e in elements[_MAX_ELEMENTS:] if not isinstance(e.value, _DATA))]


def _unpacked(m: Machine, node: cst.BaseExpression) -> tuple[Value, ...]:
    return walked(m.eval(node.value), m.site(node)) if type(node) is cst.StarredElement else (m.eval(node),)


def _sequence(m: Machine, node: cst.List | cst.Tuple | cst.Set) -> Value:
    found: list[Value] = []
    for element in _worth_reading(node.elements):
        found += _unpacked(m, element if type(element) is cst.StarredElement else element.value)
    found += [Spread(UNKNOWN)] * (len(node.elements) > _MAX_ELEMENTS)
    if m.counting and len(found) == 2 and count_in(found[1]) and isinstance(key := key_of(m, found[0]), str):
        # A pair of a key and its value, as telemetry code yields them.
        access.note_entry(m, Record(), key, found[1], m.site(node.elements[-1].value))
    return listed(m, Items(tuple(found), m.site(node), isinstance(node, cst.Set)))


def _put(m: Machine, record: Record, key: cst.BaseExpression, value: cst.BaseExpression) -> None:
    name = key_of(m, m.eval(key))
    access.store(m, record, name if isinstance(name, str) else ANY_KEY, m.eval(value), m.site(value))


def _put_all(m: Machine, record: Record, mapping: cst.BaseExpression) -> None:
    access.merge(m, record, constant(m, m.eval(mapping)), m.site(mapping), record.site)


def _dict(m: Machine, node: cst.Dict) -> Value:
    record = Record(m.site(node))
    for element in _worth_reading(node.elements):
        if isinstance(element, cst.DictElement):
            _put(m, record, element.key, element.value)
        else:
            _put_all(m, record, element.value)
    record.rest += (UNKNOWN,) * (len(node.elements) > _MAX_ELEMENTS)
    return record


def _comprehend(m: Machine, clause: cst.CompFor, produce: Callable[[], None]) -> None:
    outer = m.frame.scope
    m.frame.scope = Scope(outer)
    try:
        _run_clause(m, clause, produce)
    finally:
        m.frame.scope = outer


def _run_clause(m: Machine, clause: cst.CompFor, produce: Callable[[], None]) -> None:
    site = m.site(clause.iter)

    def filtered(tests: list[cst.CompIf]) -> None:
        if tests:
            conditions.branch(m, conditions.test(m, tests[0].test), lambda: filtered(tests[1:]), None)
        elif clause.inner_for_in:
            _run_clause(m, clause.inner_for_in, produce)
        else:
            produce()

    def turn(item: Value) -> None:
        assign(m, clause.target, item, site)
        filtered(list(clause.ifs))

    run_loop(m, m.eval(clause.iter), site, turn)


def _list_comprehension(m: Machine, node: cst.ListComp | cst.SetComp | cst.GeneratorExp) -> Value:
    items = Items((), m.site(node), isinstance(node, cst.SetComp))
    _comprehend(m, node.for_in, lambda: extend(m, items, _unpacked(m, node.elt)))
    return listed(m, items)


def _dict_comprehension(m: Machine, node: cst.DictComp | cst.StarredDictComp) -> Value:
    record = Record(m.site(node))

    def put() -> None:
        if isinstance(node, cst.DictComp):
            _put(m, record, node.key, node.value)
        else:
            access.note_order(m, record)
            _put_all(m, record, node.value)

    _comprehend(m, node.for_in, put)
    return record


DISPLAYS: dict[type, Callable[[Machine, Any], Value]] = {
    cst.List: _sequence,
    cst.Tuple: _sequence,
    cst.Set: _sequence,
    cst.Dict: _dict,
    cst.ListComp: _list_comprehension,
    cst.SetComp: _list_comprehension,
    cst.GeneratorExp: _list_comprehension,
    cst.DictComp: _dict_comprehension,
    cst.StarredDictComp: _dict_comprehension,
}
