"""Turns reads of usage fields into counts, and records where counts go."""

from collections.abc import Iterator
from functools import cache
from itertools import takewhile

from lint_usage.analysis.counts import Count, Reading, Source, Stream
from lint_usage.analysis.facts import Decoded, Escape, Overwrite, Unguarded
from lint_usage.analysis.joins import join
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.values import ABSENT, ANY_KEY, MISSING, RESULT, Object, Value, known, label, options, reachable
from lint_usage.providers.dialects import (
    DETAILS_OBJECTS,
    DIALECTS,
    RAW_PLACES,
    ROLES,
    USAGE_PLACES,
    Dialect,
    Role,
    guess_role,
)
from lint_usage.providers.streams import Event
from lint_usage.source.parsing import Site


def is_usage(value: Object) -> bool:
    return value.is_usage or value.source is not None or _names_usage(value.name)


@cache
def _names_usage(name: str) -> bool:
    return name in USAGE_PLACES or name.lower().endswith("usage")


def event_of(value: Object) -> tuple[Stream, Event] | None:
    """The stream event that an object is, or came out of."""
    for link in value.lineage():
        if link.stream and link.event:
            return link.stream, link.event
        if link.api or link.is_foreign:
            break
    return None


def note_sought(owner: Value, name: str, site: Site) -> None:
    if name == "usage" and isinstance(owner, Object) and owner.is_event and owner.stream and owner.event:
        owner.stream.sought.setdefault(owner.event.name, {})[site] = None


def note_decoded(m: Machine, decoded: Object) -> None:
    """JSON from a line of a stream is the event that the line holds."""
    m.emit(Decoded(decoded))
    if (found := event_of(decoded)) and found[0].is_encoded:
        decoded.stream, decoded.event = found
        decoded.is_event = True


def is_dumped(value: Object) -> bool:
    return any(link.dumped for link in value.lineage())


def is_always_there(member: Value) -> bool:
    """Whether a lookup on a stream event finds this, so that its default is idle. An SDK's unset field is None."""
    if isinstance(member, Count):
        return bool(member.bare) and all(
            reading.order and (reading.how == "getattr-default" or is_dumped(reading.holder)) for reading in member.bare
        )
    return isinstance(member, Object) and member.certain


def may_be_field(owner: Object, name: str) -> bool:
    """Whether reading this name off this object could give a token count."""
    return _names_count(name) or (owner.name in DETAILS_OBJECTS and f"{owner.name}.{name}" in ROLES)


@cache
def _names_count(name: str) -> bool:
    is_count = name.endswith(("okens", "token_count", "TokenCount")) and not name.startswith(("max_", "min_", "count_"))
    return is_count or name in ROLES or "tokens_cache" in name


def locate(owner: Object, name: str) -> tuple[Object, str]:
    """The usage object and the field path, for a name that may be read off a details object."""
    if owner.name in DETAILS_OBJECTS and owner.parent:
        return owner.parent, f"{owner.name}.{name}"
    return owner, name


def source_of(m: Machine, holder: Object) -> Source:
    if holder.source is None:
        stream, event = event_of(holder) or (None, None)
        if stream and event and event.order:
            holder.source = stream.source = stream.source or Source(holder, m.frame, m.claims, stream)
        else:
            holder.source = Source(holder, m.frame, m.claims)
    return holder.source


def read_field(m: Machine, owner: Object, name: str, site: Site, how: str, implicit: bool = False) -> Count | None:
    holder, field = locate(owner, name)
    role = ROLES.get(field) or guess_role(name)
    if not role:
        return None
    m.counting = True
    source = source_of(m, holder)
    event = found[1] if source.stream and (found := event_of(holder)) else None
    if event and event.type and field not in DIALECTS["anthropic"].fields:
        # A handler for several providers also tries names that these events never have.
        event = None
    reading = Reading(source, holder, field, role, site, event, how, implicit, m.claims)
    source.readings.append(reading)
    m.emit(reading)
    is_dereferenced = how == "attribute" or ("attr" not in how and is_dumped(holder))
    if holder is not owner and is_dereferenced and not _is_tested(m, owner) and not catches_none(m):
        m.emit(Unguarded(reading, site, m.claims, owner))
    count = Count.of(reading)
    # In raw JSON an unset field is left out, so the default applies. In an SDK's model it is None.
    return count.defaulted() if how == "get-default" and not is_dumped(holder) else count


def _is_tested(m: Machine, details: Object) -> bool:
    """Each read from a reply of which nothing is known gives a new object, so a test also counts by name."""
    passed = (claim.subject for claim in m.claims if claim.kind == "truthy" and claim.holds)
    return details.tested or any(label(one) == details.name for subject in passed for one in options(subject))


def catches_none(m: Machine) -> bool:
    return "TypeError" in m.catching or "AttributeError" in m.catching


def note_used(m: Machine, count: Count, site: Site) -> None:
    """Record that a count is used in a way that raises on None."""
    for reading in () if catches_none(m) else count.bare:
        if (reading.holder, reading.field) not in reading.source.tested:
            m.emit(Unguarded(reading, site, m.claims))


def inherited_dialect(holder: Object) -> tuple[Dialect, Site | None] | None:
    """The dialect that an object has by its origin: an SDK call, an annotation or a stream event."""
    # An item of a table of usage, or what `result.usage()` gives.
    is_unnamed = holder.name.startswith(ANY_KEY[0]) or (holder.name == RESULT and label(holder) == "usage")
    place = holder.parent.name if is_unnamed and holder.parent else holder.name
    stream = (event_of(holder) or (None,))[0]
    converted = takewhile(lambda link: link.name not in RAW_PLACES, holder.lineage())
    origin = next((link for link in converted if link.dialect), None)
    dialect = origin.dialect if origin else DIALECTS[stream.protocol.dialect] if stream else None
    if not dialect:
        return None
    evidence = (origin.evidence or origin.site) if origin else stream.site if stream else None
    if origin and origin.is_usage and (origin is holder or origin is holder.parent):
        return dialect, evidence
    family = (dialect, *(other for other in DIALECTS.values() if other.variant_of == dialect.name))
    return next(((member, evidence) for member in family if place in member.found_at), None)


def all_fields(m: Machine, holder: Object, site: Site) -> dict[str, Count]:
    """The counts in a copy of a whole usage object, or none if its dialect is not known."""
    found = inherited_dialect(holder) if is_usage(holder) else None
    paths = [path for path in found[0].fields if "." not in path] if found else []
    return {path: count for path in paths if (count := read_field(m, holder, path, site, "key", implicit=True))}


def if_set(count: Count) -> Value:
    """A count as an entry of a dict that leaves out unset fields."""
    for reading in count.readings():
        reading.sparse = True
    return join((count.defaulted(), MISSING))


def _holds_usage(value: Object) -> bool:
    return bool(value.api or value.event or is_usage(value) or (value.name == "message" and event_of(value)))


def escape(m: Machine, site: Site, how: str, *values: Value) -> None:
    if not m.counting or m.muted:
        return
    readings: list[Reading] = []
    objects: list[Object] = []
    for value in reachable(*values):
        if isinstance(value, Object):
            objects += (value,) if _holds_usage(value) else ()
        elif type(value) is Count and not value.is_free:
            readings += value.readings()
    if readings or objects:
        m.emit(Escape(frozenset(readings), frozenset(objects), site, how))


def streamed(value: Value) -> Iterator[Reading | Object]:
    """The counts and the usage objects in a value that came with a stream's events."""
    for inner in reachable(value):
        if isinstance(inner, Count):
            yield from (reading for reading in inner.readings() if reading.order and reading.role is not Role.OTHER)
        elif isinstance(inner, Object) and inner.name in USAGE_PLACES and (found := event_of(inner)) and found[1].order:
            yield inner


def _is_never_stored_unset(m: Machine, reading: Reading) -> bool:
    """A walk over a sparse dict does not come to an unset field, and a lookup of one raises."""
    return reading.sparse or (reading.how == "key" and not is_dumped(reading.holder) and "KeyError" in m.catching)


def note_store(m: Machine, old: Value, new: Value, site: Site, gathers: bool = True) -> Overwrite | None:
    """Record a store of something that came with a stream event."""
    if not m.streamed or m.muted or not (fresh := tuple(streamed(new))):
        return None
    if isinstance(count := known(new), Count) and all(_is_never_stored_unset(m, one) for one in count.readings()):
        return None
    earlier = tuple(streamed(old))
    if not earlier and old is not ABSENT:
        return None
    fact = Overwrite(earlier, fresh, site, m.claims, gathers)
    m.emit(fact)
    return fact
