"""What is certain about a variable at one place, from the syntax alone.

The evaluator tells what a value may be on some path. An edit must hold on every path, and under every caller.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import libcst as cst

from lint_usage.fixes.edits.code import Code
from lint_usage.fixes.edits.shapes import Path, callee, path_of, starts_with

_BINDS_NAME = (cst.AsName, cst.Param, cst.ImportAlias, cst.MatchAs, cst.MatchStar, cst.FunctionDef, cst.ClassDef)
_BRANCHES = (cst.If, cst.IfExp, cst.While, cst.For, cst.Try, cst.TryStar, cst.Match, cst.BooleanOperation)
_DEFERS = (cst.FunctionDef, cst.Lambda, cst.BaseComp, cst.Assert)
_READING_METHODS = frozenset({"get", "items", "keys", "values", "copy", "dict", "json", "model_dump", "to_dict"})


def is_target(code: Code, node: cst.CSTNode) -> bool:
    parent = code.parent(node)
    if isinstance(parent, cst.BaseElement | cst.Tuple | cst.List):
        return is_target(code, parent)
    if isinstance(parent, cst.AnnAssign) and not parent.value:
        return False
    return getattr(parent, "name" if isinstance(parent, _BINDS_NAME) else "target", None) is node


def uses(code: Code, path: Path, within: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """The expressions that are this path, stored to or not."""
    for node in code.walk(within):
        if path and path_of(node) == path and not _is_label(code, node):
            yield node


def _is_label(code: Code, node: cst.CSTNode) -> bool:
    parent = code.parent(node)
    return getattr(parent, "attr", None) is node or getattr(parent, "keyword", None) is node


def writes(code: Code, path: Path, nodes: list[cst.CSTNode]) -> list[cst.CSTNode]:
    """The targets that replace what a path leads to, or a part of it."""
    paths = ((node, path_of(node)) for node in nodes)
    return [n for n, one in paths if (starts_with(path, one) or starts_with(one, path)) and is_target(code, n)]


def assigned_value(code: Code, target: cst.CSTNode) -> cst.BaseExpression | None:
    """What `=` gives a target, also one in `a, b = x, y`."""
    parent = code.parent(target)
    if isinstance(parent, cst.Element):
        row, values = code.parent(parent), assigned_value(code, code.parent(parent))
        if isinstance(row, cst.Tuple) and isinstance(values, cst.Tuple) and len(row.elements) == len(values.elements):
            is_plain = all(isinstance(one, cst.Element) for one in (*row.elements, *values.elements))
            return values.elements[row.elements.index(parent)].value if is_plain else None
    statement = code.parent(parent) if isinstance(parent, cst.AssignTarget) else parent
    return statement.value if isinstance(statement, cst.Assign | cst.AnnAssign) else None


def target_of(code: Code, value: cst.CSTNode) -> cst.CSTNode | None:
    """The target that `=` gives this value to."""
    statement = code.statement(value)
    nodes = code.walk(statement) if isinstance(statement, cst.Assign | cst.AnnAssign) else []
    return next((n for n in nodes if path_of(n) and is_target(code, n) and assigned_value(code, n) is value), None)


@lru_cache(maxsize=32)
def _bindings(code: Code, path: Path, scope: cst.CSTNode) -> list[cst.CSTNode]:
    """Kept because a long prompt asks about one name thousands of times."""
    return writes(code, path, code.walk(scope))


def only_binding(code: Code, use: cst.CSTNode) -> cst.CSTNode | None:
    """The one target or parameter that gives a name its value."""
    found = _bindings(code, path_of(use), code.scope(use)) if isinstance(use, cst.Name) else []
    return found[0] if len(found) == 1 and precedes(code, found[0], use) else None


def definition(code: Code, use: cst.CSTNode) -> cst.BaseExpression | None:
    target = only_binding(code, use)
    return assigned_value(code, target) if target else None


def parameter(code: Code, path: Path, at: cst.CSTNode) -> cst.Param | None:
    """The parameter that a path starts from."""
    parents = map(code.parent, writes(code, path[:1], code.walk(code.root)))
    return next((one for one in parents if isinstance(one, cst.Param) and code.holds(code.scope(one), at)), None)


def precedes(code: Code, first: cst.CSTNode, then: cst.CSTNode) -> bool:
    """Whether `first` has certainly been evaluated whenever `then` is."""
    if code.order[first] > code.order[then] or code.scope(first) is not code.scope(then):
        return False
    for child, parent in pairwise(code.upwards(first)):
        is_shared = code.holds(parent, then)
        is_head = any(getattr(parent, name, None) is child for name in ("test", "left", "iter", "subject"))
        opens_body = is_shared and any(getattr(parent, name, None) is child for name in ("target", "params"))
        if isinstance(parent, _BRANCHES + _DEFERS) and not (is_head or opens_body):
            return False
        if is_shared:
            break
    return True


def _meanwhile(code: Code, first: cst.CSTNode, then: cst.CSTNode) -> list[cst.CSTNode]:
    """The nodes that may run from the statement of `first` up to that of `then`."""
    start, end = code.statement(first), code.statement(then)
    loops = (one for one in code.upwards(then) if isinstance(one, cst.For | cst.While) and not code.holds(one, first))
    inline = (one.target for one in code.walk(end) if isinstance(one, cst.NamedExpr | cst.CompFor))
    return [*code.between(start, end), *inline, *(node for loop in loops for node in code.walk(loop))]


def rebindings(code: Code, path: Path, first: cst.CSTNode, then: cst.CSTNode) -> list[cst.CSTNode]:
    return writes(code, path, _meanwhile(code, first, then))


def may_be_swapped(code: Code, path: Path, first: cst.CSTNode, then: cst.CSTNode) -> bool:
    """Whether code out of sight could change what a path leads to, between two places."""
    scope = code.scope(then)
    declared = any(f"{word} {path[0]}" in code.file.text for word in ("global", "nonlocal"))
    is_global = declared or not any(isinstance(one, cst.Name) for one in writes(code, path[:1], code.walk(scope)))
    for node in _meanwhile(code, first, then):
        if isinstance(node, cst.Await | cst.Yield) and (is_global or path[0] == "self"):
            return True
        if isinstance(node, cst.Call) and callee(node) not in (*_READING_METHODS, "getattr", "hasattr", "int"):
            owners = (path_of(arg.value) for arg in node.args)
            if (
                is_global
                or starts_with(path, path_of(node.func)[:-1])
                or any(starts_with(path[:-1], o) for o in owners)
            ):
                return True
    return False


def is_builtin(code: Code, name: str) -> bool:
    piece = code.piece(code.root.body[0])
    return not writes(code, (name,), code.walk(code.root)) and all(one.name != name for one in piece.outline.pieces)
