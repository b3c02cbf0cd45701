"""The elements of lists, and the order that they come in."""

from collections.abc import Iterator
from functools import cache

from lint_usage.analysis.changes import Cause, Changing
from lint_usage.analysis.joins import join
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.values import (
    ANY_KEY,
    NOTHING,
    RUN,
    UNKNOWN,
    Const,
    Either,
    Items,
    Mutable,
    Object,
    OrderOf,
    Record,
    Run,
    Spread,
    Value,
    known,
    options,
)
from lint_usage.providers.changing import USER
from lint_usage.source.parsing import Site

_INEXACT = frozenset({Spread, OrderOf})
_is_user = cache(USER.match)


def unknown_item(m: Machine, sequence: Object, name: str = ANY_KEY) -> Object:
    """One item of a sequence that has not been worked out."""
    item = Object(name, sequence, sequence.site)

    def resolve() -> Value:
        found = m.force(sequence)
        if found is not sequence:
            return any_element(m, found)
        item.cls = sequence.item_cls
        return item

    item.resolve = resolve
    return item


def _walk(value: Value) -> Iterator[Value]:
    """The elements and order notes of a sequence. What is spread in, and not known, comes out as a `Spread`."""
    stack, seen = [Spread(value)], set()
    while stack:
        element = stack.pop()
        if type(element) is not Spread:
            yield element
        elif (inner := known(element.inner)) not in seen:
            seen.add(inner)
            if isinstance(inner, (Items, Run)):
                stack += reversed(inner.elements)  # type: ignore[arg-type]
            elif isinstance(inner, Either):
                stack += map(Spread, reversed(inner.options))
            else:
                yield Spread(inner)


def elements(m: Machine, value: Value) -> list[Value]:
    """Every value that walking a sequence, or the keys of a dict, may give."""
    found: list[Value] = []
    for element in _walk(value):
        if not isinstance(element, Spread):
            found += () if isinstance(element, OrderOf) else (element,)
        elif isinstance(element.inner, Object):
            found.append(unknown_item(m, element.inner))
        elif isinstance(element.inner, Record):
            found += (UNKNOWN if key == ANY_KEY else Const(key) for key, _ in element.inner.entries())
            found += (UNKNOWN for _ in element.inner.rest)
        elif not isinstance(element.inner, Const):
            found.append(element.inner if isinstance(element.inner, Changing) else UNKNOWN)
    return found


def order_notes(value: Value) -> tuple[OrderOf, ...]:
    return tuple(element for element in _walk(value) if isinstance(element, OrderOf))


def any_element(m: Machine, value: Value) -> Value:
    found = join(elements(m, value))
    return UNKNOWN if found is NOTHING else found


def exact_elements(value: Value) -> tuple[Value, ...] | None:
    """The elements, if their number is known."""
    value = known(value)
    if isinstance(value, Record) and not value.rest and ANY_KEY not in value.fields and RUN not in value.fields:
        return tuple(Const(key) for key, _ in value.entries())
    if isinstance(value, Items) and _INEXACT.isdisjoint(map(type, value.elements)):
        return value.elements
    return None


def element_at(m: Machine, sequence: Items, index: int, around: tuple[Value, ...] = ()) -> Value:
    """`around` holds the lists that this one is spread in, of which it may itself be one."""
    run = [element for element in sequence.elements if not isinstance(element, OrderOf)]
    ahead = run[: index + 1] if index >= 0 else run[index:]
    if not any(isinstance(element, Spread) for element in ahead):
        return run[index] if -len(run) <= index < len(run) else UNKNOWN
    if index not in (0, -1):
        return any_element(m, sequence)
    found: list[Value] = []
    for element in run if index == 0 else reversed(run):
        if not isinstance(element, Spread):
            return join((*found, element))
        for option in options(element.inner):
            if not isinstance(option, (Items, Run)):
                found += elements(m, option)
            elif option.elements and option not in around:
                found.append(element_at(m, Items(option.elements, None), index, (*around, option)))
    return join(found) if found else UNKNOWN


def walked(value: Value, site: Site) -> tuple[Value, ...]:
    """The elements that `*value` adds to a list."""
    value = known(value)
    if isinstance(value, Items) and not value.pending:
        value.held_in = value.held_in or (value, "")
        return (OrderOf(value, site), *value.elements) if value.is_set else value.elements
    return OrderOf(value, site), Spread(value)


def listed(m: Machine, items: Items) -> Items:
    """Note a new list, which may be one of messages or tools."""
    if not m.muted and items.site and not items.is_set:
        m.candidates.append(("list", items, items.site))
    return items


def in_fixed_order(m: Machine, value: Value, site: Site) -> Value:
    value = known(value)
    if isinstance(value, Object):
        return Items((Spread(Items((unknown_item(m, value), Spread(UNKNOWN)), site)),), site)
    return Items((Spread(Either((Run(tuple(elements(m, value))), Run()))),), site)


def as_list(value: Object) -> Items:
    """From now on treat an unknown value as a list, since the code appends to it."""
    original = Object(value.name, value.parent, value.site)
    original.parameter_of, original.children = value.parameter_of, value.children
    if resolve := value.resolve:
        original.resolve = lambda: original if (found := resolve()) is value else found
    items = Items((Spread(original),), value.site)
    items.born, items.shared, items.pending = value.born, True, value.pending
    value.resolve, value.resolved, value.pending = None, items, ()
    return items


def lists_in(value: Value) -> list[Items]:
    """The lists that a value may be, for code that uses it as one."""
    found = (as_list(one) if isinstance(one, Object) and not one.qualified else one for one in options(value))
    return [one for one in found if isinstance(one, Items)]


def loop_notes(m: Machine, container: Mutable) -> tuple[Value, ...]:
    """Record that a container grows in the loops around, and return what it takes from them: their order."""
    notes: list[Value] = []
    for loop in m.loops:
        if container.born < loop.born:
            loop.grown.append(container)
            if not loop.unrolled:
                notes.append(OrderOf(loop.iterable, loop.site))
            if user := _user_tested(m, loop.claims):
                notes.append(OrderOf(Changing(Cause.USER, user, "a choice made per user"), loop.site))
    return tuple(notes)


def _user_tested(m: Machine, since: int) -> Site | None:
    for claim in m.claims[since:]:
        for value in (claim.subject, claim.other):
            if isinstance(value, Object) and any(_is_user(link.name) for link in value.lineage()[:3]):
                return value.site
    return None


def extend(m: Machine, sequence: Items, added: tuple[Value, ...], at_start: bool = False) -> None:
    added = (*loop_notes(m, sequence), *added)
    if sequence.is_set:
        # A set has an order of its own, whatever order it was filled in.
        added = tuple(one for one in added if not isinstance(one, OrderOf) or isinstance(one.source, Changing))
    m.write(sequence, RUN, Run(added + sequence.elements if at_start else sequence.elements + added))


def disorder(m: Machine, value: Value, site: Site) -> Iterator[tuple[Changing, tuple[Site, ...]]]:
    """Each reason why the order of a sequence may vary, with the places where it was walked, first one first."""
    stack: list[tuple[Value, tuple[Site, ...]]] = [(value, (site,))]
    seen = set()
    while stack:
        value, path = stack.pop()
        for option in options(m.force(value)):
            if option in seen:
                continue
            seen.add(option)
            if isinstance(option, Changing):
                yield option, path
            elif isinstance(option, Items) and option.is_set:
                if option.site and _order_varies(m, option):
                    yield Changing(Cause.ORDER, option.site, "the order of a set", once=True), path
            elif isinstance(option, (Items, Record)):
                for element in _walk(option.fields.get(RUN, Run())):
                    if isinstance(element, OrderOf):
                        stack.append((element.source, (element.site, *path)))
                    elif isinstance(element, Spread) and isinstance(element.inner, Object):
                        stack.append((element.inner, path))


def _order_varies(m: Machine, items: Items) -> bool:
    """Numbers hash alike in every process, and one item has no order."""
    exact, found = exact_elements(items), elements(m, items)
    if not found or (exact is not None and len(exact) < 2):
        return False
    return not all(isinstance(item, Const) and isinstance(item.value, (int, float)) for item in found)
