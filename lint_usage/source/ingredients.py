"""Tells from a statement's text what its value may be made of."""

import keyword
import re
from functools import cache, lru_cache
from typing import NamedTuple

from lint_usage.patterns import lazy_pattern
from lint_usage.providers import triggers

_BRACKETS = r"\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)"
_STRING = r"""(?:"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*')"""
_TOKEN = lazy_pattern(
    rf"""[^\w"'\#{{.]*(?:
        # These have no part in the value: plain strings, comments, tests, and the names of keywords.
        "(?!"")[^"\\\n{{]*+" | '(?!'')[^'\\\n{{]*+' | \#.*
        | (?:len|isinstance|hasattr|bool|any|all){_BRACKETS}
        | (?:el)?if[ ](?:(?!else\b|for\b)[\w.]+\b|[ =!<>]|{_BRACKETS}|\[[^\[\]]*\]|{_STRING})*+
        | for[ ][\w, ()]+?[ ]in\b | in[ ][\w.]+
        | (
            (?:self\.|\.)?\w+(?:\(\)?|\[|=|\.\w+\(?)?
            | \"\"\"[\s\S]*?\"\"\" | '''[\s\S]*?''' | {_STRING}
            | \{{(?=\s*(?:{_STRING}|\*?[\w.]+)\s*,|[^\n:{{}}]*\sfor\s)  # A set display.
        )
        | .?  # Never to fail keeps it linear.
    )""",
    re.VERBOSE,
)
#: A field may hold braces, or the quotes of its own string.
_FIELD = lazy_pattern(r"\{([^{}]*)")
_PARTS = lazy_pattern(r"(self\.|\.)?(\w+)(?:\.(\w+))?([(\[=])?")
_HANDED_ALONG = lazy_pattern(
    r"\n[ \t]++(?=\w++=[\w.]++,\n)(?!\w*?(?:prompt|system|instr|text|content|time|date|now|tool)).*"
)
_ID_AS_KEY = lazy_pattern(r"(?:(?<=\[)|(?<=add\()|(?<=get\())id\(|\bid\((?=[\w.]+\)(?: in | not in |: | for ))")
_CALLED_ELSEWHERE = lazy_pattern(r"(?:to_thread\(|run_in_threadpool\(|run_in_executor\([^,]*,)\s*([\w.]+)")
_LONG_CALL = 6
_IGNORED = frozenset({*keyword.kwlist, "self", "cls", "str", "int", "list", "dict", "tuple", "get", "append", "f"})


class Name(NamedTuple):
    name: str
    is_member: bool = False
    is_called: bool = False
    #: The attribute that is read from it.
    attribute: str = ""


#: Stands for anything that makes a changing value.
CHANGE = Name("")


@lru_cache(4096)
def ingredients(code: str) -> dict[Name, None]:
    """The names that go into the value of some code, and `CHANGE` if it makes a changing value itself."""
    if "_to_" in code and triggers.CLOCK_SWITCH.search(code):
        return {CHANGE: None}
    if (".keys()" in code or "(set)" in code) and triggers.IMPLIED_SET.search(code):
        return {CHANGE: None}
    if "ContextVar" in code and any(map(triggers.CHANGING_NAME.search, re.findall(r"\w+", code))):
        return {CHANGE: None}
    if "user" in code and triggers.USER_MEMBER.search(code):
        return {CHANGE: None}
    # Of a long call that hands its context along, only the prompts count.
    if code.count("\n") > _LONG_CALL and "format" not in code[:200] and "render" not in code[:200]:
        code = _HANDED_ALONG.sub("", code)
    if "_thread" in code or "_executor(" in code:
        code = _CALLED_ELSEWHERE.sub(r" \1(", code)
    if "id(" in code:
        code = _ID_AS_KEY.sub("", code)
    if "sort_keys=True" in code and code.count("sort_keys=True") >= code.count("dumps("):
        code = code.replace("dumps(", "(")
    return {name: None for token in _TOKEN.findall(code) if token for name in _names_in(token)}


@cache
def _names_in(token: str) -> tuple[Name, ...]:
    if token[0] in "\"'":
        fields = _FIELD.findall(token)
        return (CHANGE,) if any(map(triggers.USER_FIELD.match, fields)) else tuple(ingredients(" ".join(fields)))
    if not (parts := _PARTS.match(token)):
        return (CHANGE,)
    dot, name, attribute, after = parts.groups()
    if after == "=":
        return ()
    if _changes(token, name, attribute or ""):
        return (CHANGE,)
    is_called = after == "("
    found = []
    if dot != "." or (is_called and not attribute) or name.isupper():
        found.append(Name(name, bool(dot), is_called and not attribute, "" if is_called else attribute or ""))
    if attribute and (is_called or attribute.isupper()):
        found.append(Name(attribute, True, is_called))
    return tuple(one for one in found if one.name not in _IGNORED and not one.name[0].isdigit())


def _changes(token: str, name: str, attribute: str) -> bool:
    return any(map(triggers.CHANGING_NAME.search, (name, attribute))) or bool(triggers.CHANGING_CALL.search(token))
