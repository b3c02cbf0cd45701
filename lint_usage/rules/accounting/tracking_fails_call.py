"""A failure to record usage fails a call that succeeded.

## What it finds
A wrapper that records usage inside the `try` that guards the measured call, and whose handler records again and
re-raises.

## Why it matters
When the recorder raises, a result that has been paid for is thrown away, and the call is recorded as a failure.

## Example
```python
def metered(work, meter):
    try:
        result = work()
        meter.record_usage(failed=False)
    except Exception:
        meter.record_usage(failed=True)
        raise
    return result
```

Use instead:
```python
import contextlib


def metered(work, meter):
    failed = True
    try:
        result = work()
        failed = False
        return result
    finally:
        with contextlib.suppress(Exception):
            meter.record_usage(failed=failed)
```

## Fix safety
No fix.
"""

from collections.abc import Iterator

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Guarded
from lint_usage.finding import Confidence
from lint_usage.providers.sinks import RECORDER
from lint_usage.rules.problem import Problem


def check(ev: Evaluation) -> Iterator[Problem]:
    for guarded in ev.facts(Guarded):
        again = dict(guarded.handler)
        # One `try` is one fault. Its last recorder is the one that follows the measured call.
        for name, site in {name: site for name, site in guarded.body[1:] if name in again}.items():
            if RECORDER.search(name) and not ev.has_own_guard(site.piece, name):
                yield Problem(
                    site,
                    Confidence.MEDIUM,
                    f"if `{name}` raises, a call that succeeded is recorded as failed and its result is lost",
                    "record after the `try`, under a guard of its own",
                    ((again[name], "recorded again here, and then re-raised"),),
                )
