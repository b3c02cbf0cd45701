"""Adds terms to an expression and takes them out, with its line breaks, comments and precedence respected."""

import re
from collections.abc import Sequence

import libcst as cst

from lint_usage.finding import Edit
from lint_usage.fixes.edits.code import Code, NoFix
from lint_usage.fixes.edits.shapes import is_loose, is_or_zero, is_sum, links, path_of, terms

#: What stands between two terms on different lines: the operator ends the first line, or starts the last.
_TRAILING = re.compile(r"(?P<head>[ \t]*[-+][ \t]*(?:#.*)?)\n(?:.*\n)*(?P<indent>[ \t]*)")
_LEADING = re.compile(r"(?P<head>[ \t]*(?:#.*)?)\n(?:.*\n)*(?P<indent>[ \t]*)[-+](?P<space>[ \t]*)")
_WHOLE_VALUE_HOLDERS = (cst.Assign, cst.AugAssign, cst.Return, cst.DictElement, cst.Arg)


def binds_tightly(code: Code, node: cst.CSTNode) -> bool:
    """Whether a sum in this node's place would need parentheses."""
    parent = code.parent(node)
    if isinstance(parent, cst.UnaryOperation):
        return not isinstance(parent.operator, cst.Not)
    return isinstance(parent, cst.BinaryOperation | cst.Attribute | cst.Subscript | cst.Await)


def or_zero(code: Code, node: cst.CSTNode) -> list[Edit]:
    """Make `node` into `node or 0`."""
    if isinstance(node, cst.IfExp | cst.NamedExpr) and not node.lpar:
        return code.wrap(node, "(", ") or 0")
    if not binds_tightly(code, node) and not isinstance(code.parent(node), cst.Comparison | cst.ComparisonTarget):
        return code.wrap(node, "", " or 0")
    if path_of(node) and isinstance(node, cst.BaseExpression) and node.lpar:
        return [code.insert(code.extent(node)[1], " or 0")]
    return code.wrap(node, "(", " or 0)")


def add_to(code: Code, node: cst.CSTNode, added: Sequence[str], may_be_none: bool = False) -> list[Edit]:
    """Add terms to the value of `node`, at the end of the sum that it is a term of."""
    chain = _chain_around(code, node)
    if is_sum(chain):
        return [_extend(code, chain, added)]
    before, after = ("(", " or 0)") if may_be_none else ("(", ")") if is_loose(node) else ("", "")
    after += "".join(f" + {term}" for term in added)
    return code.wrap(node, f"({before}", f"{after})") if binds_tightly(code, node) else code.wrap(node, before, after)


def _chain_around(code: Code, node: cst.CSTNode) -> cst.CSTNode:
    chain = code.parent(node)
    while is_sum(chain) and chain in links(code.parent(chain)):
        chain = code.parent(chain)
    return chain if is_sum(chain) and (node, 1) in terms(chain) else node


def _gap(code: Code, link: cst.BinaryOperation) -> tuple[int, int]:
    return code.outer(link.left)[1], code.outer(link.right)[0]


def _extend(code: Code, chain: cst.CSTNode, added: Sequence[str]) -> Edit:
    gaps = [(start, code.file.text[start:end]) for start, end in (_gap(code, link) for link in links(chain))]
    end = code.extent(chain)[1]
    start, gap = next((found for found in reversed(gaps) if "\n" in found[1]), gaps[-1])
    if leading := _LEADING.fullmatch(gap):
        lines = "".join(f"\n{leading['indent']}+{leading['space']}{term}" for term in added)
        rest = code.line_after(end)
        return code.insert(end + len(rest) if rest.lstrip().startswith("#") else end, lines)
    if (trailing := _TRAILING.fullmatch(gap)) and "#" in gap + code.line_after(end) and gap.lstrip()[0] == "+":
        # The last term cannot gain a `+` without its comment moving, so the new lines go in front of it.
        lines = "".join(f"\n{trailing['indent']}{term} +" for term in added)
        return code.insert(start + trailing.end("head"), lines)
    joint = " + " if "#" in gap else gap.replace("-", "+")
    return code.insert(end, "".join(joint + term for term in added))


def drop(code: Code, chain: cst.CSTNode, dropped: Sequence[cst.CSTNode]) -> list[Edit]:
    """Take terms out of a sum."""
    kept = [(node, sign) for node, sign in terms(chain) if node not in dropped]
    if not kept or kept[0][1] < 0:
        raise NoFix
    start, end = code.outer(chain)
    is_alone = len(kept) == 1 and "\n" not in code.file.text[start:end]
    if is_alone and code.line_before(start)[-1:] in " ([=":
        # The parentheses of the sum, and of its last term, were there for the operators.
        is_free = isinstance(code.parent(chain), _WHOLE_VALUE_HOLDERS) and is_or_zero(kept[0][0])
        return [code.edit(start, end, code.file.text[slice(*(code.extent if is_free else code.outer)(kept[0][0]))])]
    cuts: list[tuple[int, int]] = []
    first = code.outer(kept[0][0])[0]
    if terms(chain)[0][0] in dropped:
        cuts.append((code.extent(chain)[0], first))
    for link in links(chain):
        if link.right in dropped and code.outer(link.right)[0] > first:
            cuts.append(_cut(code, link))
    if any("#" in code.file.text[start:end] for start, end in cuts):
        raise NoFix
    return [code.edit(start, end, "") for start, end in cuts]


def _cut(code: Code, link: cst.BinaryOperation) -> tuple[int, int]:
    """The stretch of an operator and its right operand. Comments around them stay on their lines."""
    (start, right), end = _gap(code, link), code.outer(link.right)[1]
    leading, rest = _LEADING.fullmatch(code.file.text[start:right]), code.line_after(end)
    if leading and rest.lstrip().startswith("#"):
        return start + leading.end("indent"), end + rest.index("#")
    if leading and not rest.strip():
        return start + leading.start("indent") - 1, end + len(rest)
    return start, end
