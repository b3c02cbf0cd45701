"""Reads and stores members. An attribute, a key, `.get` and `getattr` all come to the same here."""

from collections.abc import Callable
from functools import partial

from lint_usage.analysis import classes, usage
from lint_usage.analysis.changes import Changing, member_of_clock, transformed
from lint_usage.analysis.counts import Count
from lint_usage.analysis.facts import Marker, Slot, Unmark
from lint_usage.analysis.joins import count_in, each, join, present
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant, external, module_member
from lint_usage.analysis.prompt_names import names_system_prompt
from lint_usage.analysis.sequences import any_element, element_at, loop_notes, unknown_item
from lint_usage.analysis.values import (
    ABSENT,
    ANY_KEY,
    MISSING,
    NOTHING,
    RUN,
    UNKNOWN,
    Class,
    Const,
    Either,
    Items,
    Loose,
    Module,
    Mutable,
    Object,
    Record,
    Run,
    Value,
    is_blank,
    is_string,
    known,
    label,
    options,
)
from lint_usage.providers import caching
from lint_usage.providers.dialects import DETAILS_OBJECTS, ROLES, USAGE_PLACES
from lint_usage.providers.sinks import SESSION_STATE
from lint_usage.providers.streams import DELTA
from lint_usage.source.parsing import Site


def member(m: Machine, owner: Value, name: str, site: Site, how: str = "attribute") -> Value:
    """`owner.name` or `owner[name]`. MISSING is among the options where a dict may lack the key."""
    if owner.resolved is None and type(owner) is not Either:
        found = _member(m, owner, name, site, how)
    else:
        found = each(owner, lambda one: _member(m, one, name, site, how))
    if name in ROLES and any(count_in(getattr(one, "fields", {}).get(name, MISSING)) for one in options(owner)):
        m.given_own_counts.add(site.piece)
    return found


def _member(m: Machine, owner: Value, name: str, site: Site, how: str) -> Value:
    if isinstance(owner, Object):
        return _object_member(m, owner, name, site, how)
    if isinstance(owner, Record):
        found = owner.fields.get(name, MISSING)
        if name in USAGE_PLACES and _is_placeholder(m, found):
            found = owner.fields[name] = Object(name, site=site)
        if MISSING not in options(found):
            return _shared_with(owner, found)
        others = _from_rest(owner, lambda rest: member(m, rest, name, site, how))
        others += [owner.fields[ANY_KEY], MISSING] if ANY_KEY in owner.fields else []
        return present(found, join(others) if others else MISSING)
    if isinstance(owner, Module):
        if count := count_in(m.scope_of(owner.path).fields.get(name, MISSING)):
            return count
        return present(module_member(m, owner, name), external(name, site))
    if isinstance(owner, Class):
        unknown = Object(name, Object(owner.piece.name), site)
        # A query, or a constructor inherited from a library: `Row.query.all()`, `Model.model_validate(...)`.
        unknown.item_cls = owner
        return present(classes.class_member(m, owner, name), unknown)
    if isinstance(owner, Changing):
        return member_of_clock(owner, name)
    if name in USAGE_PLACES and type(owner) is Loose and owner.loop in m.loops and not m.streamed:
        # `reply = None` ahead of a loop that reads the reply of its turn before.
        return member(m, m.memo.setdefault(owner, Object("", site=site)), name, site, how)
    if is_blank(owner):
        return owner if owner is ABSENT else NOTHING
    return _object_member(m, Object("", site=site), name, site, how) if owner is UNKNOWN else UNKNOWN


def _is_placeholder(m: Machine, value: Value) -> bool:
    """The inner dict of `self.reply = {"usage": {}}`, which other code has filled by the time that it is read."""
    site = value.site if isinstance(value, Record) and not value.inside() else None
    return site is not None and site.piece in m.run_for_state


def _from_rest(owner: Mutable, look: Callable[[Value], Value]) -> list[Value]:
    """Look in what was unpacked into a dict. After `x.d = {**x.d}` that may turn out to be the dict itself."""
    rest, owner.rest = owner.rest, ()
    try:
        return [look(one) for one in rest]
    finally:
        owner.rest = rest


def _shared_with(owner: Mutable, value: Value) -> Value:
    if owner.shared and isinstance(value, Mutable):
        value.shared = True
    return value


def _object_member(m: Machine, owner: Object, name: str, site: Site, how: str) -> Value:
    if name in owner.fields:
        stored = owner.fields[name]
        if MISSING not in options(stored):
            return _shared_with(owner, stored)
        return present(stored, _unstored_member(m, owner, name, site, how))
    return _unstored_member(m, owner, name, site, how)


def _unstored_member(m: Machine, owner: Object, name: str, site: Site, how: str) -> Value:
    if owner.event and owner.is_event:
        usage.note_sought(owner, name, site)
        if name in owner.event.lacks:
            return ABSENT
    if name == "usage" and owner.name == "delta" and owner.parent and owner.parent.event is DELTA:
        return MISSING
    found = usage.event_of(owner) if name in ("finish_reason", "finishReason") else None
    if found and name in found[1].has | found[1].lacks:
        return Const("stop") if name in found[1].has else ABSENT
    if owner.qualified:
        if m.counting and (owner.qualified, name) == SESSION_STATE:
            return known(m.memo.setdefault(SESSION_STATE, Object(name, site=site)))
        return external(f"{owner.qualified}.{name}", site)
    if name == "__dict__":
        owner.dumped |= usage.is_usage(owner)
        return owner
    if usage.may_be_field(owner, name):
        stored = owner.fields.get(name)
        if (forced := m.force_for_counts(owner)) is not owner or owner.fields.get(name) is not stored:
            return member(m, forced, name, site, how)
        if (value := _count_member(m, owner, name, site, how)) is not None:
            return value
    if name not in owner.children:
        child = owner.children[name] = Object(name, owner, site)
        child.born, child.is_global, child.shared = owner.born, owner.is_global, not owner.built
        child.by_attribute = how in ("attribute", "getattr")
        child.resolve = partial(_settle, m, child, how)
        if owner.event and owner.is_event and name in owner.event.has:
            child.certain = True
        m.counting |= name in DETAILS_OBJECTS
        if name in USAGE_PLACES:
            _note_usage(m, child)
    return known(owner.children[name])


def _note_usage(m: Machine, holder: Object) -> None:
    m.counting = True
    if found := usage.event_of(holder):
        stream, event = found
        if not m.handling and not m.loops and not stream.taken.keys() - {"first"} and event.order == 2:
            stream.taken_after = holder
        stream.taken.setdefault(event.name, holder)
        holder.certain |= stream.protocol.dialect == "anthropic" and bool(event.order)


def _settle(m: Machine, child: Object, how: str) -> Value:
    owner = child.parent
    assert owner and child.site
    if (forced := m.force(owner)) is not owner:
        value = present(member(m, forced, child.name, child.site, how))
        return child if value is NOTHING or value is UNKNOWN else value
    child.item_cls = child.item_cls or owner.item_cls
    if owner.built and child.name in owner.fields:
        return present(owner.fields[child.name], child)
    found = classes.instance_member(m, owner, child.name) if owner.cls else MISSING
    if found is MISSING and owner.rest:
        found = present(join(member(m, rest, child.name, child.site, how) for rest in owner.rest))
    return child if found in (MISSING, NOTHING, UNKNOWN) else found


def _count_member(m: Machine, owner: Object, name: str, site: Site, how: str) -> Value | None:
    """A field that looks like a count, on an object where this code has not stored it."""
    if owner.rest:
        # A details object that was spread into this one is not dereferenced again by this read.
        return join(
            _from_rest(
                owner, lambda rest: member(m, rest, name, site, "key" if label(rest) in DETAILS_OBJECTS else how)
            )
        )
    if owner.cls:
        piece = owner.cls.piece
        if owner.built or classes.method(m, piece, name):
            return present(classes.instance_member(m, owner, name), UNKNOWN)
        if owner.name != "self" and name in ROLES and (instances := m.syntax.instances(m, piece)):
            return join(member(m, instance, name, site, how) for instance in instances)
    elif owner.built or usage.locate(owner, name)[0].built:
        return UNKNOWN
    in_details = owner.name in DETAILS_OBJECTS
    if name in ROLES or in_details or owner.cls or usage.is_usage(owner) or "cache" in name.lower():
        return usage.read_field(m, owner, name, site, how)
    return None


def item(m: Machine, owner: Value, index: int | None, site: Site) -> Value:
    """`owner[index]`, with None for an index or key that is not known."""
    return each(owner, lambda one: _item(m, one, index, site))


def _item(m: Machine, owner: Value, index: int | None, site: Site) -> Value:
    if isinstance(owner, Items):
        return _shared_with(owner, any_element(m, owner) if index is None else element_at(m, owner, index))
    if isinstance(owner, Record):
        values = [value for _, value in owner.entries()]
        found = present(join((*values, *_from_rest(owner, lambda rest: _item(m, rest, None, site)))))
        if found is NOTHING or (m.counting and _is_any_of_several_counts(found)):
            unknown = Object(ANY_KEY, site=site)
            unknown.arguments = tuple(values)
            return unknown
        return _shared_with(owner, found)
    if isinstance(owner, Changing):
        return UNKNOWN if index is None else transformed(owner, lambda sample: sample[index])
    if isinstance(owner, Object):
        return _object_item(m, owner, index, site)
    return NOTHING if is_blank(owner) else UNKNOWN


def _is_any_of_several_counts(value: Value) -> bool:
    count = count_in(value)
    return count is not None and len({formula.terms[0].role for formula in count.formulas}) > 1


def _object_item(m: Machine, owner: Object, index: int | None, site: Site) -> Value:
    if owner.built and owner.cls and index is not None and 0 <= index < len(owner.fields):
        return list(owner.fields.values())[index]
    if index is None and usage.is_usage(owner):
        usage.escape(m, site, "kept", owner)
    name = ANY_KEY if index is None else f"[{index}]"
    if name not in owner.children:
        child = owner.children[name] = unknown_item(m, owner, name)
        child.born, child.is_global, child.shared, child.site = owner.born, owner.is_global, True, site
        anywhere = child.resolve
        assert anywhere
        child.resolve = lambda: anywhere() if (found := m.force(owner)) is owner else item(m, found, index, site)
    return known(owner.children[name])


def store(m: Machine, owner: Value, key: str, value: Value, site: Site, whole: Site | None = None) -> None:
    """`owner.key = value` or `owner[key] = value`. `site` is the value's, and `whole` the statement's."""
    is_count = m.counting and count_in(value)
    for one in options(constant(m, owner) if is_count and key.isupper() else owner):
        if isinstance(one, Module) and is_count:
            m.write(m.scope_of(one.path), key, value)
            usage.escape(m, site, "kept", value)
        if not isinstance(one, (Record, Object)):
            continue
        if m.streamed and key != ANY_KEY:
            usage.note_store(m, _previous(m, one, key, site), value, whole or site)
        if key == ANY_KEY:
            note_order(m, one)
        m.write(one, key, join((one.fields[key], value)) if key == ANY_KEY and key in one.fields else value)
        note_entry(m, one, key, value, site)
        if one.shared or isinstance(one, Object):
            usage.escape(m, site, "kept", _shared_with(one, value))


def remove(m: Machine, owner: Value, key: str, site: Site) -> None:
    """`del owner[key]`. Which marker goes is seldom clear, so the rules are only told that one does."""
    if key in caching.MARKER_KEYS:
        m.emit(Unmark(site))
    elif isinstance(owner, Record) and key in owner.fields:
        m.write(owner, key, MISSING)


def note_order(m: Machine, mapping: Mutable) -> None:
    """A dict that gains unknown keys in a loop has them in the loop's order."""
    if isinstance(mapping, Record) and (notes := loop_notes(m, mapping)):
        earlier = mapping.fields.get(RUN)
        m.write(mapping, RUN, Run((*(earlier.elements if isinstance(earlier, Run) else ()), *notes)))


def _previous(m: Machine, owner: Mutable, key: str, site: Site) -> Value:
    if key in USAGE_PLACES and key not in owner.fields and isinstance(owner, Object) and usage.event_of(owner):
        return member(m, owner, key, site)
    if key in owner.fields or key not in ROLES:
        return owner.fields.get(key, MISSING)
    holders = (found for found in map(known, (owner, *owner.rest)) if isinstance(found, Object))
    counts = (usage.all_fields(m, holder, site).get(key) for holder in holders if usage.event_of(holder))
    return next((count for count in counts if isinstance(count, Count)), MISSING)


def note_entry(m: Machine, owner: Mutable, key: str, value: Value, site: Site) -> None:
    """Emit the facts for a value that has been put under a key, by any means."""
    owner.sites[key] = site
    for one in options(value):
        if isinstance(one, Mutable):
            one.held_in = owner, key
    if m.muted:
        return
    if m.counting and (count := count_in(value)):
        m.emit(Slot(owner, key, count, _where_chosen(m, key, count, site), m.claims))
    elif key in caching.MARKER_KEYS:
        if is_marker(m, value):
            m.emit(Marker(owner, value, site, m.loops, m.claims + m.set_only_if.get(value, ())))
            m.candidates.append(("block", owner, site))
    elif key == "role":
        m.candidates.append(("message", owner, site))
    elif key in caching.SCHEMA_KEYS:
        m.candidates.append(("schema", owner, site))
    elif ("sys" in key and names_system_prompt(key)) or (key == "content" and _is_system_message(m, owner)):
        m.candidates.append(("system", value, site))


def _is_system_message(m: Machine, message: Mutable) -> bool:
    """The path in hand has tested its role."""
    role = message.children.get("role") if isinstance(message, Object) else None
    tests = (claim for claim in m.claims if claim.subject is role and claim.kind == "equals" and claim.holds)
    return role is not None and any(label(claim.other) in caching.SYSTEM_ROLES for claim in tests)


def _where_chosen(m: Machine, key: str, count: Count, site: Site) -> Site:
    """A setter that is handed both the key and the count is not where the one was chosen for the other."""
    for frame in m.frame.chain():
        if key not in (label(value) for value, _ in frame.given):
            break
        site = next((place for value, place in frame.given if count_in(value) is count), site)
    return site


def is_marker(m: Machine, value: Value) -> bool:
    """`cache_control` is also an HTTP header, whose value is a string."""
    found = options(m.force(value))
    return not any(map(is_string, found)) and any(isinstance(one, (Record, Object)) for one in found)


def merge(m: Machine, target: Mutable, addition: Value, site: Site, whole: Site | None = None) -> None:
    """`target.update(addition)`, and `**addition` in a dict or a call."""
    found = [one for one in options(addition) if not is_blank(one)]
    for one in found:
        for key, value in _entries(m, target, one, site).items():
            if len(found) > 1 or MISSING in options(value):
                value = present(join((value, MISSING)), _previous(m, target, key, site))
            place = one.sites.get(key, site) if isinstance(one, Mutable) else site
            store(m, target, key, value, place, whole or site)


def _entries(m: Machine, target: Mutable, addition: Value, site: Site) -> dict[str, Value]:
    if isinstance(addition, Record):
        target.rest += addition.rest
        target.pending += addition.pending
        if RUN in addition.fields:
            m.write(target, RUN, addition.fields[RUN])
        return dict(addition.entries())
    if not isinstance(addition, Object):
        target.rest += (UNKNOWN,)
        return {}
    if addition.built and not addition.pending:
        target.rest += addition.rest
        return dict(addition.entries())
    if addition is not target:
        target.rest += (addition,)
    return {**usage_entries(m, addition, site), **dict(addition.entries())}


def usage_entries(m: Machine, holder: Object, site: Site) -> dict[str, Value]:
    """The fields of a usage object from a stream, as a dict has them. In raw JSON an unset one is missing."""
    if not m.streamed or not usage.event_of(holder):
        return {}
    is_model = usage.is_dumped(holder) or holder.by_attribute
    fields = usage.all_fields(m, holder, site)
    return {path: count if is_model else usage.if_set(count) for path, count in fields.items()}
