"""What the functions that build, walk or copy lists, sets and dicts give."""

from functools import partial

from lint_usage.analysis import access, usage
from lint_usage.analysis.arguments import Arguments, put_keywords
from lint_usage.analysis.assignments import key_of
from lint_usage.analysis.joins import each
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant
from lint_usage.analysis.sequences import (
    any_element,
    exact_elements,
    order_notes,
    walked,
)
from lint_usage.analysis.values import (
    ANY_KEY,
    NONE,
    RESULT,
    RUN,
    UNKNOWN,
    Function,
    Items,
    Mutable,
    Object,
    OrderOf,
    Record,
    Run,
    Spread,
    Value,
    known,
    label,
)
from lint_usage.providers.triggers import Topic


def as_list(m: Machine, args: Arguments) -> Value:
    return Items(walked(args.at(0), args.site) if args.positional else (), args.site)


def backwards(m: Machine, args: Arguments) -> Value:
    source = known(args.at(0))
    result = Items(walked(source, args.site)[::-1], args.site)
    result.bounded = isinstance(source, Mutable) and source.bounded
    return result


def as_set(m: Machine, args: Arguments) -> Value:
    exact = exact_elements(args.at(0)) if args.positional else ()
    return Items((Spread(args.at(0)),) if exact is None else exact, args.site, is_set=True)


def zipped(m: Machine, args: Arguments) -> Value:
    exact = [exact_elements(constant(m, value)) for value in args.positional]
    if exact and None not in exact:
        return Items(tuple(Items(row, args.site) for row in zip(*filter(None, exact), strict=False)), args.site)
    row = Items(tuple(any_element(m, value) for value in args.positional), args.site)
    return Items((*(OrderOf(value, args.site) for value in args.positional), Spread(Items((row,), None))), args.site)


def gathered(m: Machine, args: Arguments) -> Value:
    if not args.open:
        return Items(tuple(args.positional), args.site)
    order = (OrderOf(value, args.site) for value in args.open)
    return Items((*order, Spread(Items(tuple(args.positional), None))), args.site)


def chained(m: Machine, args: Arguments) -> Value:
    return Items(tuple(element for value in args.positional for element in walked(value, args.site)), args.site)


def mapped(m: Machine, args: Arguments) -> Value:
    function, item = constant(m, args.at(0)), any_element(m, args.at(1))
    result = m.lazy(RESULT, lambda: m.syntax.invoke(m, function, [item])) if isinstance(function, Function) else item
    return Items((OrderOf(args.at(1), args.site), Spread(Items((result,), None))), args.site)


def as_dict(m: Machine, args: Arguments) -> Value:
    first = constant(m, args.at(0, NONE))
    if isinstance(first, Object) and usage.is_usage(first):
        first.dumped |= first.by_attribute
    record = Record(args.site)
    pairs = exact_elements(first) if isinstance(first, Items) else None
    for pair in pairs or ():
        key = key_of(m, access.item(m, pair, 0, args.site))
        access.store(m, record, key if isinstance(key, str) else ANY_KEY, access.item(m, pair, 1, args.site), args.site)
    if pairs is None:
        access.merge(m, record, first, args.site)
        if notes := order_notes(first):
            record.fields[RUN] = Run(notes)
    put_keywords(m, args, record)
    return record


def with_default(m: Machine, args: Arguments) -> Value | None:
    if label(args.at(0)) != "set":
        return None
    record = Record(args.site)
    record.fields[ANY_KEY] = Items((Spread(UNKNOWN),), args.site, is_set=True)
    return record


def from_keys(m: Machine, args: Arguments) -> Value:
    keys = constant(m, args.at(0))
    exact = exact_elements(keys)
    if exact is None or (isinstance(keys, Items) and keys.is_set):
        return as_list(m, args)
    record = Record(args.site)
    record.fields.update((str(key_of(m, key) or ANY_KEY), args.at(1, NONE)) for key in exact)
    return record


def replaced(m: Machine, args: Arguments) -> Value | None:
    """`dataclasses.replace`, on an instance that was seen built."""
    original = known(args.at(0))
    if not isinstance(original, Object) or not original.built or original.pending:
        return None
    twin = Object(RESULT, original.parent, args.site)
    twin.cls, twin.built, twin.type_name, twin.rest = original.cls, True, original.type_name, original.rest
    twin.fields, twin.sites = dict(original.fields), dict(original.sites)
    put_keywords(m, args, twin)
    return twin


def copied(m: Machine, value: Value, deep: bool) -> Value:
    twins: dict[Value, Value] = {}

    def copy(one: Value) -> Value:
        if one not in twins:
            twins[one] = UNKNOWN  # A list may turn out to be spread in itself.
            twins[one] = twin_of(one)
        return twins[one]

    def twin_of(one: Value) -> Value:
        if isinstance(one, Items) and not one.pending:
            inner = (each(e, copy) if deep else e for e in one.elements)
            one.held_in = one.held_in or (one, "")
            return Items(tuple(inner), one.site, one.is_set)
        if isinstance(one, Run):
            return Run(tuple(each(e, copy) for e in one.elements))
        if isinstance(one, Spread):
            return Spread(each(one.inner, copy))
        if isinstance(one, Record):
            twin = Record(one.site)
            twin.fields = {key: each(inner, copy) if deep else inner for key, inner in one.fields.items()}
            twin.sites, twin.rest, twin.type_name = dict(one.sites), one.rest, one.type_name
            return twin
        if isinstance(one, Object) and not (usage.is_usage(one) or usage.event_of(one) or one.built):
            stand_in = m.lazy(one.name, partial(later, one), one.parent, one.site)
            stand_in.is_copy = deep
            return stand_in
        return one

    def later(original: Object) -> Value:
        # Only a marker needs the two kept apart. Otherwise the copy has the original's type and origin.
        if not (deep and m.screen.topics(m.frame.piece) & Topic.MARKERS):
            return original
        return UNKNOWN if (found := m.force(original)) is original else each(found, copy)

    return each(value, copy)
