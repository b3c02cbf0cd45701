"""Merges the values that different paths give."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from lint_usage.analysis import counts
from lint_usage.analysis.changes import text
from lint_usage.analysis.counts import Count
from lint_usage.analysis.values import (
    MISSING,
    NOTHING,
    UNKNOWN,
    Const,
    Either,
    Loose,
    Run,
    Spread,
    Text,
    Value,
    is_string,
    options,
)

_MAX_OPTIONS = 8


def join(values: Iterable[Value]) -> Value:
    distinct: dict[Value, None] = {}
    for value in values:
        if value.resolved is None and type(value) is not Either:
            distinct[value] = None
        else:
            distinct.update(dict.fromkeys(options(value)))
    distinct.pop(NOTHING, None)
    found = _merged(list(distinct)) if len(distinct) > 1 else list(distinct)
    if len(found) > _MAX_OPTIONS:
        found = [*sorted(found, key=lambda value: isinstance(value, Const))[: _MAX_OPTIONS - 1], UNKNOWN]
    return Either(tuple(found)) if len(found) > 1 else found[0] if found else NOTHING


def _merged(found: list[Value]) -> list[Value]:
    types = set(map(type, found))
    if Run in types:
        return [_joined_runs([value for value in found if type(value) is Run])]
    if Count in types:
        others = [v for v in found if type(v) is not Count and not (isinstance(v, Const) and not v.value)]
        return [counts.either([value for value in found if type(value) is Count]), *others]
    if Text in types:
        strings = tuple(filter(is_string, found))
        return [strings[0] if len(strings) == 1 else text(strings, None), *(v for v in found if not is_string(v))]
    if Const not in types and Loose not in types:
        return found
    distinct = {(type(v), repr(v.value)) if isinstance(v, Const) and type(v.value) is not str else v: v for v in found}
    return list(distinct.values())


def _joined_runs(runs: list[Run]) -> Run:
    shared = 0
    for column in zip(*(run.elements for run in runs), strict=False):
        if any(element is not column[0] for element in column):
            break
        shared += 1
    tails = tuple(Run(run.elements[shared:]) for run in runs)
    rest = (Spread(Either(tails)),) if any(tail.elements for tail in tails) else ()
    return Run(runs[0].elements[:shared] + rest)


def each(value: Value, operation: Callable[[Value], Value]) -> Value:
    """Apply an operation to whichever value this is."""
    found = options(value)
    return operation(found[0]) if len(found) == 1 else join([operation(one) for one in found if one is not MISSING])


def present(value: Value, default: Value = NOTHING) -> Value:
    """The value on the paths that set it, and `default` on the others."""
    found = options(value)
    return join([default if one is MISSING else one for one in found]) if MISSING in found else value


def count_in(value: Value) -> Count | None:
    for one in options(value):
        if type(one) is Count:
            return one
    return None
