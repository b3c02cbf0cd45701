"""Reads a field under the name that its provider gives it."""

from collections.abc import Iterator

import libcst as cst

from lint_usage.analysis.counts import CACHE_ROLES, Reading
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Sum
from lint_usage.finding import Edit, Fix
from lint_usage.fixes.edits import reads, sums
from lint_usage.fixes.edits.code import Code, NoFix, code_at
from lint_usage.fixes.edits.shapes import is_none, path_of, string_of
from lint_usage.providers.dialects import Dialect, Role
from lint_usage.rules.problem import Problem


def build(problem: Problem, ev: Evaluation) -> Fix:
    """Every read of the wrong name in the function changes at once, since one right name silences the rule."""
    reading, attribution = problem.fact, problem.attribution
    assert isinstance(reading, Reading) and attribution
    code, dialect = code_at(reading.site), attribution.dialect
    field = dialect.path(reading.role)
    if not field or "." in field + reading.field or reads.is_shared(ev, reading, attribution):
        raise NoFix
    alike = {one.site: one for one in reading.source.readings if one.field == reading.field}.values()
    edits = [edit for one in alike for edit in _renamed(code, reads.read_of(code, one), field, dialect)]
    tests = _tests(code, reads.read_of(code, reading))
    edits += (code.replace(name, name.value.replace(reading.field, field)) for name in tests)
    is_safe = all(reads.has_one_type(code, ev, one, attribution) and _means_the_same(ev, one, dialect) for one in alike)
    # If only a caller shows the provider, another caller may need the name as it is.
    is_shown_here = attribution.evidence is not None and attribution.evidence.piece is reading.site.piece
    return Fix(f"read {field}", tuple(edits), is_safe and is_shown_here)


def _renamed(code: Code, read: reads.Read, field: str, dialect: Dialect) -> list[Edit]:
    optional = dialect.fields[field].optional
    if optional and read.how == "key":
        edit = code.replace(read.node, reads.spell(code, read, field, read.node))
    else:
        edit = code.replace(read.name, read.name.value.replace(read.field, field))
    gave_none = read.how in ("get", "getattr") and (not read.default or is_none(read.default))
    needs_default = optional and not gave_none and not _has_fallback(code, read.node)
    return [edit, *(sums.or_zero(code, read.node) if needs_default else ())]


def _has_fallback(code: Code, node: cst.CSTNode) -> bool:
    parent = code.parent(node)
    return isinstance(parent, cst.BooleanOperation) and isinstance(parent.operator, cst.Or) and parent.left is node


def _tests(code: Code, read: reads.Read) -> Iterator[cst.SimpleString]:
    """The wrong name in `hasattr(usage, name)` and `name in usage`."""
    for node in code.walk(code.scope(read.node)):
        match node:
            case cst.Call(cst.Name("hasattr"), [cst.Arg(holder), cst.Arg(cst.SimpleString() as name)]) | cst.Comparison(
                cst.SimpleString() as name, [cst.ComparisonTarget(cst.In() | cst.NotIn(), holder)]
            ) if string_of(name) == read.field and path_of(holder) == path_of(read.holder):
                yield name


def _means_the_same(ev: Evaluation, reading: Reading, dialect: Dialect) -> bool:
    """A borrowed name may come with the other provider's arithmetic, which a count that is always 0 has hidden."""
    if reading.role is Role.INPUT:
        return not dialect.exclusive
    formulas = (formula for fact in ev.facts(Sum) for formula in fact.count.formulas)
    beside_input = (formula for formula in formulas if any(term.role is Role.INPUT for term in formula.terms))
    signs = {term.sign for formula in beside_input for term in formula.terms if reading in term.readings}
    return reading.role not in CACHE_ROLES or signs <= {1 if dialect.exclusive else -1}
