"""A clock reading is part of the cached prefix.

## What it finds
A time finer than a day, read in Python or in a template, that reaches a tool definition, a system prompt or a block
ahead of a breakpoint. Formats and slices are followed, so a clock that is cut down to a date is low confidence.

For LU301 to LU305, a value can be high confidence only when it is seen to be cached, as by a breakpoint that covers it.
It is medium when the provider caches unasked or part of the request is out of sight. It is low in a test, in a short
prompt with no history, and where the provider needs a breakpoint and none is set.

## Why it matters
A cache entry is found only if everything up to its breakpoint is the same, byte for byte. With a clock in it every
request writes a new entry, at more than the plain price, and none is ever read.

## Example
```python
from datetime import datetime


def ask(client, manual, question):
    system = [{"type": "text", "text": f"{manual}\\nIt is {datetime.now()}.", "cache_control": {"type": "ephemeral"}}]
    messages = [{"role": "user", "content": question}]
    return client.messages.create(model="claude-opus-5", system=system, messages=messages)
```

Use instead:
```python
from datetime import datetime


def ask(client, manual, question):
    system = [{"type": "text", "text": manual, "cache_control": {"type": "ephemeral"}}]
    question = f"It is {datetime.now()}. {question}"
    messages = [{"role": "user", "content": question}]
    return client.messages.create(model="claude-opus-5", system=system, messages=messages)
```

## Fix safety
The fix splits the block, so that the changing text follows the breakpoint. It is never safe, since it rearranges the
prompt.
"""

from collections.abc import Iterator

from lint_usage.analysis.changes import DAY_OR_COARSER, Cause
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.finding import Confidence
from lint_usage.rules.prefix.landing import how_often, landings, move_it, prefix_problem
from lint_usage.rules.problem import Problem

#: For agno's `add_datetime_to_context=True`.
_SWITCH_ADVICE = 'pass datetime_format="%Y-%m-%d", or turn this off and put the time into the newest user turn'


def check(ev: Evaluation) -> Iterator[Problem]:
    for landing in landings(ev, Cause.CLOCK):
        clock = landing.change.value
        if clock.period in DAY_OR_COARSER:
            yield prefix_problem(landing, "a date", f"every {clock.period}", move_it(landing), Confidence.LOW)
        else:
            often = how_often(landing) if clock.once or clock.period == "request" else f"every {clock.period}"
            advice = f"{move_it(landing)}, or give only the date"
            yield prefix_problem(landing, "a clock", often, _SWITCH_ADVICE if clock.site.code == "True" else advice)
