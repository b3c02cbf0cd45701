"""Whether a count can be corrected without making something wrong further on."""

import re
from collections.abc import Iterator
from typing import Any

import libcst as cst

from lint_usage.analysis.counts import Reading
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Slot, Sum
from lint_usage.fixes.edits import reads, variables
from lint_usage.fixes.edits.code import Code, code_at
from lint_usage.fixes.edits.shapes import callee, path_of
from lint_usage.providers.sinks import MONEY
from lint_usage.rules.judging import Judged, descendants
from lint_usage.source.outline import Piece
from lint_usage.source.parsing import Site, tree_of

_CACHE_IN_A_SUM = re.compile(r"[-+].*cache|cache.*[-+]", re.IGNORECASE)
_THINKING_IN_A_SUM = re.compile(r"[-+].*(?:thought|think|reason)|(?:thought|think|reason).*[-+]", re.IGNORECASE)
_MAY_PRICE = re.compile(rf"[\w)\]] ?[*/]=? ?[\w(]|\n *[*/] |{MONEY.pattern}", re.IGNORECASE)
_SCALING = (cst.Multiply, cst.Divide, cst.FloorDivide, cst.MultiplyAssign, cst.DivideAssign)


def is_final(code: Code, ev: Evaluation, one: Judged[Any], kinds: str) -> bool:
    """Whether the count is never priced, and `kinds` are never added to it or taken from it again."""
    if one.formula.priced or _looks_priced(code, one.fact.site.node):
        return False
    for later in _later_sums(ev, one):
        formulas = [formula for formula in later.count.formulas if formula.source is one.source]
        changed = (formula.kinds(one.dialect)[kind] != one.kinds[kind] for formula in formulas for kind in kinds)
        if later.unknown or later.count.is_mixed or any(formula.priced for formula in formulas) or any(changed):
            return False
    return not _is_reworked_elsewhere(code, ev, one, kinds)


def _later_sums(ev: Evaluation, one: Judged[Any]) -> Iterator[Sum]:
    fact = one.fact
    if isinstance(fact, Sum):
        yield from descendants(fact)
    elif isinstance(fact, Slot):
        # A slot passes its count on unchanged, so a sum of the same readings may have had it from there.
        readings = {reading for term in one.formula.terms for reading in term.readings}
        for later in ev.facts(Sum):
            is_part = later.site.piece is fact.site.piece and code_at(fact.site).holds(fact.site.node, later.site.node)
            has_them = not is_part and not readings.isdisjoint(later.count.readings())
            if has_them and (_is_direct(readings, fact) or _reads_slot(later, fact)):
                yield later


def _is_direct(readings: set[Reading], slot: Slot) -> bool:
    code = code_at(slot.site)
    return all(code.holds(slot.site.node, reading.site.node) for reading in readings)


def _reads_slot(later: Sum, slot: Slot) -> bool:
    if later.site.piece is not slot.site.piece:
        return slot.key in later.site.piece.text
    code = code_at(slot.site)
    found = (read for read in map(reads.as_read, code.walk(code.root)) if read and read.field == slot.key)
    return any(not variables.is_target(code, read.node) for read in found)


def _target(code: Code, node: cst.CSTNode) -> cst.CSTNode | None:
    statement = code.statement(node)
    value = code.parent(node) if isinstance(code.parent(node), cst.Await) else node
    return statement.target if isinstance(statement, cst.AugAssign) else variables.target_of(code, value)


def _looks_priced(code: Code, node: cst.CSTNode) -> bool:
    """The evaluator loses a count in `Decimal(str(total))`, or in a library's pricing function."""
    target = _target(code, node)
    uses = variables.uses(code, path_of(target), code.scope(node)) if target else ()
    for use in (node, *uses):
        for outer in code.upwards(use):
            if isinstance(getattr(outer, "operator", None), _SCALING) or MONEY.search(callee(outer)):
                return True
            if isinstance(outer, cst.BaseSmallStatement | cst.BaseStatement):
                break
    return False


def _is_reworked_elsewhere(code: Code, ev: Evaluation, one: Judged[Any], kinds: str) -> bool:
    """Not every user of a result is evaluated, and one that completes the count itself has no finding to tell of it."""
    site = one.fact.site
    target = path_of(_target(code, site.node) or site.node)
    if target[:1] == ("self",) and len(target) == 2:
        name = target[1].lstrip(".")
    elif any(isinstance(node, cst.Return | cst.Yield) and node.value for node in code.walk(code.scope(site.node))):
        name = site.piece.name
    else:
        return False
    amends = _THINKING_IN_A_SUM if kinds == "T" else _CACHE_IN_A_SUM
    for user in users(ev, site.piece, name):
        if user is not ev.root and user.search(amends):
            return True
        if user.search(_MAY_PRICE) and any(_looks_priced(*use) for use in _mentions(user, name)):
            return True
    return False


def _mentions(piece: Piece, name: str) -> Iterator[tuple[Code, cst.CSTNode]]:
    for statement in tree_of(piece).statements:
        code = code_at(Site(piece, statement))
        for node in code.walk(statement):
            if callee(node) == name or path_of(node)[-1:] == (f".{name}",):
                yield code, node


def users(ev: Evaluation, piece: Piece, name: str) -> list[Piece]:
    """The other pieces that mention a name which this one defines."""
    return [user for user in ev.project.users.of(piece, name) if user is not piece] if name else []
