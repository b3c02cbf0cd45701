"""Merges the values that different paths give."""

from collections.abc import Callable, Iterable
from itertools import compress, count
from operator import is_not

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
_MERGING = frozenset({Run, Count, Text, Const, Loose})


def join(values: Iterable[Value]) -> Value:
    distinct: dict[Value, None] = {}
    for value in values:
        if value.resolved is None and type(value) is not Either:
            distinct[value] = None
        else:
            for one in options(value):
                distinct[one] = None
    distinct.pop(NOTHING, None)
    found = [*distinct]
    if len(found) > 1 and not _MERGING.isdisjoint(map(type, found)):
        found = _merged(found)
    if len(found) < 2:
        return found[0] if found else NOTHING
    if len(found) > _MAX_OPTIONS:
        found = [*sorted(found, key=lambda value: isinstance(value, Const))[: _MAX_OPTIONS - 1], UNKNOWN]
    return Either(tuple(found))


def _merged(found: list[Value]) -> list[Value]:
    types = [*map(type, found)]
    if Run in types:
        return [_joined_runs([value for value in found if type(value) is Run])]
    if Count in types:
        others = [v for v in found if type(v) is not Count and not (isinstance(v, Const) and not v.value)]
        return [counts.either([value for value in found if type(value) is Count]), *others]
    if Text in types:
        strings = tuple(filter(is_string, found))
        return [strings[0] if len(strings) == 1 else text(strings, None), *(v for v in found if not is_string(v))]
    if types.count(Const) < 2 and types.count(Loose) < 2:
        return found
    distinct = {(type(v), repr(v.value)) if isinstance(v, Const) and type(v.value) is not str else v: v for v in found}
    return list(distinct.values())


def _joined_runs(runs: list[Run]) -> Run:
    head = runs[0].elements
    for run in runs[1:]:
        if run.elements[: len(head)] != head:
            head = head[: next(compress(count(), map(is_not, head, run.elements, strict=False)), len(run.elements))]
    tails = [run.elements[len(head) :] for run in runs]
    return Run((*head, Spread(Either(tuple(map(Run, tails))))) if any(tails) else head)


def each(value: Value, operation: Callable[[Value], Value]) -> Value:
    """Apply an operation to whichever value this is."""
    if value.resolved is None and type(value) is not Either:
        return operation(value)
    found = options(value)
    return operation(found[0]) if len(found) == 1 else join([operation(one) for one in found if one is not MISSING])


def present(value: Value, default: Value = NOTHING) -> Value:
    """The value on the paths that set it, and `default` on the others."""
    if value.resolved is None and type(value) is not Either:
        return default if value is MISSING else value
    found = options(value)
    return join([default if one is MISSING else one for one in found]) if MISSING in found else value


def count_in(value: Value) -> Count | None:
    for one in options(value):
        if type(one) is Count:
            return one
    return None
