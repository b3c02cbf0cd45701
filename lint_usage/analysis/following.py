"""Which calls are followed at once. Any other is followed later, and only if its result reaches something."""

import re
from itertools import chain, islice

from lint_usage.analysis import usage
from lint_usage.analysis.arguments import Arguments
from lint_usage.analysis.changes import is_changing
from lint_usage.analysis.contents import read_block
from lint_usage.analysis.counts import Count
from lint_usage.analysis.joins import count_in
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant
from lint_usage.analysis.values import (
    UNKNOWN,
    Const,
    Function,
    Items,
    Mutable,
    Object,
    OrderOf,
    Record,
    Text,
    Value,
    known,
    options,
    reachable,
)
from lint_usage.providers import apis
from lint_usage.providers.dialects import DETAILS_OBJECTS, ROLES
from lint_usage.providers.triggers import Topic
from lint_usage.source.outline import Piece

#: A function this short costs less to follow than to decide about.
_SHORT = 500
_MODEST = 1500
_ADDS_TO_SELF = re.compile(r"self\.\w+(?:\[[^\n]*\] = |\.append\()")


def _is_count_or_usage(value: Value) -> bool:
    """Counts read from a class of the project's own, with nothing seen stored in it, are never judged."""
    if isinstance(value, Count):
        return any(not f.source.holder.cls or "usage" in f.source.holder.name.lower() for f in value.formulas)
    return (
        isinstance(value, Object) and (usage.is_usage(value) or value.name in DETAILS_OBJECTS) and not value.is_global
    )


def carries_counts(m: Machine, args: Arguments) -> bool:
    """Whether counts or usage are passed, outright or inside something."""
    return m.counting and any(map(_is_count_or_usage, reachable(*args.values, limit=40)))


def carries_changes(args: Arguments, callee: Piece) -> bool:
    """Whether changing text is passed, outright or in a list, dict or object."""
    queue = [one for value in args.values for one in options(value)]
    for value in islice(queue, 40):
        if is_changing(value):
            return True
        if not isinstance(value, (Object, Text)) or (isinstance(value, Object) and _may_show(callee, value)):
            queue += map(known, value.inside())
    return False


def _may_show(callee: Piece, instance: Object) -> bool:
    """Many objects have an id or a time in them, so that counts only if the callee puts it in a string."""
    if not instance.built:
        return False
    changing = (name for name, value in instance.fields.items() if is_changing(value))
    is_shown = any(name == "now" or re.search(rf"\.{re.escape(name)}[}}:]", callee.text) for name in changing)
    return is_shown or any(isinstance(one, (Text, Items)) for one in (*instance.fields.values(), *instance.arguments))


def matters(m: Machine, piece: Piece, args: Arguments) -> bool:
    if piece in m.via.counts:
        return True
    topics = m.screen.topics(piece)
    if piece in m.via.prompts and (passes_changes(m, args) or carries_changes(args, piece)):
        return True
    if topics & Topic.MARKERS and m.topics & (Topic.MARKERS | Topic.REQUESTS):
        if any(isinstance(one, Mutable) for value in args.values for one in options(value)):
            return True
    if topics & (Topic.PROMPTS | Topic.REQUESTS | Topic.MARKERS) and carries_changes(args, piece):
        return True
    if any(map(_is_sdk_method, args.values)):
        return True
    if m.loops and m.prompting and piece.owner and len(piece.text) < _MODEST and _keeps_in_varying_order(m, piece):
        return True
    return bool(m.counting or m.topics & Topic.COUNTS) and _matters_to_counts(m, piece, topics, args)


def matters_later(m: Machine, piece: Piece, args: Arguments) -> bool:
    """Whether a call whose result has reached something could give more than an unknown value."""
    topics = m.screen.topics(piece)
    if len(piece.text) < _MODEST or topics & Topic.REQUESTS or piece.name == "__init__":
        return True
    # A function that is given another, as for retries, may well give back what that does.
    if (topics & Topic.COUNTS or Function in map(type, args.values)) and len(piece.text) < 3 * _MODEST:
        return True
    if not m.prompting or topics & (Topic.PROMPTS | Topic.MARKERS):
        return m.prompting
    m.put_off += m.only_counts
    return not m.only_counts and (carries_changes(args, piece) or m.screen.scent.gives_change(piece))


def passes_changes(m: Machine, args: Arguments) -> bool:
    """For a function whose parameters reach a prompt. Reading the arguments also notes which of ours reach it."""
    named = (value for name, value in args.keywords.items() if name in m.via.parameters)
    blocks = [read_block(m, "system", value, args.site) for value in (*args.positional, *named) if not m.muted]
    return any(block.is_changing for block in blocks)


def _keeps_in_varying_order(m: Machine, method: Piece) -> bool:
    """What a method adds to its object takes the order of the loop around the call, if it is followed in there."""
    walked = known(m.loops[-1].iterable)
    first = walked.elements[:1] if isinstance(walked, Items) else ()
    is_listing = any(isinstance(note, OrderOf) and is_changing(note.source) for note in first)
    return (is_listing or (isinstance(walked, Items) and walked.is_set)) and bool(_ADDS_TO_SELF.search(method.text))


def _is_sdk_method(value: Value) -> bool:
    return isinstance(value, Object) and value.name in apis.LAST_STEPS and bool(apis.api_called(value.steps()))


def _matters_to_counts(m: Machine, piece: Piece, topics: int, args: Arguments) -> bool:
    given = [one for value in args.values for one in options(value)]
    copied = (rest for one in given if isinstance(one, Record) and len(piece.text) < _MODEST for rest in one.rest)
    if m.counting and any(map(_is_count_or_usage, chain(given, copied))):
        return True
    if any(_names_field(m, value) for value in given):
        return True
    # A long function is a seed itself, so it is followed only for what is known to be a reply or usage.
    is_reader = topics & Topic.COUNTS and not topics & Topic.REQUESTS and len(piece.text) < _MODEST
    if is_reader and any(map(_may_hold_usage, given)):
        return True
    if not m.counting:
        return False
    if (topics & Topic.COUNTS or "usage" in piece.text) and any(
        map(_is_reply, reachable(*given, limit=40) if m.streamed else given)
    ):
        return True
    holders = [value for value in given if isinstance(value, Mutable) and value.fields]
    if len(piece.text) < _SHORT or topics & Topic.COUNTS:
        return any(map(_is_count_or_usage, reachable(*holders, limit=40)))
    keys = (
        key for holder in holders for key, value in holder.entries() if _is_count_or_usage(count_in(value) or UNKNOWN)
    )
    return any(key in piece.text for key in keys) or any(
        isinstance(h, Items) and carries_counts(m, args) for h in holders
    )


def _may_hold_usage(value: Value) -> bool:
    return isinstance(value, (Record, Items)) or (isinstance(value, Object) and not value.is_global and not value.built)


def _is_reply(value: Value) -> bool:
    if not isinstance(value, Object):
        return False
    is_read = "usage" in value.children and value.children["usage"].source is not None
    return is_read or any(link.api or link.event for link in value.lineage())


def _names_field(m: Machine, value: Value) -> bool:
    """An argument of an accessor, as in `first(usage, "input_tokens", "prompt_tokens")`."""
    if isinstance(value, Object) and value.name.isupper():
        value = constant(m, value)
    names = value.elements if isinstance(value, Items) else (value,)
    return any(isinstance(name := known(one), Const) and name.value in ROLES for one in names[:12])
