"""Calls libcst's parser, and gets round the places where libcst is slow or gives up on valid code.

What is replaced here behaves as before for any other user of libcst in the process.
"""

import re
from abc import ABCMeta
from contextvars import ContextVar
from types import FunctionType
from typing import Any

import libcst as cst
from libcst._nodes.internal import CodegenState
from libcst.native import parse_module

from lint_usage.source import lexing

#: libcst refuses more than 3,000 adjacent strings.
_LONGEST_RUN = 2_000
_RUN_TOKEN = rf"{lexing.STRING_OR_COMMENT}|\\\n|[^ \t\f]"

_is_parsing = ContextVar("is_parsing", default=False)


def _validate_unless_parsing(node: cst.CSTNode) -> None:
    """Checking the parser's own nodes takes a sixth of its time, and fails on `a if b else(lambda: c)`."""
    if not _is_parsing.get():
        node._validate()


def _codegen(node: cst.CSTNode, state: CodegenState, **options: Any) -> None:
    """Called with `**`, a bound method goes through C, where some Pythons allow only a few hundred levels."""
    state.before_codegen(node)
    type(node)._codegen_impl(node, state, **options)
    state.after_codegen(node)


class _PlainMeta(ABCMeta):
    """`isinstance` on an abstract class runs in Python, to look for virtual subclasses. Nodes have none."""

    __instancecheck__ = type.__instancecheck__


def _make_plain(cls: type[cst.CSTNode]) -> None:
    cls.__class__ = _PlainMeta  # type: ignore[assignment, method-assign]
    # Nodes go by identity, but each class says so in Python.
    cls.__hash__, cls.__eq__ = object.__hash__, object.__eq__  # type: ignore[method-assign]
    for subclass in cls.__subclasses__():
        _make_plain(subclass)


_make_plain(cst.CSTNode)  # type: ignore[type-abstract]
cst.CSTNode.__post_init__ = _validate_unless_parsing  # type: ignore[assignment, method-assign]
cst.CSTNode._codegen = _codegen  # type: ignore[assignment, method-assign]


def _parse_module(code: str) -> cst.Module:
    module: cst.Module = parse_module(code)
    return module


# The parser imports libcst again for each node, which is an eighth of its time. It does so through its caller's
# `__import__` and then looks in `sys.modules`, so any quick function will do there.
_parse = FunctionType(_parse_module.__code__, {"parse_module": parse_module, "__builtins__": {"__import__": "".format}})


def parse(code: str) -> tuple[cst.Module, str]:
    """The tree, and the text that it was made from. That has everything at the same offset as `code` has."""
    if "\f" in code:
        # libcst miscounts the indent of a block whose first line starts with a form feed.
        code = re.sub(r"(?<!\\)\n\f", "\n\n", code)
    token = _is_parsing.set(True)
    try:
        return _parse(code), code
    except cst.ParserSyntaxError:
        if (shortened := _with_short_runs(code)) == code:
            raise
        return _parse(shortened), shortened
    finally:
        _is_parsing.reset(token)


def _with_short_runs(code: str) -> str:
    """Turn a blank into `+` now and then in a very long run of adjacent strings."""
    parts, copied = [], 0
    depth = run = 0
    blank = None
    for mark, _, end in lexing.tokens(re.compile(_RUN_TOKEN), code):
        if mark[0] in "'\"":
            if run >= _LONGEST_RUN and blank is not None:
                parts.append(code[copied:blank])
                copied, run = blank + 1, 0
            run += 1
            blank = end if code[end : end + 1] in (" ", "\n") else None
        elif not (mark[0] in "#\\bBfFrRtTuU" or (mark == "\n" and depth)):
            depth += (mark in "([{") - (mark in ")]}")
            run = 0
    return "+".join((*parts, code[copied:]))
