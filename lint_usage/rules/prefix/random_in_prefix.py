"""A random value is part of the cached prefix.

## What it finds
`uuid1`, `uuid4`, `random`, `secrets`, `id()`, `hash()` of text or the process id, reaching a tool definition, a system
prompt or a block ahead of a breakpoint. It leaves alone seeded generators and `uuid5`. Confidence is as for LU301, and
low for a `choice` that is made once for each object or process.

## Why it matters
No two requests, or no two processes, share a prefix. Each pays for a cache write that is never read.

## Example
```python
import uuid


def system_blocks(manual):
    return [{"type": "text", "text": f"{manual}\\nRun {uuid.uuid4()}", "cache_control": {"type": "ephemeral"}}]
```

Use instead:
```python
import uuid


def system_blocks(manual):
    return [
        {"type": "text", "text": manual, "cache_control": {"type": "ephemeral"}},
        {"type": "text", "text": f"Run {uuid.uuid4()}"},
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
from lint_usage.rules.prefix.landing import how_often, landings, move_it, prefix_problem
from lint_usage.rules.problem import Problem


def check(ev: Evaluation) -> Iterator[Problem]:
    for landing in landings(ev, Cause.RANDOM):
        value = landing.change.value
        # One of a few texts, kept for a whole conversation, is cached like any other.
        at_most = Confidence.LOW if value.once and value.what.endswith(".choice()") else Confidence.HIGH
        yield prefix_problem(landing, f"a value from {value.what}", how_often(landing), move_it(landing), at_most)
