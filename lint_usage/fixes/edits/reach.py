"""Finds where a count stands in a faulty expression, and how the other counts of its object can be had there."""

from itertools import takewhile
from typing import NamedTuple

import libcst as cst

from lint_usage.analysis.attribution import Attribution
from lint_usage.analysis.counts import CACHE_ROLES, Reading
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.fixes.edits import reads, variables
from lint_usage.fixes.edits.code import Code, NoFix
from lint_usage.fixes.edits.shapes import callee, is_none, is_or_zero, is_sum, is_zero, keyword, path_of, string_of
from lint_usage.providers.dialects import Role


class Missing(NamedTuple):
    """An expression for a count that is not in the sum yet."""

    text: str
    may_be_none: bool
    is_safe: bool


def stand_in(code: Code, read: cst.CSTNode, site: cst.CSTNode) -> tuple[cst.CSTNode, bool]:
    """The part of `site` that holds what was read, and whether a None has been dealt with on the way."""
    node, is_number = read, False
    while not code.holds(site, node):
        value = _whole_value(code, node)
        is_number |= any(is_or_zero(one) or is_sum(one) for one in code.upwards(node) if code.holds(value, one))
        node = _next_use(code, value, site)
    return node, is_number


def _whole_value(code: Code, node: cst.CSTNode) -> cst.CSTNode:
    node = reads.defaulted(code, node)
    parent = code.parent(node)
    is_guarded = isinstance(parent, cst.IfExp) and parent.body is node and is_zero(parent.orelse)
    return _whole_value(code, parent) if is_guarded or is_sum(parent) else node


def _next_use(code: Code, value: cst.CSTNode, site: cst.CSTNode) -> cst.CSTNode:
    """Follow a value through the variable that it is assigned to."""
    statement = code.statement(value)
    if isinstance(statement, cst.AugAssign):
        # A running total also holds earlier requests, so only its own next step can take this one's cache.
        is_next_step = isinstance(site, cst.AugAssign) and path_of(site.target) == path_of(statement.target)
        if isinstance(site, cst.AugAssign) and is_next_step and _block(code, site) is _block(code, statement):
            return site.target
        raise NoFix
    target = variables.target_of(code, value)
    if not target or any(variables.uses(code, path_of(target), value)) or code.scope(target) is not code.scope(site):
        raise NoFix
    path = path_of(target)
    uses = (one for one in variables.uses(code, path, site) if not _is_only_tested(code, one, site))
    use = next((one for one in uses if code.order[one] > code.order[value]), None)
    if not use or (variables.is_target(code, use) and _block(code, use) is not _block(code, target)):
        raise NoFix
    is_certain = variables.precedes(code, target, use)
    scope = code.walk(code.scope(use))
    others = variables.rebindings(code, path, target, use) if is_certain else variables.writes(code, path, scope)
    values = [variables.assigned_value(code, other) for other in others if other is not target]
    if values if is_certain else not all(one and is_zero(one) for one in values):
        raise NoFix
    return use


def _is_only_tested(code: Code, use: cst.CSTNode, site: cst.CSTNode) -> bool:
    """As the second `n` is in `n if n > 0 else 0`, and the first in `n and n`."""
    inside = takewhile(lambda node: node is not site, code.upwards(use))
    for node, parent in ((node, code.parent(node)) for node in inside):
        is_conjunction = isinstance(parent, cst.BooleanOperation) and isinstance(parent.operator, cst.And)
        if getattr(parent, "left" if is_conjunction else "test", None) is node:
            return True
    return False


def _block(code: Code, node: cst.CSTNode) -> cst.CSTNode:
    return next(one for one in code.upwards(node) if isinstance(one, cst.BaseSuite | cst.Module))


def missing_count(
    code: Code, ev: Evaluation, known: Reading, attribution: Attribution, role: Role, at: cst.CSTNode
) -> Missing:
    """The count for `role` of the object that `known` was read from, as it can be written at a node."""
    field = _spelling(known, attribution, role)
    if not field or "." in field:
        raise NoFix
    siblings = [one for one in known.source.readings if one.holder is known.holder and one.site.node in code.order]
    for sibling in siblings:
        if sibling.field == field and (local := _in_a_local(code, sibling.site.node, at)):
            return local
    if any(sibling.field == field and callee(sibling.site.node) == "pop" for sibling in siblings):
        raise NoFix
    read = reads.read_of(code, known)
    made = variables.definition(code, read.holder) or read.holder
    if isinstance(made, cst.Call) and (keyword(made, "include") or keyword(made, "exclude")):
        raise NoFix
    may_be_absent, is_safe = _object_at(code, read, at)
    cache_reads = [found for one in siblings if one.role in CACHE_ROLES and (found := reads.as_read(one.site.node))]
    model = next((one for one in cache_reads if one.is_mapping == read.is_mapping), read)
    like = read._replace(how=model.how, name=model.name)
    is_known = attribution.by_origin or (model is not read and role in CACHE_ROLES)
    is_known &= field not in known.holder.asked
    is_old_sdk = role is Role.THINKING and ev.traits.uses_protobuf_gemini
    tolerant = may_be_absent or is_old_sdk or not is_known or not reads.has_one_type(code, ev, known, attribution)
    default = code.text(model.default) if model.default and is_zero(model.default) else ""
    text = reads.spell(code, like, field, at, tolerant=tolerant, default=default)
    if may_be_absent and read.is_mapping:
        holder, _, call = text.rpartition(".get(")
        text = f"({holder} or {{}}).get({call}"
    if any(callee(one) == "int" for one in code.walk(reads.defaulted(code, read.node))):
        return Missing(f"int({text} or 0)", False, is_safe)
    return Missing(text, True, is_safe)


def _spelling(known: Reading, attribution: Attribution, role: Role) -> str | None:
    """Bedrock has other names for the cache counts in a Nova model's own reply than in one from Converse."""
    dialect = attribution.dialect
    if dialect.name != "bedrock" or attribution.by_origin:
        return dialect.path(role)
    is_nova = "nova" in known.site.piece.name.lower() or any(name.endswith("Count") for name in known.source.names)
    return [path for path, field in dialect.fields.items() if field.role is role][is_nova]


def _in_a_local(code: Code, read: cst.CSTNode, at: cst.CSTNode) -> Missing | None:
    value = reads.defaulted(code, read)
    parent = code.parent(value)
    whole = parent if isinstance(parent, cst.IfExp) and parent.body is value and is_zero(parent.orelse) else value
    target = variables.target_of(code, whole)
    if not isinstance(target, cst.Name) or code.statement(target) is code.statement(at):
        return None
    if not variables.precedes(code, target, at) or variables.rebindings(code, (target.value,), target, at) != [target]:
        return None
    return Missing(target.value, value is read, True)


def _object_at(code: Code, read: reads.Read, at: cst.CSTNode) -> tuple[bool, bool]:
    """Whether the usage object may be None at a node, and whether it is certainly the same object there."""
    if code.holds(at, read.node) and _is_reached(code, read.node, at):
        return False, True
    # In `reply.get("usage", {})` only the name at the start can be watched.
    path = path_of(read.holder) or next(filter(None, map(path_of, code.walk(read.holder))), ())[:1]
    evaluated = next((one for one in _evaluations(code, read, at) if _is_reached(code, one, at)), None)
    if not path or not evaluated or variables.rebindings(code, path, read.node, at):
        raise NoFix
    return evaluated is not read.node, not variables.may_be_swapped(code, path, read.node, at)


def _is_reached(code: Code, node: cst.CSTNode, at: cst.CSTNode) -> bool:
    """Whether `node` has certainly been evaluated by the end of `at`."""
    if not code.holds(at, node):
        return variables.precedes(code, node, at)
    around = (one for one in code.upwards(code.parent(node)) if code.holds(at, one))
    return all(is_or_zero(one) or is_sum(one) or isinstance(one, cst.Arg | cst.Call | cst.NamedExpr) for one in around)


def _evaluations(code: Code, read: reads.Read, at: cst.CSTNode) -> list[cst.CSTNode]:
    """The read, and then the test that it stands under, if that only asks whether there is a usage object."""
    branches = (one for one in code.upwards(read.node) if isinstance(one, cst.If | cst.IfExp))
    branch = next(branches, None)
    if not branch or not code.holds(branch.body, read.node) or not _tests_presence(branch.test, read):
        return [read.node]
    between = (one for one in code.upwards(read.node) if code.holds(branch.body, one))
    is_direct = not any(isinstance(one, cst.BaseCompoundStatement | cst.BaseComp) for one in between)
    return [read.node, branch if code.holds(at, branch) else branch.test] if is_direct else [read.node]


def _tests_presence(test: cst.BaseExpression, read: reads.Read) -> bool:
    match test:
        case cst.Comparison(subject, [cst.ComparisonTarget(cst.IsNot(), other)]) if is_none(other):
            return _tests_presence(subject, read)
        case cst.Call(cst.Name("hasattr"), [cst.Arg(subject), cst.Arg(name)]):
            return string_of(name) == read.field and _tests_presence(subject, read)
    return bool(path_of(test)) and path_of(test) == path_of(read.holder)
