"""Lays out tools, a system prompt and messages as blocks in the order of caching, with their breakpoints."""

from collections.abc import Iterable
from itertools import count, cycle, islice, product

from lint_usage.analysis import access
from lint_usage.analysis.contents import read_block
from lint_usage.analysis.facts import Block, Breakpoint
from lint_usage.analysis.joins import present
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.sequences import exact_elements
from lint_usage.analysis.values import (
    MISSING,
    UNKNOWN,
    Const,
    Items,
    Mutable,
    Object,
    OrderOf,
    Record,
    Run,
    Spread,
    Value,
    is_blank,
    known,
    label,
    options,
)
from lint_usage.providers import caching
from lint_usage.source.parsing import Site

Layouts = list[list[Block]]

_MAX_LAYOUTS = 8
_MAX_BLOCKS = 400
_ROLE_NAMES = {"human": "user", "ai": "assistant", "model": "assistant", "tool": "assistant", "developer": "system"}


def in_sequence(parts: Iterable[Layouts]) -> Layouts:
    layouts: Layouts = [[]]
    for part in parts:
        tails = part or [[]]
        # Where there are too many combinations, each choice is still kept in one of them.
        few = len(layouts) * len(tails) <= _MAX_LAYOUTS
        pairs = product(layouts, tails) if few else zip(cycle(layouts), cycle(tails))
        layouts = [head + tail for head, tail in islice(pairs, _MAX_LAYOUTS)]
    return layouts


def role_of(m: Machine, value: Mutable) -> str | None:
    """A message's role: system, user or assistant, or "unknown" if it has one that cannot be told."""
    short_name = value.type_name.rpartition(".")[2]
    for role, pattern in caching.MESSAGE_TYPES.items() if short_name else ():
        if pattern.match(short_name):
            return role
    if "role" not in value.fields:
        return None
    names = {label(one).lower() for one in options(present(value.fields["role"]))}
    roles = {"system" if "system" in name else _ROLE_NAMES.get(name, name) for name in names}
    return roles.pop() if len(roles) == 1 and roles <= {"system", "user", "assistant"} else "unknown"


def is_cache_point(value: Mutable) -> bool:
    names = (value.type_name.rpartition(".")[2], label(value))
    return "cachePoint" in value.fields or not caching.MARKER_TYPES.isdisjoint(names)


def breakpoint_of(m: Machine, marker: Value, site: Site, owner: Mutable | None = None) -> Breakpoint | None:
    if marker is MISSING or not access.is_marker(m, marker):
        return None
    ttls = set()
    for one in options(m.force(marker)):
        if isinstance(one, Mutable):
            is_whole = not one.rest and (isinstance(one, Record) or (isinstance(one, Object) and one.built))
            for ttl in options(m.force(one.fields.get("ttl", MISSING if is_whole else UNKNOWN))):
                ttls.add("5m" if is_blank(ttl) else str(ttl.value) if type(ttl) is Const else "?")
    found = options(marker)
    return Breakpoint(site, frozenset(ttls), owner=owner, choices=((found, found[0]),) if len(found) > 1 else ())


def _chosen(blocks: list[Block], choice: tuple[Value, ...], option: Value) -> list[Block]:
    return [
        block._replace(breakpoint=mark._replace(choices=(*mark.choices, (choice, option))))
        if (mark := block.breakpoint)
        else block
        for block in blocks
    ]


class Layout:
    def __init__(self, m: Machine, site: Site) -> None:
        self.m, self.site = m, site
        self._messages = count(1)
        self._open: set[Value] = set()
        self._budget = _MAX_BLOCKS

    def blocks(self, value: Value, section: str, message: int = 0, site: Site | None = None) -> Layouts:
        """`section` is "messages" until a role shows what it is."""
        site = site or self.site
        is_turn = section in ("user", "assistant")
        found = options(known(value) if is_turn else self.m.force(value))
        self._budget -= 1
        layouts: Layouts = []
        for one in found:
            if not is_blank(one) and one not in self._open and self._budget > 0:
                self._open.add(one)
                inner = filter(None, self._blocks(one, section, message, site))
                layouts += inner if len(found) == 1 else (_chosen(blocks, found, one) for blocks in inner)
                self._open.remove(one)
        if found and isinstance(value, Object) and value not in found and (mark := self._marked_within(value)):
            layouts = in_sequence([layouts, [[Block("unknown", open=True, breakpoint=mark, message=message)]]])
        return layouts[:_MAX_LAYOUTS]

    def _blocks(self, value: Value, section: str, message: int, site: Site) -> Layouts:
        if isinstance(value, (Items, Run)):
            pair = exact_elements(value)
            role = _ROLE_NAMES.get(label(pair[0]), label(pair[0])) if pair and isinstance(pair[0], Const) else ""
            if pair and len(pair) == 2 and section == "messages" and role in ("system", "user", "assistant"):
                return self.blocks(pair[1], role, next(self._messages), site)
            return in_sequence(self._element(element, section, message, site) for element in value.elements)
        if isinstance(value, Mutable):
            return in_sequence([[self._marked_earlier(value)], self._mapping(value, section, message, site)])
        return [[self._text(value, "user" if section == "messages" else section, message, site)]]

    def _element(self, element: Value, section: str, message: int, site: Site) -> Layouts:
        if isinstance(element, OrderOf):
            block = self._text(element, section, message, site) if section in ("tools", "system") else None
            return [[block]] if block and block.changes else []
        return self.blocks(element.inner if isinstance(element, Spread) else element, section, message, site)

    def _text(self, value: Value, section: str, message: int, site: Site, thorough: bool = False) -> Block:
        thorough |= section in ("tools", "system")
        return read_block(self.m, section, value, site, thorough, message)

    def _mapping(self, value: Mutable, section: str, message: int, site: Site) -> Layouts:
        fields, short_name = value.fields, value.type_name.rpartition(".")[2]
        place = value.site or site
        marker = fields.get("cache_control", MISSING)
        mark = breakpoint_of(self.m, marker, value.sites.get("cache_control", place), value)
        if is_cache_point(value):
            point = breakpoint_of(self.m, fields.get("cachePoint", value), place, value)
            return [[Block(section if section != "messages" else "unknown", breakpoint=point, message=message)]]
        if short_name in caching.MARKED_BLOCK_TYPES and not is_blank(fields.get("cache", UNKNOWN)):
            mark = Breakpoint(place, frozenset({"?"}))
        if caching.OPENAI_MARKER in fields:
            mark = Breakpoint(value.sites.get(caching.OPENAI_MARKER, place), frozenset({"?"}))
        if section == "tools":
            if "tools" in fields and not mark:
                return self.blocks(fields["tools"], section, message, site)
            return [[self._text(value, section, message, site)._replace(breakpoint=mark or self._marked_within(value))]]
        if role := role_of(self.m, value):
            # A message's own role beats the name of the function that returns it.
            is_named_wrongly = section == "system" and role != "unknown"
            section, message = role if section == "messages" or is_named_wrongly else section, next(self._messages)
        elif section == "messages":
            section = "unknown"
        key = next((key for key in ("text", "content", "parts", "blocks") if key in fields), None)
        arguments = value.arguments if isinstance(value, Object) and value.built and role else ()
        if key == "text" or (key is None and not arguments):
            inner = fields["text"] if key else value
            block = self._text(inner, section, message, value.sites.get("text", site), thorough=mark is not None)
            return [[block._replace(breakpoint=mark or self._marked_within(value))]]
        layouts = self.blocks(fields[key] if key else arguments[0], section, message, value.sites.get(key or "", place))
        if mark:
            return in_sequence([layouts, [[Block(section, breakpoint=mark, message=message)]]])
        return layouts or [[Block(section, message=message)]]

    def _marked_earlier(self, value: Mutable) -> list[Block]:
        """The markers on further turns of an unknown history, counted from its end. `_marked_within` gives one."""
        turns = (one for name, one in value.children.items() if name[:2] == "[-") if isinstance(value, Object) else ()
        marks = list(filter(None, (self._marked_within(turn, 1) for turn in turns)))
        return [Block("unknown", open=True, breakpoint=mark) for mark in marks[1:]]

    def _marked_within(self, value: Mutable, depth: int = 0) -> Breakpoint | None:
        """A marker that the code has set somewhere inside an unknown value, as on `history[-1]["content"][-1]`."""
        if depth and "cache_control" in value.fields:
            site = value.sites.get("cache_control", self.site)
            return breakpoint_of(self.m, value.fields["cache_control"], site, value)
        children = value.children.values() if isinstance(value, Object) and depth < 5 else ()
        stored = [one for key in ("content",) if depth and key in value.fields for one in options(value.fields[key])]
        inner = [e for one in stored if isinstance(one, Items) for e in one.elements if isinstance(e, Mutable)]
        return next(filter(None, (self._marked_within(child, depth + 1) for child in (*children, *inner))), None)


def settled(layout: list[Block]) -> list[Block]:
    """A system message that follows another turn leaves the prefix before it intact."""
    first_turn = next((i for i, block in enumerate(layout) if block.section not in ("tools", "system")), len(layout))
    return [
        block._replace(section="later-system") if index > first_turn and block.section == "system" else block
        for index, block in enumerate(layout)
    ]
