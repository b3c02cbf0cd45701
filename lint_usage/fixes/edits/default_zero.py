"""Makes a count that can be None into 0 before it is used in arithmetic."""

import libcst as cst

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Unguarded
from lint_usage.finding import Edit, Fix
from lint_usage.fixes.edits import reads, sums
from lint_usage.fixes.edits.code import Code, NoFix, code_at
from lint_usage.fixes.edits.shapes import is_loose, is_none, path_of
from lint_usage.rules.accounting import nullable_usage_arithmetic
from lint_usage.rules.problem import Problem

_MESSAGE = "count None as 0"
_DIVISIONS = (cst.Divide, cst.FloorDivide, cst.Modulo, cst.DivideAssign)


def build(problem: Problem, ev: Evaluation) -> Fix:
    use = problem.fact
    assert isinstance(use, Unguarded)
    code = code_at(problem.site)
    if use.details:
        return _through_details(code, use)
    if problem.site != use.site:
        # The arithmetic is in another function, and other users of the value may test it for None.
        return Fix(_MESSAGE, tuple(sums.or_zero(code, reads.read_of(code, use.reading).node)), False)
    # The other operands of the statement are the same finding, so they are fixed with it.
    statement = code.statement(use.site.node)
    alike = (other for other in nullable_usage_arithmetic.check(ev) if other.confidence == problem.confidence)
    uses = (other.fact for other in alike if other.fault == problem.fault and code.holds(statement, other.site.node))
    nodes = dict.fromkeys(_operand(code, one) for one in uses if isinstance(one, Unguarded) and not one.details)
    targets = [node for node in nodes if getattr(code.parent(node), "target", None) is node]
    edits = [edit for node in targets[:1] or nodes for edit in _defaulted(code, node)]
    return Fix(_MESSAGE, tuple(edits), True)


def _operand(code: Code, use: Unguarded) -> cst.CSTNode:
    node = use.site.node if use.site.node in code.order else use.reading.site.node
    if isinstance(code.parent(node), cst.BinaryOperation | cst.AugAssign) and not _is_sum_call(node):
        return node
    if not code.holds(node, use.reading.site.node):
        raise NoFix
    return use.reading.site.node


def _is_sum_call(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Call) and path_of(node.func) == ("sum",)


def _defaulted(code: Code, node: cst.CSTNode) -> list[Edit]:
    parent = code.parent(node)
    is_first = getattr(parent, "left", getattr(parent, "target", None)) is node
    if isinstance(getattr(parent, "operator", None), _DIVISIONS) and not is_first:
        raise NoFix
    if not isinstance(parent, cst.AugAssign) or not is_first:
        return sums.or_zero(code, node)
    if not path_of(node) or not isinstance(parent.operator, cst.AddAssign):
        raise NoFix
    gap = code.edit(code.outer(node)[1], code.outer(parent.value)[0], f" = ({code.text(node)} or 0) + ")
    return [gap, *(code.wrap(parent.value, "(", ")") if is_loose(parent.value) else ())]


def _through_details(code: Code, use: Unguarded) -> Fix:
    """`getattr(usage.details, name, None) or 0`, which also hides a misspelt name."""
    read = reads.read_of(code, use.reading)
    edits = [code.replace(read.node, reads.spell(code, read, read.field, read.node, tolerant=True))]
    parent = code.parent(read.node)
    is_tested = isinstance(parent, cst.Comparison) and is_none(parent.comparisons[0].comparator)
    edits += () if is_tested or isinstance(parent, cst.BooleanOperation) else sums.or_zero(code, read.node)
    return Fix("count missing details as 0", tuple(edits), False)
