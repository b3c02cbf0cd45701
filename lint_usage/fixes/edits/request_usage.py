"""Asks a chat stream for its usage."""

import libcst as cst

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.finding import Fix
from lint_usage.fixes.edits import lists
from lint_usage.fixes.edits.code import NoFix, code_at, expect
from lint_usage.rules.problem import Problem


def build(problem: Problem, ev: Evaluation) -> Fix:
    code, call = code_at(problem.site), expect(problem.site.node, cst.Call)
    if any(arg.keyword and arg.keyword.value == "stream_options" for arg in call.args):
        raise NoFix
    option = f"stream_options={{{code.quoted('include_usage', call)}: True}}"
    return Fix("ask for the usage", tuple(lists.add_keyword(code, call, option)), False)
