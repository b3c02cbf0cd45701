"""What the built-in and standard-library functions do to the values that we track."""

import re
from collections.abc import Callable

import libcst as cst

from lint_usage.analysis import access, classes, conditions, usage
from lint_usage.analysis.annotations import annotated
from lint_usage.analysis.arguments import Arguments
from lint_usage.analysis.assignments import key_of
from lint_usage.analysis.changes import Changing, is_changing, method_result, text, transformed
from lint_usage.analysis.changing_calls import changing_call, decode_json, encode_json
from lint_usage.analysis.containers import (
    as_dict,
    as_list,
    as_set,
    backwards,
    chained,
    copied,
    from_keys,
    gathered,
    mapped,
    replaced,
    with_default,
    zipped,
)
from lint_usage.analysis.counts import CACHE_ROLES, Count, note_tested
from lint_usage.analysis.dispatch import dispatched
from lint_usage.analysis.joins import count_in, each, join, present
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant
from lint_usage.analysis.numbers import extreme, least, numeric, summed
from lint_usage.analysis.sequences import (
    any_element,
    exact_elements,
    in_fixed_order,
)
from lint_usage.analysis.values import (
    ABSENT,
    ANY_KEY,
    MISSING,
    NONE,
    NOTHING,
    RESULT,
    UNKNOWN,
    Claim,
    Const,
    Counted,
    Function,
    Items,
    Loose,
    Object,
    OrderOf,
    Sorted,
    Spread,
    Value,
    is_string,
    known,
    label,
    options,
)
from lint_usage.providers import changing
from lint_usage.providers.caching import SYSTEM_TEMPLATE
from lint_usage.providers.dialects import guess_role

_FOR_BLANKS = re.compile(r"(?:\\[snrt]|[ +*\[\]{},\d])+")


def eventually(m: Machine, value: Value, operation: Callable[[Value], Value], is_sequence: bool = False) -> Value:
    """Apply an operation now, or to a lazy value once it has been worked out.

    With `is_sequence`, the result for an unknown value is a list of limited length.
    """

    def apply(one: Value) -> Value:
        if not isinstance(one, Object):
            return operation(one)
        result = m.lazy(
            RESULT, lambda: UNKNOWN if (found := m.force(one)) is one else each(found, apply), one, one.site
        )
        result.bounded = is_sequence
        return result

    return each(value, apply)


def looked_up(m: Machine, owner: Value, args: Arguments, how: str) -> Value:
    """`owner.get(key, default)`, and `getattr` once its first argument is taken off."""
    key, default = key_of(m, args.at(0)), args.at(1, args.keywords.get("default", NONE))
    if not isinstance(key, str):
        if handler := dispatched(m, owner, args.at(0)):
            return present(handler, default)
        fallback = UNKNOWN if is_changing(default) else _loose(default)
        return join((access.item(m, constant(m, owner), None, args.site), fallback))
    has_default = not (isinstance(default, Const) and default.value is None)
    found = access.member(m, owner, key, args.site, f"{how}-default" if has_default else how)
    if isinstance(default, Count) and 1 in args.sites:
        # `usage.get("total_tokens", read + written)` needs that sum only where there is no such count.
        for made in (made for made in default.sums if made.site == args.sites[1]):
            made.claims += (Claim("none", found, UNKNOWN, True),)
    if found is ABSENT:
        return default if has_default else ABSENT
    if found is MISSING and guess_role(key) in CACHE_ROLES:
        # The code asks for the cache counts. If this record lacks them, the fault is where it was made.
        return UNKNOWN
    if m.streamed and usage.is_always_there(found):
        return found
    if found is not MISSING and is_changing(default):
        # `row.get("id", uuid4())` stands in for a stored value that is nearly always there.
        return present(found, UNKNOWN)
    falls_back = count_in(default) or isinstance(default, Object) or NOTHING is found
    return present(join((found, _loose(default))) if falls_back else found, _loose(default))


def _loose(value: Value) -> Value:
    return Loose(value.value) if isinstance(value, Const) else value


def _getattr(m: Machine, args: Arguments) -> Value:
    return looked_up(m, args.at(0), args.without_first(), "getattr")


def _hasattr(m: Machine, args: Arguments) -> Value:
    name = key_of(m, args.at(1))
    usage.note_sought(known(args.at(0)), str(name), args.site)
    return conditions.has(m, args.at(0), name, "has attribute") if isinstance(name, str) else UNKNOWN


def _setattr(m: Machine, args: Arguments) -> Value:
    name = key_of(m, args.at(1))
    access.store(
        m, args.at(0), name if isinstance(name, str) else ANY_KEY, args.at(2), args.sites.get(2, args.site), args.site
    )
    return NONE


def _type(m: Machine, args: Arguments) -> Value:
    value = known(args.at(0))
    for one in options(value):
        note_tested(one)
    return Object("__class__", value, args.site) if isinstance(value, Object) else UNKNOWN


def _cast(m: Machine, args: Arguments) -> Value:
    value, node = known(args.at(1)), args.sites[0].node if 0 in args.sites else None
    if isinstance(value, Object) and isinstance(node, cst.BaseExpression):
        return value if value.annotation or value.built or value.is_global else annotated(m, value, node)
    return value


def _str(m: Machine, args: Arguments) -> Value:
    def convert(value: Value) -> Value:
        if isinstance(value, Changing):
            return transformed(value, str)
        return value if is_string(value) or isinstance(value, Object) else text((value,), args.site)

    return each(args.at(0, Const("")), convert)


def _format(m: Machine, args: Arguments) -> Value:
    spec = [constant(m, args.at(1, Const("")))]
    return eventually(
        m, args.at(0), lambda v: method_result(v, "__format__", spec, {}) if isinstance(v, Changing) else v
    )


def _substitute(m: Machine, args: Arguments) -> Value:
    """Any pattern but one for blanks may take the changing part out of a text."""
    is_kept = is_changing(args.at(1)) or _FOR_BLANKS.fullmatch(label(args.at(0)))
    return text((args.at(2), args.at(1)), args.site) if is_kept else UNKNOWN


def _next(m: Machine, args: Arguments) -> Value:
    return join((any_element(m, args.at(0)), *map(_loose, args.positional[1:])))


def _super(m: Machine, args: Arguments) -> Value:
    owner, proxy = m.frame.piece.owner, Object("super")
    bases = classes.bases(m, owner) if owner else []
    outside = next((base for base in bases if isinstance(base, Object) and base.dialect), None)
    proxy.arguments = tuple(bases)
    return outside or proxy


def _len(m: Machine, args: Arguments) -> Value:
    value = known(args.at(0))
    if isinstance(value, Object) and value.certain:
        return Const(1)
    return Const(0) if value is ABSENT else Object("len", site=args.site)


def _field(m: Machine, args: Arguments) -> Value | None:
    """A dataclass's or model's field, if its default is made by a function that gives a changing value."""
    factory = constant(m, args.keywords.get("default_factory", UNKNOWN))
    made: Value | None = None
    if isinstance(factory, Function) and factory.node:
        made = m.syntax.invoke(m, factory, [])
    elif isinstance(factory, Object) and factory.qualified:
        made = changing_call(m, factory.qualified, Arguments(args.site))
    return made if made and is_changing(made) else None


def _all(m: Machine, args: Arguments) -> Value:
    for value in exact_elements(args.at(0)) or ():
        note_tested(value)
    return UNKNOWN


def _first(m: Machine, args: Arguments) -> Value:
    return args.at(0)


_FUNCTIONS: dict[str, Callable[[Machine, Arguments], Value | None]] = {
    "getattr": _getattr,
    "hasattr": _hasattr,
    "setattr": _setattr,
    "isinstance": lambda m, args: conditions.is_instance(m, args.at(0), args.at(1), args.site),
    "bool": lambda m, args: conditions.as_condition(args.at(0)),
    "len": _len,
    "sum": summed,
    "max": extreme,
    "min": least,
    "type": _type,
    "format": _format,
    "set": as_set,
    "frozenset": as_set,
    "sorted": lambda m, args: in_fixed_order(m, args.at(0), args.site),
    "reversed": backwards,
    "enumerate": lambda m, args: Counted(args.at(0), args.site),
    "range": lambda m, args: Counted(None, args.site),
    "itertools.count": lambda m, args: Counted(None, args.site),
    "zip": zipped,
    "map": mapped,
    "filter": lambda m, args: Items((OrderOf(args.at(1), args.site), Spread(args.at(1))), args.site),
    "dict.fromkeys": from_keys,
    "super": _super,
    **dict.fromkeys(("dataclasses.field", "pydantic.Field"), _field),
    "dataclasses.replace": replaced,
    "re.sub": _substitute,
    **dict.fromkeys(
        ("yaml.dump", "yaml.safe_dump", "pprint.pformat"), lambda m, args: text((Sorted(args.at(0)),), None)
    ),
    "io.StringIO": lambda m, args: Items(tuple(args.positional), args.site),
    "typing.cast": _cast,
    "typing_extensions.cast": _cast,
    "asyncio.gather": gathered,
    "itertools.chain": chained,
    **dict.fromkeys(("chevron.render", "pystache.render"), lambda m, args: text(args.values, args.site)),
    "urllib.request.urlopen": _first,
    "copy.copy": lambda m, args: copied(m, args.at(0), deep=False),
    "copy.deepcopy": lambda m, args: copied(m, args.at(0), deep=True),
    **dict.fromkeys(("next", "anext"), _next),
    **dict.fromkeys(("int", "float", "round", "abs", "decimal.Decimal", "math.ceil", "math.floor"), numeric),
    **dict.fromkeys(("str", "repr"), _str),
    **dict.fromkeys(("list", "tuple"), as_list),
    **dict.fromkeys(("dict", "frozendict", "types.MappingProxyType"), as_dict),
    **dict.fromkeys(("collections.Counter", "collections.OrderedDict"), as_dict),
    "all": _all,
    **dict.fromkeys(("callable", "any"), lambda m, args: UNKNOWN),
    "collections.defaultdict": with_default,
    **dict.fromkeys(changing.JSON_DECODERS, decode_json),
    **dict.fromkeys(
        [
            "iter",
            "aiter",
            "vars",
            "dataclasses.asdict",
            "textwrap.dedent",
            "textwrap.indent",
            "textwrap.fill",
            "inspect.cleandoc",
            "tqdm.tqdm",
            "asyncio.wait_for",
            "asyncio.run",
            "contextlib.aclosing",
            "contextlib.closing",
        ],
        _first,
    ),
}


def call_library(m: Machine, name: str, args: Arguments) -> Value | None:
    """The result of a function that we model, or None."""
    if function := _FUNCTIONS.get(name):
        return function(m, args)
    if name in changing.JSON_ENCODERS:
        return encode_json(m, name, args)
    if name.endswith(SYSTEM_TEMPLATE):
        return Items((Const("system"), args.at(0)), args.site)
    return changing_call(m, name, args)
