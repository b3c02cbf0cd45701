"""A marked prefix is too short to be cached.

## What it finds
A breakpoint whose whole prefix is literal text, and certainly under 512 tokens. This rule is off in `check` unless it
is selected, and on in `audit`.

## Why it matters
No model caches a prefix that short. There is no error: the marker does nothing, and the code only looks cached.

## Example
```python
def ask(client, history):
    system = [{"type": "text", "text": "You are terse.", "cache_control": {"type": "ephemeral"}}]
    return client.messages.create(model="claude-opus-5", system=system, messages=history)
```

Use instead:
```python
def ask(client, history):
    mark = {"type": "ephemeral"}
    return client.messages.create(model="claude-opus-5", system="You are terse.", messages=history, cache_control=mark)
```

## Fix safety
No fix.
"""

from collections.abc import Iterator

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Block, Request
from lint_usage.finding import Confidence
from lint_usage.providers.caching import MIN_PREFIX_TOKENS
from lint_usage.rules.problem import Problem

#: Prose has about four characters to a token, and even dense text rarely has fewer than this.
_CHARACTERS_PER_TOKEN = 2


def check(ev: Evaluation) -> Iterator[Problem]:
    for request in ev.facts(Request):
        prefixes = list(map(_marked_prefix, request.layouts))
        if request.reply and prefixes and all(map(_is_too_short, prefixes)) and (mark := prefixes[0][-1].breakpoint):
            size = sum(block.size for block in prefixes[0])
            yield Problem(
                mark.site,
                Confidence.HIGH,
                f"this breakpoint covers {size} characters, and nothing under {MIN_PREFIX_TOKENS} tokens is cached",
                "move it after more of the request, or remove it",
                ((request.site, "the request"),),
            )


def _marked_prefix(layout: list[Block]) -> list[Block]:
    return layout[: max((index + 1 for index, block in enumerate(layout) if block.breakpoint), default=0)]


def _is_too_short(prefix: list[Block]) -> bool:
    # Tools bring a hidden system prompt with them.
    is_literal = not any(block.open or block.changes or block.section == "tools" for block in prefix)
    return (
        bool(prefix) and is_literal and sum(block.size for block in prefix) < MIN_PREFIX_TOKENS * _CHARACTERS_PER_TOKEN
    )
