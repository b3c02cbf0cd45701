"""Drops a term that adds or subtracts tokens a second time."""

from typing import Any

import libcst as cst

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Sum
from lint_usage.finding import Edit, Fix
from lint_usage.fixes.edits import handed_in, onward, reads, sums, variables
from lint_usage.fixes.edits.code import Code, NoFix, code_at
from lint_usage.fixes.edits.shapes import is_sum, is_zero, path_of, terms
from lint_usage.rules.describing import kind_names
from lint_usage.rules.judging import ROLE_OF_KIND, Judged
from lint_usage.rules.problem import Problem


def added_twice(problem: Problem, ev: Evaluation) -> Fix:
    assert isinstance(problem.fact, Judged)
    return _drop(ev, problem.fact, "".join(kind for kind in "RWT" if problem.fact.kinds[kind] > 1), 1)


def subtracted(problem: Problem, ev: Evaluation) -> Fix:
    assert isinstance(problem.fact, Judged)
    return _drop(ev, problem.fact, "".join(kind for kind in "RW" if problem.fact.kinds[kind] < 0), -1)


def _drop(ev: Evaluation, one: Judged[Any], kinds: str, sign: int) -> Fix:
    if not isinstance(one.fact, Sum):
        raise NoFix
    code, site = code_at(one.fact.site), one.fact.site.node
    roles = [ROLE_OF_KIND[kind] for kind in kinds]
    extra = [term for term in one.formula.terms if term.role in roles and term.sign == sign]
    rest = one.formula._replace(terms=tuple(term for term in one.formula.terms if term not in extra))
    if any(rest.kinds(one.dialect)[kind] != max(sign, 0) for kind in kinds):
        raise NoFix
    unwanted = {reading.site.node for term in extra for reading in term.readings}
    chain = site.value if isinstance(site, cst.AugAssign) else site
    chain = next(
        (node for node in (chain, *filter(is_sum, code.walk(chain))) if _terms_of(code, node, unwanted)), chain
    )
    found = _terms_of(code, chain, unwanted)
    has_one_type = bool(found) and all(reads.has_one_type(code, ev, t.readings[0], one.attribution) for t in extra)
    if not found:
        names = {(name,) for role in roles for name in handed_in.names_for(code, one, role)}
        found = [node for node, _ in terms(chain) if path_of(reads.undefaulted(node)) in names]
        has_one_type = handed_in.has_no_other_supplier(ev, one)
    if not found:
        raise NoFix
    if isinstance(site, cst.AugAssign) and chain is site.value and len(found) == len(terms(chain)):
        edits = [_drop_statement(code, site)]
    else:
        edits = sums.drop(code, chain, found)
    is_safe = has_one_type and onward.is_final(code, ev, one, kinds)
    return Fix(f"drop the term for {kind_names(kinds)}", tuple(edits), is_safe)


def _terms_of(code: Code, chain: cst.CSTNode, unwanted: set[cst.CSTNode]) -> list[cst.CSTNode]:
    return [node for node, _ in terms(chain) if (leaves := _leaves(code, node)) and leaves <= unwanted]


def _leaves(code: Code, node: cst.CSTNode) -> set[cst.CSTNode] | None:
    """The reads that a term adds up, if it does nothing else."""
    node = reads.undefaulted(node)
    if isinstance(node, cst.IfExp) and is_zero(node.orelse):
        has_effect = any(isinstance(one, cst.NamedExpr | cst.Await) for one in code.walk(node.test))
        calls = (one for one in code.walk(node.test) if isinstance(one, cst.Call) and not reads.as_read(one))
        is_pure = not has_effect and all(code.text(call.func) in ("hasattr", "isinstance") for call in calls)
        return _leaves(code, node.body) if is_pure else None
    if is_sum(node) or isinstance(node, cst.BooleanOperation):
        operands = (node.left, node.right) if isinstance(node, cst.BooleanOperation) else dict(terms(node))
        parts = [_leaves(code, operand) for operand in operands]
        return None if None in parts else {leaf for part in parts for leaf in part or ()}
    if isinstance(node, cst.Name):
        targets = variables.writes(code, path_of(node), code.walk(code.scope(node)))
        values = [variables.assigned_value(code, target) for target in targets]
        sources = [value for value in values if not value or not is_zero(value)]
        source = sources[0] if len(sources) == 1 else None
        return _leaves(code, source) if source and code.order[source] < code.order[code.statement(node)] else None
    return {node} if reads.as_read(node) and reads.is_repeatable(node) else None


def _drop_statement(code: Code, statement: cst.AugAssign) -> Edit:
    line, (start, end) = code.parent(statement), code.extent(statement)
    block, rest = code.parent(line), code.line_after(end)
    is_own_line = isinstance(line, cst.SimpleStatementLine) and len(line.body) == 1
    has_company = isinstance(block, cst.IndentedBlock) and len(block.body) > 1
    if not is_own_line or not has_company or "#" in code.file.text[start:end] or rest.lstrip().startswith(";"):
        return code.replace(statement, "pass")
    if "#" in rest:
        return code.edit(start, end + rest.index("#"), "")
    return code.edit(start - len(code.line_before(start)) - 1, end + len(rest), "")
