"""Finds the changing values in a prompt's text or a tool's definition."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from lint_usage.analysis.changes import Cause, Changing, clock, method_result, transformed
from lint_usage.analysis.facts import Block, Change
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.sequences import disorder
from lint_usage.analysis.values import (
    ANY_KEY,
    RESULT,
    RUN,
    UNKNOWN,
    Class,
    Const,
    Either,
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
    options,
)
from lint_usage.providers import caching, changing
from lint_usage.providers.triggers import Topic
from lint_usage.source.outline import Piece
from lint_usage.source.parsing import Site

_MAX_VALUES = 20_000
_Path = tuple[Site, ...]


class _Reader:
    def __init__(self, m: Machine, section: str, thorough: bool) -> None:
        self.m, self.section, self.thorough = m, section, thorough
        self.changes: dict[tuple[Cause, Site], Change] = {}
        self.size, self.open = 0, False
        self._stack: list[tuple[Value, _Path, bool]] = []

    def read(self, value: Value, site: Site) -> Block:
        self._stack.append((value, (site,), False))
        seen: set[Value] = set()
        while self._stack and len(seen) < _MAX_VALUES:
            value, path, keys_sorted = self._stack.pop()
            if value not in seen:
                seen.add(value)
                self._read(value, path, keys_sorted)
        return Block(self.section, tuple(self.changes.values()), self.size, self.open)

    def _push(self, values: tuple[Value, ...], path: _Path, keys_sorted: bool) -> None:
        self._stack += ((value, path, keys_sorted) for value in reversed(values))

    def _found(self, value: Changing, path: _Path) -> None:
        self.changes.setdefault((value.cause, value.site), Change(value, path))

    def _read(self, value: Value, path: _Path, keys_sorted: bool) -> None:
        if isinstance(value, Text):
            # Keep where a value enters the text, and one step in each function after that.
            within = len(path) > 1 and value.site is not None and path[0].piece is value.site.piece
            outer = path[1:] if within else path
            self._push(value.parts, (value.site, *outer) if value.site else path, keys_sorted)
        elif isinstance(value, Const):
            self._read_constant(value, path)
        elif isinstance(value, Changing):
            if value.cause is not Cause.JSON:
                self._found(value, path)
            elif self.thorough and (varies := _key_order_varies(self.m, value.subject, value.site)) is not False:
                self._found(replace(value, varies=bool(varies)), path)
        elif isinstance(value, Either | Run):
            self._push(value.options if isinstance(value, Either) else value.elements, path, keys_sorted)
        elif isinstance(value, Spread | Sorted):
            self._push((value.inner,), path, keys_sorted or isinstance(value, Sorted))
        elif isinstance(value, OrderOf):
            self._read_order(value.source, value.site, path)
        elif isinstance(value, Items | Record):
            self._read_container(value, path, keys_sorted)
        elif isinstance(value, Object):
            self._read_object(value, path, keys_sorted)
        else:
            self.open = True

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

    def _read_container(self, value: Items | Record, path: _Path, keys_sorted: bool) -> None:
        if self.thorough:
            self.m.force(value)
        if isinstance(value, Items) and value.is_set:
            self._read_order(value, path[0], path[1:])
        shown = (inner for key, inner in value.fields.items() if key not in caching.MARKER_KEYS and key != RUN)
        ordered = isinstance(value, Items) or (RUN in value.fields and not keys_sorted)
        self._push((*([value.fields[RUN]] if ordered else []), *shown, *value.rest), path, keys_sorted)

    def _read_object(self, value: Object, path: _Path, keys_sorted: bool) -> None:
        forced = self.m.force(value) if self.thorough and not value.built else known(value)
        if forced is not value:
            self._push((forced,), path, keys_sorted)
        elif value.built and self.section == "tools":
            shown = (inner for key, inner in value.entries() if key in caching.SCHEMA_KEYS or key == "description")
            self._push(tuple(shown), path, keys_sorted)
        elif value.built and "Template" in value.type_name:
            self._push(value.arguments, path, keys_sorted)
        elif named := _named_change(value):
            self._found(named, path)
            return
        self.open |= forced is value
        # Frameworks hand tool lists down through many layers, so only a request in sight asks for its callers.
        opens = self.thorough and (self.section != "tools" or (Topic.REQUESTS in self.m.topics and not self.m.via.prompts))
        if forced is value and opens and (given := _parameter_behind(value)):
            self.m.open_parameters[given] = None


def _parameter_behind(value: Object) -> tuple[Piece, str] | None:
    """The parameter that a value is, or is an item or a trimmed copy of. An attribute of an object does not count."""
    *steps, top = value.lineage()
    is_part = all(not link.by_attribute or link.name in ("strip", "items", "values") for link in steps)
    return (top.parameter_of, top.name) if top.parameter_of and top.parameter_of.kind == "def" and is_part else None


def _template_clocks(template: str, site: Site) -> Iterator[Changing]:
    for match in changing.TEMPLATE_CLOCK.finditer(template):
        value: Value = clock(site, "datetime", once=False)
        assert isinstance(value, Changing)
        if match["format"] is not None:
            value = method_result(value, "strftime", [Const(match["format"])], {})
        elif name := match["member"]:
            value = transformed(
                value, lambda moment, name=name: found() if callable(found := getattr(moment, name)) else found
            )  # type: ignore[misc]
        if isinstance(value, Changing):
            yield value


def _named_change(value: Object) -> Changing | None:
    """A value from out of sight whose name shows that it belongs to one request or user."""
    links = [link for link in value.lineage() if link.name != RESULT and not link.name.startswith("[")]
    while links and links[0].name in ("split", "strip", "title", "lower", "upper", "capitalize", "hex"):
        links.pop(0)
    site = next((link.site for link in links if link.site), None)
    if not links or not site or links[0].is_global or links[0].name.isupper():
        return None
    name = "_".join(link.name.strip("_") for link in reversed(links[:2]))
    shown = ".".join(link.name for link in reversed(links[:2]))
    if changing.REQUEST_VALUE.search(name):
        return Changing(Cause.REQUEST, site, f"`{shown}`")
    return Changing(Cause.USER, site, f"`{shown}`") if changing.USER_VALUE.search(name) else None


def _key_order_varies(m: Machine, subject: Value, site: Site, depth: int = 0) -> bool | None:
    """True if it is known to vary, False if the source fixes it, and None if neither can be shown."""
    verdicts: list[bool | None] = [False]
    for value in options(m.force(subject)) if depth < 6 else ():
        if isinstance(value, Record):
            if any(disorder(m, value, site)):
                return True
            notes = value.fields.get(RUN)
            walked = (
                [note.source for note in notes.elements if isinstance(note, OrderOf)] if isinstance(notes, Run) else []
            )
            # An unknown value under a literal key is far more often a string than another dict.
            nested = [inner for _, inner in value.entries() if isinstance(known(inner), Record | Items)]
            inner_values = [*walked, *value.rest, *nested]
        elif isinstance(value, Items | Run):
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


def _has_fixed_order(value: Object) -> bool:
    for link in value.lineage():
        if link.dumped or link.qualified.isupper() or link.name.isupper() or changing.FIXED_ORDER.search(link.name):
            return link.name != ANY_KEY or not link.parameter_of
        if link.built or isinstance(link.cls, Class):
            return link is value
    return False


def read_block(m: Machine, section: str, value: Value, site: Site, thorough: bool = True) -> Block:
    """What a block holds. Unless `thorough`, no further calls are followed to find out."""
    return _Reader(m, section, thorough).read(value, site)
