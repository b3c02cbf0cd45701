"""Follows names backwards through the text of one piece, to where they are set."""

from collections.abc import Iterator
from typing import NamedTuple

from lint_usage.patterns import lazy_pattern
from lint_usage.providers import triggers
from lint_usage.source.bindings import Extent, bindings_of, extent_at
from lint_usage.source.ingredients import CHANGE, Name, ingredients
from lint_usage.source.outline import Piece, remembered

_KEYWORD_LINE = lazy_pattern(r"\n[ \t]++(\w++)=(?!=)")
_PARAMETER = lazy_pattern(r"[(,*]\s*+(?:#.*\s*+)*+(\w++) *+(?=[,)=\n]|: *([^=\n]*))")
_CONSTANT_DEFAULT = lazy_pattern(r"[(,]\s*+(\w++)(?::[^=\n,]++)?= ?(?:\w+\.)?(_?[A-Z][A-Z0-9_]++)\b")
_CLASS_NAME = lazy_pattern(r"[\"']?(?:Optional\[)?([A-Z]\w*)")
_CONSTRUCTED = lazy_pattern(r"\w+ *= *([A-Z]\w*)\(")
_LOOP = lazy_pattern(r"\n[ \t]*+(?:for (\w+) in (?:range|(?:itertools\.)?count)\(|while )")
_STEPPED = lazy_pattern(r"\n[ \t]+((?:self\.)?\w+) *\+= *1\b")
#: How far above a store the loops are that may set its order.
_LOOP_REACH = 1500


class Leads(NamedTuple):
    """What some stretches of a piece are made of, as far as the piece itself shows."""

    change: bool
    parameters: tuple[str, ...] = ()
    elsewhere: tuple[Name, ...] = ()


@remembered
def parameters_of(piece: Piece) -> dict[str, str]:
    """Each with the text from its annotation to the end of that line."""
    found = _PARAMETER.findall(piece.outline.text, piece.head, piece.header_end) if piece.kind == "def" else ()
    first = dict(reversed(found))
    return {name: first[name] for name, _ in found}


@remembered
def _takes_clock(piece: Piece) -> bool:
    return triggers.CLOCK_DEFAULT.search(piece.outline.text, piece.head, piece.header_end) is not None


@remembered
def _constant_defaults(piece: Piece) -> dict[str, str]:
    return dict(_CONSTANT_DEFAULT.findall(piece.outline.text, piece.head, piece.header_end))


def call_at(piece: Piece, name_end: int) -> Extent:
    """The call of a name. A function that is handed to a thread has its arguments after it, in the call around it."""
    text = piece.outline.text
    opening = text.rfind("(\n", piece.start, name_end) if text.startswith(",\n", name_end) else -1
    return extent_at(piece, opening if opening >= 0 and text.count("\n", opening, name_end) <= 2 else name_end - 1)


def argument_in(piece: Piece, call: Extent, parameter: str) -> list[Extent]:
    """Of a call with one argument to a line, the line for this keyword, or else those with no keyword."""
    text = piece.outline.text
    lines = list(_KEYWORD_LINE.finditer(text, *call)) if parameter and text.find("\n", *call) >= 0 else []
    if not lines:
        return [call]
    named = [extent_at(piece, line.start(1)) for line in lines if line[1] == parameter]
    return named or [(call[0], lines[0].start())]


def stores_to(piece: Piece, name: str, attribute: str = "") -> Iterator[Extent]:
    """The statements that bind or change a name, and the loops that may set its order."""
    bindings = bindings_of(piece)
    for offset in bindings.stores.get(name, ()):
        yield from argument_in(piece, bindings.extent(piece, offset), attribute)
        if offset in bindings.growing:
            # The loop that calls a nested function comes after it.
            earliest = -_LOOP_REACH if len(bindings.results) > 1 else 0
            near = (loop for loop in bindings.loops if earliest < offset - loop < _LOOP_REACH)
            yield from (bindings.extent(piece, loop) for loop in near)


def _class_of(piece: Piece, name: str) -> str:
    """The class that a name is annotated with or first made from."""
    stores = bindings_of(piece).stores.get(name)
    if name in parameters_of(piece) or not stores:
        named = _CLASS_NAME.match(parameters_of(piece).get(name, ""))
    else:
        named = _CONSTRUCTED.match(piece.outline.text, stores[0])
    return named[1] if named else ""


def results_of(piece: Piece, nested: str = "") -> list[Extent]:
    if piece.kind == "statement":
        return [(piece.start, piece.end)]
    return [extent_at(piece, offset) for offset in bindings_of(piece).results.get(nested, ())]


def _used(piece: Piece, extents: list[Extent]) -> Iterator[Name]:
    """Each name in some stretches of a piece, in the statements that set those names, and so on back."""
    nested = bindings_of(piece).results
    seen: set[Extent | Name] = set()
    for extent in extents:
        names = () if extent in seen else ingredients(piece.outline.text[extent[0] : extent[1]])
        seen.add(extent)
        for one in names:
            if one in seen:
                continue
            seen.add(one)
            yield one
            if not one.is_member:
                extents += stores_to(piece, one.name, one.attribute)
                # A function that is only named, as in a list of tools, does not put its result there.
                if one.name in nested and (one.is_called or "tool" not in piece.name):
                    extents += results_of(piece, one.name)


def leads_from(piece: Piece, extents: list[Extent]) -> Leads:
    """Adds to `extents` each statement that it follows a name back to."""
    parameters, local_names = parameters_of(piece), bindings_of(piece).locals
    given: set[str] = set()
    elsewhere: list[Name] = []
    for one in _used(piece, extents):
        is_parameter = one.name in parameters and not one.is_member
        if one is CHANGE or (is_parameter and (triggers.SET_TYPE.match(parameters[one.name]) or _takes_clock(piece))):
            return Leads(True)
        if one.attribute and not one.is_member and (cls := _class_of(piece, one.name)):
            elsewhere.append(Name(cls, attribute=one.attribute))
        if is_parameter:
            given.add(one.name)
            elsewhere += [Name(default)] if (default := _constant_defaults(piece).get(one.name)) else []
        elif one.is_member or one.name not in local_names:
            elsewhere.append(one)
    return Leads(False, tuple(sorted(given)), tuple(elsewhere))


def shows_turn(piece: Piece, calls: list[Extent], extents: list[Extent]) -> bool:
    """Whether some stretches put into a string the counter of a loop that is around one of the calls."""
    text = piece.outline.text
    for loop in _LOOP.finditer(text, piece.head, piece.end):
        start, end = extent_at(piece, loop.end() - 1)
        if any(start < call < end for call, _ in calls):
            counters = [loop[1]] if loop[1] else _STEPPED.findall(text, start, end)
            shown = [field for name in counters for field in (f"{{{name}", f"- {name}}}")]
            if any(text.find(field, *extent) >= 0 for field in shown for extent in extents):
                return True
    return False
