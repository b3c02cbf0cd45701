"""Adds the cache counts to a dict literal that keeps only input and output."""

import libcst as cst

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Slot
from lint_usage.finding import Fix
from lint_usage.fixes.edits import lists, reach, reads
from lint_usage.fixes.edits.code import NoFix, code_at, expect
from lint_usage.providers.dialects import Role
from lint_usage.rules.describing import field_names
from lint_usage.rules.judging import ROLE_OF_KIND
from lint_usage.rules.problem import Problem


def build(problem: Problem, ev: Evaluation) -> Fix:
    slot, attribution, error = problem.fact, problem.attribution, problem.miscount
    if not isinstance(slot, Slot) or not attribution or not error:
        raise NoFix
    code, value = code_at(slot.site), slot.site.node
    entry = expect(code.parent(value), cst.DictElement)
    literal, like = expect(code.parent(entry), cst.Dict), expect(entry.key, cst.SimpleString)
    inputs = {reading.site: reading for reading in slot.count.readings() if reading.role is Role.INPUT}
    if len(inputs) != 1:
        raise NoFix
    reading = next(iter(inputs.values()))
    reach.stand_in(code, reads.read_of(code, reading).node, value)
    kinds = [kind for kind in "RW" if not error.reported.get(kind)]
    entries = []
    for role in map(ROLE_OF_KIND.__getitem__, kinds):
        count = reach.missing_count(code, ev, reading, attribution, role, value)
        key = code.quoted(attribution.dialect.path(role) or "", entry, like)
        if any(isinstance(other, cst.DictElement) and code.text(other.key) == key for other in literal.elements):
            raise NoFix
        entries.append(f"{key}: {count.text}{' or 0' * count.may_be_none}")
    counts = {other.site.node for other in ev.facts(Slot) if other.owner is slot.owner}
    last = next(other for other in reversed(literal.elements) if other.value in counts)
    return Fix(
        f"keep {field_names(attribution.dialect, kinds)} too", tuple(lists.add_after(code, last, entries)), False
    )
