"""Cached tokens are subtracted from a count that does not hold them.

## What it finds
Cache reads or writes subtracted from an exclusive input count (Anthropic, Bedrock), also inside `max(..., 0)`.

## Why it matters
The provider has already taken them out. The result is negative or clamped to zero, so uncached input is never counted.

## Example
```python
from anthropic.types import Usage


def uncached(usage: Usage) -> int:
    return usage.input_tokens - (usage.cache_read_input_tokens or 0)
```

Use instead:
```python
from anthropic.types import Usage


def uncached(usage: Usage) -> int:
    return usage.input_tokens
```

## Fix safety
The fix drops the subtraction. It is safe when the finding is high confidence and that is a whole term of the sum.
"""

from collections.abc import Iterator
from dataclasses import replace

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Sum
from lint_usage.providers.dialects import Role
from lint_usage.rules.describing import count_problem, kind_names, miscount, sample_note
from lint_usage.rules.judging import judged
from lint_usage.rules.problem import Problem


def check(ev: Evaluation) -> Iterator[Problem]:
    for one in judged(ev, ev.facts(Sum)):
        negative = "".join(kind for kind in "RW" if one.kinds[kind] < 0)
        if one.attribution.one_of_several and "R" not in negative:
            continue  # LiteLLM has the same name for cache writes, beside an inclusive count.
        is_certain = one.fact.is_reduced or not one.fact.unknown
        reduced = one.added.get(Role.INPUT) or one.added.get(Role.UNCACHED)
        if negative and reduced and not one.formula.priced and is_certain:
            message = f"{kind_names(negative)} subtracted from a count that does not hold them"
            is_without = one.dialect.exclusive or reduced.role is Role.UNCACHED
            reason = f"{reduced.field} is already without them" if is_without else "they are already taken out"
            problem = count_problem(ev, one, message, f"drop the subtraction: {reason}", "")
            error = miscount(one.dialect, one.kinds, +one.kinds)
            yield replace(problem, miscount=error, note=sample_note(error, latent=problem.latent))
