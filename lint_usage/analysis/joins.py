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
    Run,
    Spread,
    Text,
    Value,
    is_string,
    options,
)

_MAX_OPTIONS = 8


def join(values: Iterable[Value]) -> Value:
    found = list(dict.fromkeys(option for value in values for option in options(value) if option is not NOTHING))
    if len(found) > 1:
        found = _merged(found)
    if len(found) > _MAX_OPTIONS:
        found = [*sorted(found, key=lambda value: isinstance(value, Const))[: _MAX_OPTIONS - 1], UNKNOWN]
    return Either(tuple(found)) if len(found) > 1 else found[0] if found else NOTHING


def _merged(found: list[Value]) -> list[Value]:
    if runs := [value for value in found if isinstance(value, Run)]:
        return [_joined_runs(runs)]
    if numbers := [value for value in found if isinstance(value, Count)]:
        others = [v for v in found if not isinstance(v, Count) and not (isinstance(v, Const) and not v.value)]
        return [counts.either(numbers), *others]
    if any(isinstance(value, Text) for value in found):
        strings = tuple(filter(is_string, found))
        return [strings[0] if len(strings) == 1 else text(strings, None), *(v for v in found if not is_string(v))]
    distinct = {(type(v), repr(v.value)) if isinstance(v, Const) and not is_string(v) else v: v for v in found}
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
    return join(default if one is MISSING else one for one in found) if MISSING in found else value


def count_in(value: Value) -> Count | None:
    return next((one for one in options(value) if isinstance(one, Count)), None)
