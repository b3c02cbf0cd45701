"""The library calls whose result may change: clocks, random values, listings and JSON."""

import re

from lint_usage.analysis import usage
from lint_usage.analysis.arguments import Arguments, keyword
from lint_usage.analysis.changes import Cause, Changing, clock, method_result, text
from lint_usage.analysis.containers import copied
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant
from lint_usage.analysis.sequences import (
    any_element,
    exact_elements,
    extend,
    lists_in,
)
from lint_usage.analysis.values import (
    MISSING,
    RESULT,
    Const,
    Items,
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
from lint_usage.providers.dialects import is_within

#: `os.walk` enters the folders in the order in which the loop leaves its list of them.
_SORTS_FOLDERS = re.compile(r"(?:dir|folder)\w*(?:\.sort\(|\[:\] = sorted\()")


def decode_json(m: Machine, args: Arguments) -> Value:
    source = known(args.at(0))
    if isinstance(source, Object) and source.payload:
        return copied(m, source.payload, deep=True)
    decoded = Object("loads", source if isinstance(source, Object) else None, args.site)
    decoded.arguments = (source,)
    usage.note_decoded(m, decoded)
    return decoded


def encode_json(m: Machine, name: str, args: Arguments) -> Value:
    args.spreads[:] = (constant(m, spread) for spread in args.spreads)
    option = keyword(m, args, changing.JSON_ENCODERS[name])
    is_sorted = option is not MISSING and not (isinstance(option, Const) and not option.value)
    if name == "orjson.dumps":
        is_sorted &= "SORT_KEYS" in (args.site.code if "OPT_" in args.site.code else args.site.piece.file.text)
    subject = args.at(0)
    # The order of the keys is judged once, as this call's fault, and not again in what is encoded.
    parts: tuple[Value, ...] = (Sorted(subject),)
    if not is_sorted and not _is_last_resort(m, subject):
        parts += (Changing(Cause.JSON, args.site, "JSON", m.frame.once, subject=subject),)
    encoded = m.lazy("dumps", lambda: text(parts, None), site=args.site)
    encoded.payload, encoded.arguments = subject, (subject,)
    return encoded


def _is_last_resort(m: Machine, subject: Value) -> bool:
    """Whether an unknown value is encoded only after turning out not to be text, as in a to-string helper."""
    for claim in m.claims:
        tested = claim.subject
        is_about_it = tested is subject or (isinstance(tested, Object) and tested.parent is subject)
        if is_about_it and isinstance(subject, Object) and not claim.holds and label(claim.other) in ("str", "text"):
            return True
    return False


def changing_call(m: Machine, name: str, args: Arguments) -> Value | None:
    site, once = args.site, m.frame.once
    if kind := changing.clock_type(name.split(".")):
        return None if kind in ("text", "struct") and args.positional else clock(site, kind, once)
    if name == "time.strftime":
        moment = known(args.at(1, clock(site, "struct", once)))
        is_now = isinstance(moment, Changing)
        return (
            method_result(clock(site, "datetime", once), "strftime", [constant(m, args.at(0))], {}) if is_now else None
        )
    if name.endswith("fromtimestamp") and isinstance(_seconds(m, args.at(0)), Changing):
        return clock(site, "date" if ".date." in name else "datetime", once)
    if name in changing.PER_PROCESS_CALLS:
        is_number = isinstance(first := args.at(0), Const) and not is_string(first)
        return None if is_number else Changing(Cause.RANDOM, site, f"{name}()", once=True)
    if name == "random.choice" and (instance := _one_of_a_kind(m, args.at(0))):
        return instance
    if name in changing.RANDOM_CALLS or _is_random(m, name, args):
        value = Changing(Cause.RANDOM, site, f"{name}()", once)
        if name.endswith(".shuffle"):
            for shuffled in lists_in(args.at(0)):
                extend(m, shuffled, (OrderOf(value, site),))
        return value
    if name in changing.LISTING_CALLS and not (name == "os.walk" and m.frame.piece.search(_SORTS_FOLDERS)):
        return listing(args, "the order of a directory listing")
    if name in changing.COMPLETION_ORDER_CALLS:
        return listing(args, "the order in which tasks finish")
    return None


def _seconds(m: Machine, value: Value) -> Value:
    """A call that is named for the time is worked out, since it may read the clock."""
    return m.force(value) if m.prompting and changing.CLOCK_NAME.search(label(value)) else known(value)


def _one_of_a_kind(m: Machine, choices: Value) -> Value | None:
    """Objects that one loop has built, such as the nodes of a search, differ in some fields and share the others."""
    if exact_elements(constant(m, choices)) is not None:
        return None
    found = any_element(m, choices)
    return found if any(isinstance(one, Object) and one.built and one.cls for one in options(found)) else None


def _is_random(m: Machine, name: str, args: Arguments) -> bool:
    if not is_within(name, changing.RANDOM_MODULES) or (args.values and changing.NOT_RANDOM & set(name.split("."))):
        return False
    return name.startswith("secrets") or ".seed(" not in m.frame.piece.file.text


def listing(args: Arguments, what: str) -> Items:
    order = OrderOf(Changing(Cause.ORDER, args.site, what, once="listing" in what), args.site)
    return Items((order, Spread(Object(RESULT, site=args.site))), args.site)
