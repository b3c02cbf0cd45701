"""The order of a set, a directory listing or finished tasks is part of the cached prefix.

## What it finds
Such an order reaching prompt text, a tool list or a tool's schema, also through a loop that appends. It leaves alone
sets of numbers, membership tests, and anything that is sorted first. One set or listing is one finding, however many
prompts it reaches. Confidence is as for LU301.

## Why it matters
A set of strings is ordered differently in each process, and a listing on each machine. Workers then share no cache,
and every restart throws it away.

## Example
```python
MODULES = {"json", "math", "re"}


def system_blocks(manual):
    text = f"{manual}\\nYou may import: " + ", ".join(MODULES)
    return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
```

Use instead:
```python
MODULES = {"json", "math", "re"}


def system_blocks(manual):
    text = f"{manual}\\nYou may import: " + ", ".join(sorted(MODULES))
    return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
```

## Fix safety
The fix adds `sorted(...)`. It is safe when the items are certainly strings or paths, as in a listing or the argument
of `str.join`.
"""

from collections.abc import Iterator

from lint_usage.analysis.changes import Cause
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.rules.prefix.landing import how_often, landings, prefix_problem
from lint_usage.rules.problem import Problem


def check(ev: Evaluation) -> Iterator[Problem]:
    for landing in landings(ev, Cause.ORDER):
        what = landing.change.value.what
        often = "in every new process" if landing.change.value.once else how_often(landing)
        often = "on each new machine or checkout" if "listing" in what else often
        yield prefix_problem(landing, what, often, "sort it first, with `sorted(...)`, which for objects needs a `key`")
