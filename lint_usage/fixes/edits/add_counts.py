"""Adds the cache counts, or the thinking count, to a number that is short of them."""

from typing import Any, NamedTuple

import libcst as cst

from lint_usage.analysis.counts import Reading
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Slot
from lint_usage.finding import Fix
from lint_usage.fixes.edits import handed_in, onward, reach, reads, sums
from lint_usage.fixes.edits.code import Code, NoFix, code_at
from lint_usage.fixes.edits.shapes import callee
from lint_usage.providers.dialects import Role, guess_role
from lint_usage.providers.streams import DELTA
from lint_usage.rules.describing import field_names
from lint_usage.rules.judging import ROLE_OF_KIND, Judged
from lint_usage.rules.problem import Problem
from lint_usage.rules.slots import neighbours


def cache(problem: Problem, ev: Evaluation) -> Fix:
    assert isinstance(problem.fact, Judged)
    return _add(ev, problem.fact, Role.INPUT, problem.fact.missing_cache)


def thinking(problem: Problem, ev: Evaluation) -> Fix:
    assert isinstance(problem.fact, Judged)
    return _add(ev, problem.fact, Role.OUTPUT, "T")


class _Addition(NamedTuple):
    anchor: cst.CSTNode
    missing: list[reach.Missing]
    #: The count that is already there can be None.
    may_be_none: bool


def _add(ev: Evaluation, one: Judged[Any], beside: Role, kinds: str) -> Fix:
    code, roles = code_at(one.fact.site), [ROLE_OF_KIND[kind] for kind in kinds]
    # Part of a count may be there already, as the one-hour writes are part of all writes.
    if any(term.role in roles for term in one.formula.terms):
        raise NoFix
    is_read_here = one.added[beside].site.node in code.order
    anchor, missing, may_be_none = (_from_object if is_read_here else _from_names)(code, ev, one, beside, roles)
    added = [f"({count.text} or 0)" if count.may_be_none else count.text for count in missing]
    if one.dialect.is_text:
        if not is_read_here or callee(anchor) != "int":
            raise NoFix
        added = [f"int({count.text} or 0)" for count in missing]
    is_capped = any(callee(outer) == "min" and code.holds(one.fact.site.node, outer) for outer in code.upwards(anchor))
    is_safe = not is_capped and all(count.is_safe for count in missing) and onward.is_final(code, ev, one, kinds)
    is_safe = is_safe and _is_surely_short(ev, one, beside) and not _upsets_its_record(ev, one)
    return Fix(f"add {field_names(one.dialect, kinds)}", tuple(sums.add_to(code, anchor, added, may_be_none)), is_safe)


def _is_surely_short(ev: Evaluation, one: Judged[Any], beside: Role) -> bool:
    """Names alone do not rule out that the project, or another program, has put an inclusive count under them."""
    reading = one.added[beside]
    if reading.field != one.dialect.path(beside) and beside is Role.OUTPUT:
        return False  # Only the Live API has that name.
    if one.attribution.by_origin:
        return True
    if beside is Role.OUTPUT:
        return not ev.traits.fills_candidates
    text = reading.site.piece.file.text
    return "attr" in reading.how or not all(f'"{vendor}":' in text for vendor in ("openai", "anthropic"))


def _upsets_its_record(ev: Evaluation, one: Judged[Any]) -> bool:
    """A fuller prompt count may exceed a total that is not mended with it, or be priced with no cache count beside."""
    if not isinstance(one.fact, Slot) or not one.missing_cache:
        return False
    if len({"attr" in reading.how for reading in one.source.readings}) > 1:
        return True  # It is read both as a dict and as an object, so the cache count beside it may never arrive.
    beside = neighbours(ev, one.fact)
    totals = (roles for key, roles in beside.items() if guess_role(key) is Role.TOTAL and Role.INPUT in roles)
    if any(Role.OUTPUT not in roles or one.source.stream for roles in totals):
        return True
    return {Role.READ} not in beside.values() and ev.traits.multiplies(one.fact.key)


def _from_object(code: Code, ev: Evaluation, one: Judged[Any], beside: Role, roles: list[Role]) -> _Addition:
    site, reading = one.fact.site.node, _only_reading(one, beside)
    node, is_number = reach.stand_in(code, reads.read_of(code, reading).node, site)
    anchor = _widened(code, node, site, one.formula.priced)
    missing = [reach.missing_count(code, ev, reading, one.attribution, role, anchor) for role in roles]
    may_be_none = not is_number and _may_be_none(code, one, reading, anchor)
    # On a delta, None means "keep the old count", which 0 does not.
    if may_be_none and _is_delta(one, reading):
        missing = [count._replace(is_safe=False) for count in missing]
    return _Addition(anchor, missing, may_be_none)


def _from_names(code: Code, ev: Evaluation, one: Judged[Any], beside: Role, roles: list[Role]) -> _Addition:
    site, present = one.fact.site.node, handed_in.names_for(code, one, beside)
    use, candidates = handed_in.use_in(code, site, present), [handed_in.names_for(code, one, role) for role in roles]
    if not use or not all(candidates):
        raise NoFix
    is_safe = handed_in.has_no_other_supplier(ev, one)
    # A running total and a single request's count do not belong in one sum.
    missing = [
        reach.Missing(name, True, is_safe and bool(count.sums) == bool(present[use.value].sums))
        for name, count in (next(iter(names.items())) for names in candidates)
    ]
    return _Addition(_widened(code, use, site, one.formula.priced), missing, False)


def _only_reading(one: Judged[Any], role: Role) -> Reading:
    """With alternatives, an edit that suits one of them may not suit the other."""
    found = {reading.site: reading for term in one.formula.terms if term.role is role for reading in term.readings}
    if len(found) != 1:
        raise NoFix
    return next(iter(found.values()))


def _widened(code: Code, node: cst.CSTNode, site: cst.CSTNode, is_priced: bool) -> cst.CSTNode:
    """The expression after which the new terms go: not inside a default, a conversion or a `:=`."""
    node = reads.defaulted(code, node)
    parent = code.parent(node)
    if isinstance(parent, cst.AugAssign) and parent.target is node:
        if not isinstance(parent.operator, cst.AddAssign):
            raise NoFix
        return parent.value
    call = code.parent(parent) if isinstance(parent, cst.Arg) else None
    is_conversion = isinstance(call, cst.Call) and len(call.args) == 1 and not is_priced
    outer = call if call and is_conversion else parent if isinstance(parent, cst.NamedExpr) else None
    return _widened(code, outer, site, is_priced) if outer and code.holds(site, outer) else node


def _may_be_none(code: Code, one: Judged[Any], reading: Reading, anchor: cst.CSTNode) -> bool:
    if anchor is not reads.undefaulted(anchor) or isinstance(code.parent(anchor), cst.AugAssign):
        return False
    return one.dialect.fields[reading.field].optional or reading.how in ("get", "getattr") or _is_delta(one, reading)


def _is_delta(one: Judged[Any], reading: Reading) -> bool:
    return reading.event is DELTA and one.dialect.name == "anthropic"
