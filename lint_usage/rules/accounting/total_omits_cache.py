"""A total of input and output tokens leaves out the cache.

## What it finds
A sum of an exclusive input count (Anthropic, Bedrock) and the output count that is short of cache reads, cache writes
or both. It leaves alone inclusive counts (OpenAI, Gemini, LiteLLM, LangChain), a partial sum that later gains the
cache, a sum that is named as uncached or only tested for zero, a sum that only caps another in `min`, a branch where
nothing was cached, and a rate limiter that leaves out only the reads. If the sum is in a class that several providers
fill, the finding stands where this provider fills it.

## Why it matters
Anthropic's `input_tokens` is only the part of the prompt after the last breakpoint. In a cached conversation that is
a few dozen tokens out of many thousands, so dashboards, budgets and quotas see a sliver of what is billed.

## Example
```python
from anthropic.types import Usage


def total(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens
```

Use instead:
```python
from anthropic.types import Usage


def total(usage: Usage) -> int:
    cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    return usage.input_tokens + cached + usage.output_tokens
```

## Fix safety
The fix adds the missing counts. It is safe when the finding is high confidence, the counts or the unchanged usage
object are in scope, and the total is not priced or given the cache again further on.
"""

from collections.abc import Iterator

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Slot, Sum
from lint_usage.providers.dialects import Role
from lint_usage.providers.sinks import WITHOUT_CACHE
from lint_usage.rules.describing import count_problem, field_names, kind_names
from lint_usage.rules.judging import feeds_rate_limiter, is_amended, is_tested_for_zero, judged
from lint_usage.rules.problem import Problem
from lint_usage.rules.slots import is_replaced


def check(ev: Evaluation) -> Iterator[Problem]:
    for one in judged(ev, ev.facts(Sum)):
        if one.fact.unknown or one.formula.priced or Role.OUTPUT not in one.added:
            continue
        if one.attribution.by_origin and one.dialect.path(Role.TOTAL) in one.source.names:
            continue  # The sum stands in for a total that this provider always reports.
        missing = one.missing_cache
        if "R" in missing and feeds_rate_limiter(ev, one.added[Role.INPUT]):
            missing = missing.replace("R", "")
        if missing and not is_amended(one, missing) and not _is_no_total(ev, one.fact):
            message = f"total leaves out {kind_names(missing)}"
            yield count_problem(ev, one, message, f"add {field_names(one.dialect, missing)}", missing)


def _is_no_total(ev: Evaluation, total: Sum) -> bool:
    """Whether a sum is named for leaving out the cache, only tested for zero, or replaced by a full one."""
    names = (total.target, *(slot.key for slot in ev.facts(Slot) if total in slot.count.sums))
    return any(map(WITHOUT_CACHE.search, names)) or is_tested_for_zero(ev, total) or is_replaced(ev, total)
