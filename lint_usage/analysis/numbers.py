"""What `int`, `max`, `min` and `sum` do to counts."""

import re

from lint_usage.analysis import arithmetic, usage
from lint_usage.analysis.arguments import Arguments
from lint_usage.analysis.arithmetic import Operand
from lint_usage.analysis.changes import Changing, transformed
from lint_usage.analysis.counts import Count
from lint_usage.analysis.joins import count_in, each, join, present
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant
from lint_usage.analysis.sequences import (
    elements,
    exact_elements,
)
from lint_usage.analysis.values import (
    UNKNOWN,
    Const,
    Object,
    Text,
    Value,
    known,
)
from lint_usage.providers.dialects import Role

_DECIMAL = re.compile(r"\d{1,20}(?:\.\d+)?(?:e-\d+)?")


def numeric(m: Machine, args: Arguments) -> Value:
    def convert(value: Value) -> Value:
        if isinstance(value, Changing):
            return transformed(value, lambda sample: int(sample) if isinstance(sample, float) else sample)
        if isinstance(value, Text) and len(value.parts) == 1 and (count := count_in(value.parts[0])):
            return count.defaulted()
        if type(value) is Const and isinstance(value.value, str) and _DECIMAL.fullmatch(value.value):
            return Const(float(value.value), value.site)
        return value.defaulted() if isinstance(value, Count) else value

    first = known(args.at(0))
    if 0 in args.sites and (given := count_in(first)):
        usage.note_used(m, given, args.sites[0])
    return first if isinstance(first, Object) else each(first, convert)


def extreme(m: Machine, args: Arguments) -> Value:
    values = elements(m, args.at(0)) if len(args.positional) == 1 else args.positional
    variable = [value for value in values if not isinstance(known(value), Const)]
    if len(args.positional) < 2 and not any(map(count_in, values)):
        return UNKNOWN
    return numeric(m, Arguments(args.site, [join(variable)])) if variable else UNKNOWN


def least(m: Machine, args: Arguments) -> Value:
    """In `min(cached, prompt)` the whole is only a bound on its part."""
    parts = [value for value in args.positional if not _is_whole(value) and not isinstance(constant(m, value), Const)]
    is_clamp = parts and any(map(_is_whole, args.positional))
    return numeric(m, Arguments(args.site, [join(parts)])) if is_clamp else extreme(m, args)


def _is_whole(value: Value) -> bool:
    count = count_in(value)
    return count is not None and any(reading.role in (Role.INPUT, Role.TOTAL) for reading in count.readings())


def summed(m: Machine, args: Arguments) -> Value:
    terms = [*elements(m, constant(m, args.at(0))), *args.positional[1:]]
    if not any(map(count_in, terms)):
        return UNKNOWN
    if exact_elements(constant(m, args.at(0))) is None:
        terms = [each(term, lambda one: one.optional() if isinstance(one, Count) else one) for term in terms]
    return arithmetic.add(m, [Operand(present(term), args.site) for term in terms], args.site)
