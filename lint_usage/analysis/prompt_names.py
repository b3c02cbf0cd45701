"""Tells a system prompt by its name, for when the request is out of sight."""

from functools import cache

from lint_usage.analysis.values import Const, Value, label, reachable
from lint_usage.providers import caching


@cache
def names_system_prompt(name: str) -> bool:
    return bool(caching.SYSTEM_NAME.search(name)) and not caching.NOT_PROMPT_TEXT.search(name)


def is_system_constant(name: str, value: Value) -> bool:
    """`REVIEW_SYSTEM` shows what it is only together with its text."""
    if "SYSTEM" not in name or not caching.BRIEF_SYSTEM_NAME.fullmatch(name):
        return names_system_prompt(name)
    words = (label(one).count(" ") for one in reachable(value, limit=20) if isinstance(one, Const))
    return sum(words) >= caching.PROSE_WORDS
