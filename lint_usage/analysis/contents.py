"""Finds the changing values in a prompt's text or a tool's definition."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import libcst as cst

from lint_usage.analysis import classes
from lint_usage.analysis.annotations import holds_no_dict
from lint_usage.analysis.changes import Cause, Changing, clock, is_changing, method_result, transformed
from lint_usage.analysis.facts import Block, Change
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.prompt_names import names_system_prompt
from lint_usage.analysis.sequences import disorder, order_notes
from lint_usage.analysis.values import (
    ANY_KEY,
    RESULT,
    RUN,
    UNKNOWN,
    Class,
    Const,
    Either,
    Function,
    Items,
    Loose,
    Object,
    OrderOf,
    Record,
    Run,
    Sorted,
    Spread,
    Text,
    Value,
    known,
    label,
    options,
)
from lint_usage.providers import caching, changing
from lint_usage.providers.triggers import Topic
from lint_usage.source.outline import Piece
from lint_usage.source.parsing import Site

_MAX_VALUES = 20_000
_MAX_GLANCED = 40
#: `arguments` holds those of a tool call that is replayed.
_UNREAD_KEYS = caching.MARKER_KEYS | {RUN, "arguments"}
_WORTH_ASKING_CALLERS = re.compile(
    rf"strip|items|values|strftime|isoformat|astimezone|{changing.TIME_NAME.pattern}", re.IGNORECASE
)
_Path = tuple[Site, ...]


class _Reader:
    def __init__(self, m: Machine, section: str, thorough: bool) -> None:
        self.m, self.section, self.thorough = m, section, thorough
        self.size, self.open, self.may_be_long = 0, False, False
        #: The value that was encoded as JSON around the one in hand.
        self._encoded: Value | None = None
        self._changes: dict[tuple[Cause, Site], Change] = {}
        self._seen: set[Value] = set()
        self._stack: list[tuple[Value, _Path, Value | None]] = []

    def read(self, value: Value, site: Site, message: int) -> Block:
        self._push((value,), (site,))
        seen, is_computed = self._seen, type(known(value)) is Function
        while self._stack and len(seen) < (_MAX_VALUES if self.thorough else _MAX_GLANCED):
            value, path, self._encoded = self._stack.pop()
            if value not in seen:
                seen.add(value)
                self._read(value, path)
        is_open = self.open or bool(self._stack)
        changes = tuple(self._worth_mending()) if self._changes else ()
        return Block(self.section, changes, self.size, is_open, None, message, self.may_be_long, is_computed)

    def _worth_mending(self) -> Iterator[Change]:
        """JSON with the time in it is a snapshot of live data, which no sorting would keep the same."""
        snapshots = {change.encoded for change in self._changes.values() if change.encoded and change.value.samples}
        for change in self._changes.values():
            if change.value.cause not in (Cause.JSON, Cause.ORDER) or change.encoded not in snapshots:
                yield change

    def _push(self, values: tuple[Value, ...], path: _Path) -> None:
        for value in reversed(values):
            if value not in self._seen:
                self._stack.append((value, path, self._encoded))

    def _found(self, value: Changing, path: _Path) -> None:
        # Of the fields of one clock reading, as in `{now.day} {now.minute}`, the finest decides.
        earlier = self._changes.get((value.cause, value.site))
        if not earlier or value.fineness > earlier.value.fineness:
            encoded = value.subject if value.cause is Cause.JSON else self._encoded
            self._changes[value.cause, value.site] = Change(value, path, encoded)

    def _read(self, value: Value, path: _Path) -> None:
        if isinstance(value, Object):
            self._read_object(value, path)
        elif type(value) is Text:
            # Keep where a value enters the text, and one step in each function after that.
            within = len(path) > 1 and value.site is not None and path[0].piece is value.site.piece
            outer = path[1:] if within else path
            self._push(value.parts, (value.site, *outer) if value.site else path)
        elif isinstance(value, Const):
            self._read_constant(value, path)
        elif isinstance(value, Changing):
            if value.cause is not Cause.JSON:
                self._found(value, path)
            elif self.thorough:
                varies = _key_order_varies(self.m, value.subject, value.site)
                # A fixed order is noted only to overrule a helper that was judged without its caller.
                if varies is not False or value.site.piece is not self.m.root:
                    self._found(replace(value, varies=varies), path)
        elif isinstance(value, (Either, Run)):
            self._push(value.options if isinstance(value, Either) else value.elements, path)
        elif isinstance(value, (Spread, Sorted)):
            self._encoded = value.inner if isinstance(value, Sorted) else self._encoded
            self._push((value.inner,), path)
        elif isinstance(value, OrderOf):
            self._read_order(value.source, value.site, path)
        elif isinstance(value, (Items, Record)):
            self._read_container(value, path)
        elif isinstance(value, Function) and self.section == "system" and len(path) == 1:
            # A framework calls it for the prompt, as with `instructions=lambda context: ...`.
            self._read_result(value, path)
        else:
            self.open = self.may_be_long = True

    def _read_result(self, function: Function, path: _Path) -> None:
        result = self.m.lazy(RESULT, lambda: self.m.syntax.invoke(self.m, function, None))
        self._push((result,), path)

    def _read_constant(self, value: Const, path: _Path) -> None:
        if isinstance(value.value, str):
            self.size += len(value.value)
            self.open |= isinstance(value, Loose)
            if "{{" in value.value and value.site:
                for found in _template_clocks(value.value, value.site):
                    self._found(found, path)
        elif isinstance(value, Loose) and value.loop in self.m.loops and type(value.value) is int and value.site:
            self._found(Changing(Cause.REQUEST, value.site, "the loop's counter"), path)

    def _read_order(self, source: Value, site: Site, path: _Path) -> None:
        if self.thorough:
            for found, walks in disorder(self.m, source, site):
                if found.cause is not Cause.USER or self.section == "tools":
                    self._found(found, (*dict.fromkeys(walks), *path))

    def _read_container(self, value: Items | Record, path: _Path) -> None:
        if self.thorough:
            self.m.force(value)
        if isinstance(value, Items) and value.is_set:
            self._read_order(value, path[0], path[1:])
        shown = (inner for key, inner in value.fields.items() if key not in _UNREAD_KEYS)
        ordered = isinstance(value, Items) or (RUN in value.fields and self._encoded is None)
        self._push((*([value.fields[RUN]] if ordered else []), *shown, *value.rest), path)

    def _read_object(self, value: Object, path: _Path) -> None:
        # What is named as a system prompt is judged as one, unless it is seen to land elsewhere.
        wanted = self.thorough or names_system_prompt(label(value))
        forced = self.m.force(value) if wanted and not value.built else known(value)
        if forced is not value:
            self._push((forced,), path)
        elif value.built and self.section == "tools":
            shown = (inner for key, inner in value.entries() if key in caching.TOOL_KEYS)
            self._push(tuple(shown), path)
        elif self.section == "tools" and value.fields:
            # A schema from out of sight still has what the code has put in it.
            self._push(tuple(inner for key, inner in value.entries() if key in caching.SCHEMA_PARTS), path)
        elif value.built and value is self._encoded:
            self._push(tuple(inner for _, inner in value.entries() if is_changing(inner)), path)
        elif value.built and "Template" in value.type_name:
            self._push(value.arguments, path)
        elif self.thorough and value.cls and (shows := classes.method(self.m, value.cls.piece, "__str__")):
            self._read_result(Function(shows, receiver=value), path)
        elif self.thorough and (named := _named_change(value)):
            self._found(named, path)
            return
        self.open |= forced is value
        self.may_be_long = self.may_be_long or (forced is value and _may_be_long(value))
        # Frameworks hand tool lists down through many layers, so only a request in sight asks for its callers.
        opens = self.thorough and (
            self.section != "tools" or (self.m.topics & Topic.REQUESTS and not self.m.via.prompts)
        )
        is_given = forced is value or any(link.cls for link in value.lineage()[1:])
        if is_given and opens and (given := _parameter_behind(value)):
            self.m.open_parameters[given] = None


def _may_be_long(value: Object) -> bool:
    return value.name == RESULT or value.name.isupper() or bool(caching.LONG_TEXT.search("_".join(value.steps()[-2:])))


def _parameter_behind(value: Object) -> tuple[Piece, str] | None:
    """The parameter that a value is, or is an item or a trimmed copy of. Of its attributes only a time counts."""
    *steps, top = value.lineage()
    is_part = all(not link.by_attribute or _WORTH_ASKING_CALLERS.fullmatch(link.name) for link in steps)
    return (top.parameter_of, top.name) if top.parameter_of and top.parameter_of.kind == "def" and is_part else None


def _template_clocks(template: str, site: Site) -> Iterator[Changing]:
    for match in changing.TEMPLATE_CLOCK.finditer(template):
        value: Value = clock(site, "datetime", once=False)
        assert isinstance(value, Changing)
        if match["format"] is not None:
            value = method_result(value, "strftime", [Const(match["format"])], {})
        elif name := match["member"]:
            value = transformed(value, partial(_member_of, name))
        if isinstance(value, Changing):
            yield value


def _member_of(name: str, moment: object) -> object:
    found = getattr(moment, name)
    return found() if callable(found) else found


def _named_change(value: Object) -> Changing | None:
    """A value from out of sight whose name shows that it belongs to one request or user."""
    links = [link for link in value.lineage() if link.name != RESULT and not link.name.startswith("[")]
    while links and links[0].name in ("split", "strip", "title", "lower", "upper", "capitalize", "hex"):
        links.pop(0)
    if not links or not links[0].name.lower().rstrip("_").endswith(changing.VALUE_ENDINGS):
        return None
    site = next((link.site for link in links if link.site), None)
    if not site or links[0].is_global or links[0].name.isupper() or _is_setting(links, site):
        return None
    name = "_".join(link.name.strip("_") for link in reversed(links[:2]))
    shown = ".".join(link.name for link in reversed(links[:2]))
    if changing.REQUEST_VALUE.search(name):
        return Changing(Cause.REQUEST, site, f"`{shown}`")
    return Changing(Cause.USER, site, f"`{shown}`") if changing.USER_VALUE.search(name) else None


def _is_setting(links: list[Object], site: Site) -> bool:
    declared_in = site.piece.owner.name if site.piece.owner and site.piece.kind == "statement" else ""
    return bool(changing.SETTINGS.fullmatch(links[1].name if len(links) > 1 else declared_in))


def _key_order_varies(m: Machine, subject: Value, site: Site, depth: int = 0) -> bool | None:
    """True if it is known to vary, False if the source fixes it, and None if neither can be shown."""
    verdicts: list[bool | None] = [False]
    for value in options(m.force(subject)) if depth < 6 else ():
        if isinstance(value, Record):
            if any(found.cause is not Cause.USER for found, _ in disorder(m, value, site)):
                return True
            notes = value.fields.get(RUN)
            walked = [note.source for note in order_notes(notes or Run()) if not _is_in_order(m.force(note.source))]
            # An unknown value under a literal key is far more often a string than another dict.
            nested = [inner for _, inner in value.entries() if _is_container(known(inner))]
            inner_values = [*walked, *value.rest, *nested]
        elif isinstance(value, (Items, Run)):
            inner_values = [
                e.inner if isinstance(e, Spread) else e for e in value.elements if not isinstance(e, OrderOf)
            ]
        elif isinstance(value, Object):
            verdicts.append(False if _has_fixed_order(value) else None)
            continue
        else:
            verdicts.append(None if value is UNKNOWN and not depth else False)
            continue
        verdicts += (_key_order_varies(m, inner, site, depth + 1) for inner in inner_values)
    return True if True in verdicts else None if None in verdicts else False


def _is_in_order(sequence: Value) -> bool:
    return isinstance(sequence, Items) and not order_notes(sequence)


def _is_container(value: Value) -> bool:
    if isinstance(value, Object) and value.annotation:
        named = value.annotation.value if isinstance(value.annotation, cst.Subscript) else value.annotation
        return isinstance(named, cst.Name) and named.value in changing.MAPPING_TYPES
    return isinstance(value, (Record, Items))


def _has_fixed_order(value: Object) -> bool:
    if any(link.annotation and holds_no_dict(link.annotation) for link in value.lineage()):
        return True
    for link in value.lineage():
        if link.dumped or link.qualified.isupper() or link.name.isupper() or changing.FIXED_ORDER.search(link.name):
            return link.name != ANY_KEY or not link.parameter_of
        if link.built or isinstance(link.cls, Class):
            return link is value
    return False


def read_block(m: Machine, section: str, value: Value, site: Site, thorough: bool = True, message: int = 0) -> Block:
    """What a block holds. Unless `thorough`, no further calls are followed to find out."""
    return _Reader(m, section, thorough).read(value, site, message)
