"""What the methods of dicts, lists, sets, strings and SDK models do to the values that we track."""

import re
from collections.abc import Callable
from functools import cache, partial

from lint_usage.analysis import access, cuts, library, templates, usage
from lint_usage.analysis.arguments import Arguments, put_keywords
from lint_usage.analysis.assignments import key_of
from lint_usage.analysis.changes import Cause, Changing, is_changing, method_result, text
from lint_usage.analysis.changing_calls import listing
from lint_usage.analysis.containers import copied
from lint_usage.analysis.joins import count_in, each, present
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant
from lint_usage.analysis.sequences import (
    any_element,
    elements,
    exact_elements,
    extend,
    in_fixed_order,
    lists_in,
    walked,
)
from lint_usage.analysis.values import (
    ANY_KEY,
    MISSING,
    NONE,
    NOTHING,
    RESULT,
    RUN,
    UNKNOWN,
    Class,
    Const,
    Items,
    Mutable,
    Object,
    OrderOf,
    Record,
    Run,
    Sorted,
    Spread,
    Value,
    is_blank,
    is_string,
    known,
    label,
)
from lint_usage.providers import changing
from lint_usage.providers.caching import BLOCK_KEYS, TOOL_KEYS

Method = Callable[[Machine, Value, Arguments], Value | None]

_RENDERS = re.compile(r"^(async_)?render(_async)?$|^(safe_)?substitute$|^format(_map)?$")
_LEAVES_OUT_NONE = ("exclude_none", "exclude_unset", "exclude_defaults")
_KEEPS_TEXT = frozenset(
    [
        "strip",
        "lstrip",
        "rstrip",
        "lower",
        "upper",
        "title",
        "capitalize",
        "encode",
        "decode",
        "removeprefix",
        "removesuffix",
        "expandtabs",
    ]
)


def _get(m: Machine, owner: Value, args: Arguments) -> Value | None:
    if isinstance(owner, Object) and len(args.positional) == 2 and isinstance(row := constant(m, args.at(0)), Class):
        # An ORM's `session.get(Row, key)`, whose second argument is no default.
        found = Object(RESULT, owner, args.site)
        found.cls = row
        return found
    if isinstance(owner, Object) and owner.type_name.endswith("ContextVar") and owner.arguments:
        name = label(owner.arguments[0])
        return Changing(Cause.REQUEST, args.site, f"`{name}`") if changing.REQUEST_VALUE.search(name) else UNKNOWN
    return library.looked_up(m, owner, args, "get") if args.positional else None


def _pop(m: Machine, owner: Value, args: Arguments) -> Value | None:
    key = key_of(m, args.at(0))
    if not isinstance(key, str):
        return any_element(m, owner) if isinstance(owner, Items) else None
    value = library.looked_up(m, owner, args, "get")
    access.remove(m, owner, key, args.site)
    return value


def _setdefault(m: Machine, owner: Value, args: Arguments) -> Value | None:
    key = key_of(m, args.at(0))
    name = key if isinstance(key, str) else ANY_KEY
    old = owner.fields.get(name, MISSING) if isinstance(owner, Mutable) else MISSING
    value = present(old, args.at(1, NONE))
    access.store(m, owner, name, value, args.sites.get(1, args.site), args.site)
    return value


def _update(m: Machine, owner: Value, args: Arguments) -> Value | None:
    if isinstance(owner, Items):
        return _extend(m, owner, args)
    if not isinstance(owner, Mutable) or (isinstance(owner, Object) and not args.positional and not owner.source):
        return None
    if args.positional:
        if exact_elements(args.at(0)) is None:
            access.note_order(m, owner)
        access.merge(m, owner, constant(m, args.at(0)), args.sites.get(0, args.site), args.site)
    put_keywords(m, args, owner)
    if owner.shared:
        usage.escape(m, args.site, "kept", *args.values)
    return NONE


def _model_copy(m: Machine, owner: Value, args: Arguments) -> Value | None:
    if "update" not in args.keywords:
        return copied(m, owner, deep=False)
    updated = Record(args.site)
    for part in (owner, args.keywords["update"]):
        access.merge(m, updated, part, args.site)
    return updated


def _dump(m: Machine, owner: Value, args: Arguments) -> Value | None:
    if not isinstance(owner, Object):
        return owner if isinstance(owner, Record) else None
    if not any(isinstance(v, Const) and v.value for k, v in args.keywords.items() if k in _LEAVES_OUT_NONE):
        owner.dumped = True
        return owner
    return _to_dict(m, owner, args)


def _dump_json(m: Machine, owner: Value, args: Arguments) -> Value | None:
    is_whole = isinstance(owner, Object) and owner.built and args.keywords.keys() <= {"indent"}
    return text((Sorted(owner),), None) if is_whole and any(map(is_changing, owner.inside())) else None


def _to_dict(m: Machine, owner: Value, args: Arguments) -> Value | None:
    """A dump that leaves out the fields that are not set."""
    if not isinstance(owner, Object) or not usage.is_usage(owner):
        return owner if isinstance(owner, Mutable) else None
    fields = access.usage_entries(m, owner, args.site)
    if not fields:
        return owner
    sparse = Record(args.site)
    for key, value in fields.items():
        sparse.fields[key] = usage.if_set(count) if (count := count_in(value)) else value
    return sparse


def _view(pick: Callable[[Value, Value, Arguments], Value]) -> Method:
    """`items`, `keys` or `values`."""

    def view(m: Machine, owner: Value, args: Arguments) -> Value | None:
        owner = constant(m, owner)
        if isinstance(owner, Object) and m.counting and ANY_KEY in owner.fields:
            entries = dict(owner.entries())
        elif isinstance(owner, Object):
            entries = access.usage_entries(m, owner, args.site) if usage.is_usage(owner) else {}
            if usage.is_usage(owner) and not entries:
                usage.escape(m, args.site, "kept", owner)
            if not entries:
                return None
        elif isinstance(owner, Record):
            entries = dict(owner.entries())
        else:
            return None
        found: list[Value] = [OrderOf(owner, args.site)] if RUN in owner.fields else []
        for key, value in entries.items():
            element = pick(UNKNOWN if key == ANY_KEY else Const(key), present(value), args)
            found.append(Spread(Items((element,), None)) if key == ANY_KEY else element)
        for rest in owner.rest:
            found.append(Spread(Items((pick(UNKNOWN, access.item(m, rest, None, args.site), args),), None)))
        return Items(tuple(found), args.site)

    return view


def _grow(m: Machine, owner: Value, args: Arguments, added: tuple[Value, ...], at_start: bool = False) -> Value:
    for items in lists_in(owner):
        extend(m, items, added, at_start)
        if items.shared:
            usage.escape(m, args.site, "kept", *added)
            _fix_stamps(m, added)
        if not m.muted:
            m.candidates.append(("list", items, args.site))
    return NONE


def _fix_stamps(m: Machine, entries: tuple[Value, ...]) -> None:
    """The id and time of an entry that is stored stay as they are from then on."""
    for entry in (one for one in map(known, entries) if isinstance(one, Mutable)):
        for key, value in entry.entries():
            if key not in BLOCK_KEYS | TOOL_KEYS and is_changing(value):
                m.write(entry, key, UNKNOWN)


def _append(m: Machine, owner: Value, args: Arguments) -> Value | None:
    return _grow(m, owner, args, (args.at(0),)) if len(args.values) == 1 else None


def _add(m: Machine, owner: Value, args: Arguments) -> Value | None:
    return _append(m, owner, args) if isinstance(owner, Items) else None


def _extend(m: Machine, owner: Value, args: Arguments) -> Value | None:
    return _grow(m, owner, args, walked(args.at(0), args.sites.get(0, args.site)))


def _insert(m: Machine, owner: Value, args: Arguments) -> Value | None:
    return _grow(m, owner, args, (args.at(1),), key_of(m, args.at(0)) == 0) if len(args.positional) == 2 else None


def _sort(m: Machine, owner: Value, args: Arguments) -> Value | None:
    for items in lists_in(owner):
        m.write(items, RUN, Run((Spread(in_fixed_order(m, Items(items.elements, None), args.site)),)))
    return NONE


def _set_operation(m: Machine, owner: Value, args: Arguments) -> Value | None:
    return Items((*elements(m, owner), Spread(UNKNOWN)), args.site, is_set=True)


def _join(m: Machine, owner: Value, args: Arguments) -> Value | None:
    return text((owner, args.at(0)), args.site) if len(args.positional) == 1 else None


def _replace(m: Machine, owner: Value, args: Arguments) -> Value | None:
    return text((owner, args.at(1)), args.site) if len(args.positional) >= 2 else None


_METHODS: dict[str, Method] = {
    "get": _get,
    "pop": _pop,
    "setdefault": _setdefault,
    "update": _update,
    "items": _view(lambda key, value, args: Items((key, value), args.site)),
    "keys": _view(lambda key, value, args: key),
    "values": _view(lambda key, value, args: value),
    "append": _append,
    "add": _add,
    "write": _add,
    "getvalue": lambda m, owner, args: text((owner,), args.site) if isinstance(owner, Items) else None,
    "extend": _extend,
    "insert": _insert,
    "sort": _sort,
    "join": _join,
    "replace": _replace,
    "split": partial(cuts.at_marker, keeps_marker=False),
    "partition": partial(cuts.at_marker, keeps_marker=True),
    "model_dump": _dump,
    "model_dump_json": _dump_json,
    "dict": _dump,
    "_asdict": _dump,
    "to_dict": _to_dict,
    **dict.fromkeys(("partial", "format_messages", "aformat_messages", "invoke", "ainvoke"), templates.fill_chat),
    **dict.fromkeys(("copy", "model_copy"), _model_copy),
    **dict.fromkeys(("union", "intersection", "difference", "symmetric_difference"), _set_operation),
}


@cache
def is_rendering(name: str) -> bool:
    return _RENDERS.match(name) is not None


@cache
def is_modelled(name: str) -> bool:
    return name in _METHODS or name in changing.LISTING_METHODS or is_rendering(name)


def call_method(m: Machine, owner: Value, name: str, args: Arguments) -> Value | None:
    """The result of a method that we model, or None."""
    if isinstance(owner, Changing):
        keywords = {key: constant(m, value) for key, value in args.keywords.items()}
        return method_result(owner, name, [constant(m, value) for value in args.positional], keywords)
    if isinstance(owner, Object) and not is_modelled(name):
        return None
    if is_rendering(name):
        return templates.render(m, owner, args)
    if name in changing.LISTING_METHODS:
        return listing(args, "the order of a directory listing")
    if (method := _METHODS.get(name)) and (result := method(m, owner, args)) is not None:
        return result
    if is_string(owner):
        if name in ("split", "splitlines"):
            return cuts.split(owner, args)
        return owner if name in _KEEPS_TEXT else UNKNOWN
    if isinstance(owner, Object):
        return None
    return NOTHING if is_blank(owner) else each(owner, lambda _: UNKNOWN)
