"""Sorts a set or a directory listing where its order is taken."""

import libcst as cst

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.finding import Edit, Fix
from lint_usage.fixes.edits import strings, variables
from lint_usage.fixes.edits.code import Code, NoFix, code_at, expect
from lint_usage.fixes.edits.shapes import callee, path_of
from lint_usage.rules.prefix.landing import Landing
from lint_usage.rules.problem import Problem
from lint_usage.source.parsing import Site

_LISTS = ("listdir", "glob", "iglob", "iterdir", "rglob")
_WALKERS = ("list", "tuple", "enumerate", "map", "filter", "extend", "join")
_MESSAGE = "sort it first"


def build(problem: Problem, ev: Evaluation) -> Fix:
    assert isinstance(problem.fact, Landing)
    value = problem.fact.change.value
    code = code_at(problem.site)
    if not variables.is_builtin(code, "sorted"):
        raise NoFix
    return _set(code, problem.site.node, value.site) if "set" in value.what else _listing(value.site)


def _sorted(code: Code, node: cst.CSTNode) -> tuple[Edit, ...]:
    """`list(x)` becomes `sorted(x)`, and a generator's own parentheses serve for the call."""
    calls = (one for one in (node, code.parent(code.parent(node))) if isinstance(one, cst.Call) and len(one.args) == 1)
    if copy := next((call for call in calls if path_of(call.func) == ("list",)), None):
        return (code.replace(copy.func, "sorted"),)
    if isinstance(node, cst.GeneratorExp) and node.lpar:
        return tuple(code.wrap(node, "sorted", ""))
    return tuple(code.wrap(node, "sorted(", ")"))


def _listing(site: Site) -> Fix:
    """`os.scandir`'s entries cannot be compared, `os.walk` has listings inside, and tasks have no order to restore."""
    code, call = code_at(site), expect(site.node, cst.Call)
    if callee(call) not in _LISTS or isinstance(code.parent(call), cst.Await):
        raise NoFix
    parent = code.parent(call)
    is_walked = isinstance(parent, cst.For | cst.CompFor) and not parent.asynchronous
    is_passed = isinstance(parent, cst.Arg) and callee(code.parent(parent)) in _WALKERS
    # A list cannot stand in for an iterator that is given to `next`.
    is_list = callee(call) == "listdir" or path_of(call.func) == ("glob", ".glob")
    return Fix(_MESSAGE, _sorted(code, call), is_walked or is_passed or is_list)


def _set(code: Code, site: cst.CSTNode, made: Site) -> Fix:
    walked = _walked(code, site, made)
    constant = made.node if made.piece.kind == "statement" else None
    if _is_joined(code, walked) or strings.has_string_items(code, walked, constant):
        is_shown = isinstance(code.parent(walked), cst.FormattedStringExpression)
        return Fix(_MESSAGE, _sorted(code, walked), not is_shown)
    # Whatever the set holds, what is joined is strings.
    outer = code.parent(code.parent(walked))
    if _is_joined(code, outer) and _takes_only(outer, walked):
        return Fix(_MESSAGE, _sorted(code, outer), True)
    items = strings.literal_items(made.node) or []
    if len({type(item) for item in items if isinstance(item, cst.BaseString | cst.BaseNumber)}) > 1 or any(
        path_of(item) == ("None",) for item in items
    ):
        raise NoFix
    return Fix(_MESSAGE, _sorted(code, walked), False)


def _walked(code: Code, site: cst.CSTNode, made: Site) -> cst.CSTNode:
    """The expression for the set, at the place where it is walked."""
    if isinstance(code.parent(site), cst.For | cst.CompFor):
        return site.args[0].value if isinstance(site, cst.Call) and callee(site) == "enumerate" else site
    if isinstance(site, cst.Call) and callee(site) in _WALKERS and site.args:
        return site.args[-1].value
    if isinstance(site, cst.FormattedString):
        fields = [part.expression for part in site.parts if isinstance(part, cst.FormattedStringExpression)]
        found = [one for one in fields if made.node in (one, variables.definition(code, one))]
        if len(found) == 1 or len(fields) == 1:
            return (found or fields)[0]
    raise NoFix


def _is_joined(code: Code, node: cst.CSTNode) -> bool:
    if not isinstance(argument := code.parent(node), cst.Arg) or argument.star:
        return False
    match code.parent(argument):
        case cst.Call(cst.Attribute(separator, cst.Name("join")), [_]):
            return strings.is_string(separator) or strings.is_string(variables.definition(code, separator) or separator)
    return False


def _takes_only(outer: cst.CSTNode, walked: cst.CSTNode) -> bool:
    """Whether the set is all that gives `outer` its order."""
    if isinstance(outer, cst.GeneratorExp | cst.ListComp):
        return outer.for_in.iter is walked and not outer.for_in.inner_for_in
    return callee(outer) in ("map", "filter", "list", "tuple")
