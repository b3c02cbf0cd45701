"""Questions about the keys, keywords and attributes that counts are put under."""

from __future__ import annotations

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Slot
from lint_usage.providers.dialects import Role


def final_slots(ev: Evaluation) -> list[Slot]:
    """The slots, without those that are filled again from the same usage, as by `+=`."""
    last: dict[tuple[object, ...], Slot] = {}
    for slot in ev.facts(Slot):
        for formula in slot.count.formulas:
            place = slot.owner, slot.key, formula.source
            # A constructor that stores a keyword under its own name changes nothing.
            if place not in last or last[place].count is not slot.count:
                last[place] = slot
    kept = set(map(id, last.values()))
    return [slot for slot in ev.facts(Slot) if id(slot) in kept]


def neighbours(ev: Evaluation, slot: Slot) -> dict[str, set[Role]]:
    """The other keys of the same record that hold counts, with the roles in each."""
    others = (other for other in ev.facts(Slot) if other.owner is slot.owner and other.key != slot.key)
    return {other.key: {reading.role for reading in other.count.readings()} for other in others}
