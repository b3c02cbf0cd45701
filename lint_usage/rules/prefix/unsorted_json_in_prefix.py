"""JSON with unsorted keys is part of the cached prefix.

## What it finds
`json.dumps`, orjson or ujson without sorted keys, in a system prompt, a tool definition or a marked block, when the
source does not fix the key order: a parameter, a database row, an HTTP reply. In a user turn, or with no breakpoint in
sight, it is low confidence, unless the order is known to vary. It leaves alone literals, loaded files, models' dumps,
schemas and history.

## Why it matters
The same data with its keys in another order is another prefix, and misses the cache.

## Example
```python
import json


def system_blocks(manual: str, settings: dict[str, str]):
    return [{"type": "text", "text": manual + json.dumps(settings), "cache_control": {"type": "ephemeral"}}]
```

Use instead:
```python
import json


def system_blocks(manual: str, settings: dict[str, str]):
    text = manual + json.dumps(settings, sort_keys=True)
    return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
```

## Fix safety
The fix adds `sort_keys=True`. It is safe when the keys are strings at every depth (parsed JSON, or a precise
annotation), since mixed keys would raise. An explicit `sort_keys=False` gets no fix.
"""

from collections.abc import Iterator
from itertools import pairwise

from lint_usage.analysis.changes import Cause
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.values import ANY_KEY, Object
from lint_usage.finding import Confidence
from lint_usage.providers.caching import HISTORY
from lint_usage.rules.prefix.landing import Landing, landings, prefix_problem
from lint_usage.rules.problem import Problem


def check(ev: Evaluation) -> Iterator[Problem]:
    for landing in landings(ev, Cause.JSON):
        value = landing.change.value
        landing = landing._replace(confidence=None) if value.varies is False else landing
        # The data in a user turn mostly belongs to that one request, whatever its order.
        matters = value.varies or (landing.confidence is Confidence.HIGH and landing.block.section != "user")
        matters = matters and not _is_history(landing)
        option = "option=orjson.OPT_SORT_KEYS" if value.site.code.startswith("orjson") else "sort_keys=True"
        often = "whenever its keys come in another order"
        advice = f"pass {option}" if value.varies else f"pass {option}: nothing in sight fixes the order of this data"
        yield prefix_problem(
            landing, "JSON with unsorted keys", often, advice, Confidence.HIGH if matters else Confidence.LOW
        )


def _is_history(landing: Landing) -> bool:
    """Part of an earlier turn comes in the same order each time, and sorting it would itself cause a miss."""
    subject = landing.change.value.subject
    steps = subject.steps() if isinstance(subject, Object) else []
    is_turn = landing.block.section not in ("tools", "system")
    return is_turn and any(step == ANY_KEY and HISTORY.search(walked) for walked, step in pairwise(steps))
