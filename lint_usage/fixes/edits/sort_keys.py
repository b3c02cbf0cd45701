"""Has a JSON encoder sort its keys."""

import libcst as cst

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.finding import Fix
from lint_usage.fixes.edits import lists, strings
from lint_usage.fixes.edits.code import NoFix, code_at, expect
from lint_usage.fixes.edits.shapes import is_loose, keyword, path_of
from lint_usage.rules.problem import Problem


def build(problem: Problem, ev: Evaluation) -> Fix:
    code, call = code_at(problem.site), expect(problem.site.node, cst.Call)
    if not call.args or keyword(call, "sort_keys") or any(arg.star for arg in call.args):
        raise NoFix
    if path_of(call.func)[:1] != ("orjson",):
        # Under another name it may still be orjson's, which takes no `sort_keys`.
        if "orjson as" in code.file.text or "from orjson" in code.file.text:
            raise NoFix
        edits = lists.add_keyword(code, call, "sort_keys=True")
    elif not (option := keyword(call, "option")):
        edits = lists.add_keyword(code, call, "option=orjson.OPT_SORT_KEYS")
    elif is_loose(option.value) or not code.text(option.value).startswith("orjson."):
        raise NoFix
    else:
        edits = code.wrap(option.value, "", " | orjson.OPT_SORT_KEYS")
    return Fix("sort the keys", tuple(edits), strings.has_string_keys(code, call.args[0].value))
