"""Questions about the keys, keywords and attributes that counts are put under."""

from lint_usage.analysis.counts import CACHE_ROLES, Count
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Slot, Sum
from lint_usage.providers.dialects import Role


def final_slots(ev: Evaluation) -> list[Slot]:
    """The slots, without those that are filled again from the same usage, as by `+=`."""
    final: dict[tuple[object, ...], list[Slot]] = {}
    for slot in ev.facts(Slot):
        for formula in slot.count.formulas:
            earlier = final.setdefault((slot.owner, slot.key, formula.source), [])
            # A constructor that stores a keyword under its own name changes nothing.
            if all(one.count is not slot.count for one in earlier):
                earlier[:] = [*(one for one in earlier if _are_aliases(one.count, slot.count)), slot]
    kept = {slot for slots in final.values() for slot in slots}
    return [slot for slot in ev.facts(Slot) if slot in kept]


def _are_aliases(one: Count, other: Count) -> bool:
    """The same count by other names, of which any one usage has only one."""
    fields, other_fields = ({(reading.role, reading.field) for reading in count.readings()} for count in (one, other))
    return fields.isdisjoint(other_fields) and dict(fields).keys() == dict(other_fields).keys()


def neighbours(ev: Evaluation, slot: Slot) -> dict[str, set[Role]]:
    """The other keys of the same record that hold counts, with the roles in each."""
    others = (other for other in ev.facts(Slot) if other.owner is slot.owner and other.key != slot.key)
    return {other.key: {reading.role for reading in other.count.readings()} for other in others}


def is_replaced(ev: Evaluation, total: Sum) -> bool:
    """Another function then puts a count with the cache under the same key, as on a span."""
    slots = ev.facts(Slot)
    first = next((slot for slot in slots if slot.count is total.count), None)
    if not first:
        return False
    again = (one for one in slots[slots.index(first) :] if one.owner is first.owner and one.key == first.key)
    readings = (one for slot in again if slot.site.piece is not first.site.piece for one in slot.count.readings())
    sources = {formula.source for formula in total.count.formulas}
    return {one.role for one in readings if one.source in sources}.issuperset(CACHE_ROLES)
