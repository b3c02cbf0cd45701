"""What splitting a text gives. A cut at a marker is how a prompt's steady head is parted from its changing tail."""

from lint_usage.analysis.arguments import Arguments
from lint_usage.analysis.changes import text
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant
from lint_usage.analysis.values import NONE, RESULT, UNKNOWN, Const, Items, Spread, Text, Value, is_string, label

#: A shorter separator may as well stand in the parts that are not known.
_SHORTEST_MARKER = 6


def split(owner: Value, args: Arguments) -> Value:
    separator = args.at(0, NONE)
    if not isinstance(owner, Const):
        by_line = isinstance(separator, Const) and separator.value in (None, "\\n") and len(args.values) < 2
        return Items((Spread(Items((owner,), None)),), args.site) if by_line else UNKNOWN
    if not isinstance(separator, Const) or separator.value == "" or not isinstance(separator.value, str | None):
        return UNKNOWN
    return Items(tuple(Const(word) for word in owner.value.split(separator.value)), args.site)


def at_marker(m: Machine, owner: Value, args: Arguments, keeps_marker: bool) -> Value | None:
    """`split` or `partition`. The halves are worked out once they reach a prompt."""
    marker = constant(m, args.at(0)) if m.prompting and not isinstance(owner, Const) else UNKNOWN
    if not is_string(marker) or len(label(marker)) < _SHORTEST_MARKER:
        return None

    def half(index: int) -> Value:
        return m.lazy(RESULT, lambda: (_halves(m, m.force(owner), label(marker), set()) or (UNKNOWN,) * 2)[index])

    return Items((half(0), marker, half(1)) if keeps_marker else (half(0), half(1)), args.site)


def _halves(m: Machine, value: Value, marker: str, seen: set[Value]) -> tuple[Value, Value] | None:
    """What stands before and after a marker, if it is seen exactly once."""
    if (value := constant(m, value)) in seen:
        return None
    seen.add(value)
    if isinstance(value, Const):
        head, found, tail = label(value).partition(marker)
        return (Const(head, value.site), Const(tail, value.site)) if found else None
    parts = value.parts if isinstance(value, Text) else value.elements if isinstance(value, Items) else ()
    cuts = [(index, halves) for index, part in enumerate(parts) if (halves := _halves(m, part, marker, seen))]
    if len(cuts) != 1:
        return None
    [(index, (before, after))], site = cuts, value.site if isinstance(value, Text) else None
    return text((*parts[:index], before), site), text((after, *parts[index + 1 :]), site)
