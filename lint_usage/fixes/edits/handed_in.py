"""Counts that were read somewhere else, and reach a sum as plain names, as in `def report(sent, produced, reused)`."""

from typing import Any

import libcst as cst

from lint_usage.analysis.counts import Count
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Sum
from lint_usage.analysis.joins import count_in
from lint_usage.fixes.edits import onward, variables
from lint_usage.fixes.edits.code import Code
from lint_usage.providers.dialects import Role
from lint_usage.rules.judging import Judged


def names_for(code: Code, one: Judged[Any], role: Role) -> dict[str, Count]:
    """The names that hold just this count of the usage in question, and are bound once, before the sum."""
    if not isinstance(one.fact, Sum):
        return {}
    site, found = one.fact.site.node, {}
    for name, value in one.fact.frame.scope.fields.items():
        count = count_in(value)
        terms = [term for formula in count.formulas for term in formula.terms] if count else []
        is_plain = all(term.role is role and term.sign > 0 and not term.rate for term in terms)
        if count and terms and is_plain and any(formula.source is one.source for formula in count.formulas):
            targets = variables.writes(code, (name,), code.walk(code.scope(site)))
            is_whole = all(formula.kinds(one.dialect).total() for formula in count.formulas)
            if is_whole and len(targets) == 1 and variables.precedes(code, targets[0], site):
                found[name] = count
    return found


def use_in(code: Code, site: cst.CSTNode, names: dict[str, Count]) -> cst.Name | None:
    uses = [use for name in names for use in variables.uses(code, (name,), site)]
    return uses[0] if len(uses) == 1 and isinstance(uses[0], cst.Name) else None


def has_no_other_supplier(ev: Evaluation, one: Judged[Any]) -> bool:
    """Whether every call of the function is in sight, and hands it counts that mean the same."""
    site = one.fact.site
    callers = onward.users(ev, site.piece, site.piece.name)
    runs = [fact for fact in ev.facts(Sum) if fact.site == site]
    calls = sum(user.text.count(f"{site.piece.name}(") for user in callers)
    dialects = {a.dialect for run in runs for formula in run.count.formulas for a in ev.attributions(formula.source)}
    is_seen = all(user is ev.root or user in ev.followed for user in callers)
    return is_seen and calls <= len(runs) and dialects == {one.dialect}
