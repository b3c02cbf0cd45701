"""A value that belongs to one request or user is part of a prefix that all could share.

## What it finds
A request id, a trace id, or the counter of the loop that sends the request, in the cached prefix. Also a user's or
session's name or id, or a tool list filtered per user, in or before a marked block that holds shared text which no
earlier breakpoint covers. Other user and session values are low confidence.

## Why it matters
Each request or user gets a cache entry of its own, and pays to write the shared text again.

## Example
```python
def system_blocks(manual, user):
    return [{"type": "text", "text": f"{manual}\\nYou help {user.name}.", "cache_control": {"type": "ephemeral"}}]
```

Use instead:
```python
def system_blocks(manual, user):
    return [
        {"type": "text", "text": manual, "cache_control": {"type": "ephemeral"}},
        {"type": "text", "text": f"You help {user.name}."},
    ]
```

## Fix safety
The fix splits the block, so that the changing text follows the breakpoint. It is never safe, since it rearranges the
prompt.
"""

from collections.abc import Iterator

from lint_usage.analysis.changes import Cause
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.finding import Confidence
from lint_usage.rules.prefix.landing import Landing, landings, move_it, prefix_problem
from lint_usage.rules.problem import Problem

#: Less literal text than this is a label around the value, and not something to share.
_SHARED_TEXT = 200
_OWN_BLOCK = "put it in a block of its own, after the breakpoint on the shared text"


def check(ev: Evaluation) -> Iterator[Problem]:
    for landing in landings(ev, Cause.REQUEST):
        yield prefix_problem(landing, landing.change.value.what, "on every request", move_it(landing))
    for landing in landings(ev, Cause.USER):
        at_most = Confidence.HIGH if _splits_shared_text(landing) else Confidence.LOW
        is_tools = landing.block.section == "tools"
        advice = "send every user the same tools, and check permission when one is called" if is_tools else _OWN_BLOCK
        yield prefix_problem(landing, landing.change.value.what, "for each user or session", advice, at_most)


def _splits_shared_text(landing: Landing) -> bool:
    layout = landing.layout
    marked = [
        index
        for index, block in enumerate(layout)
        if block.breakpoint and block.section in ("tools", "system", "unknown") and block.message >= 0
    ]
    end = next((index for index in marked if index >= landing.position), None)
    if end is None:
        return False
    start = max((index + 1 for index in marked if index < landing.position), default=0)
    return any(block.may_be_long or block.size >= _SHARED_TEXT for block in layout[start : end + 1])
