"""The usage of a compaction call is never recorded.

## What it finds
A `responses.compact` result whose usage is neither read nor passed on, in a project that adds up the usage of its
other calls.

## Why it matters
Compaction reads the whole conversation and is billed like any other call, so it is often the largest one in a run.

## Example
```python
def step(client, history, totals):
    totals.output_tokens += client.responses.create(model="gpt-5", input=history).usage.output_tokens
    return client.responses.compact(model="gpt-5", input=history).output
```

Use instead:
```python
def step(client, history, totals):
    totals.output_tokens += client.responses.create(model="gpt-5", input=history).usage.output_tokens
    compacted = client.responses.compact(model="gpt-5", input=history)
    totals.output_tokens += compacted.usage.output_tokens
    return compacted.output
```

## Fix safety
No fix.
"""

from collections.abc import Iterator

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Escape, Request
from lint_usage.finding import Confidence
from lint_usage.providers.apis import COMPACTION
from lint_usage.rules.problem import Problem


def check(ev: Evaluation) -> Iterator[Problem]:
    for request in ev.facts(Request):
        reply = request.reply
        if request.api is not COMPACTION or not reply or "usage" in reply.children:
            continue
        if not any(reply in escape.objects for escape in ev.facts(Escape)) and ev.traits.accumulates_usage:
            message = "this compaction call is billed, but its usage is never read"
            yield Problem(request.site, Confidence.MEDIUM, message, "add the result's `usage` to the totals of the run")
