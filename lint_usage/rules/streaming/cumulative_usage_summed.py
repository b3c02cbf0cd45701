"""Cumulative counts from a stream are added up.

## What it finds
The counts of Anthropic's `message_start` and `message_delta` added together, or those of Gemini's chunks. It leaves
alone adding each stream's final count to a total, LangChain's chunks, and differences.

## Why it matters
Each event repeats the total so far. On Anthropic's direct API the input is doubled, and on Gemini it is multiplied by
the number of chunks. Swapping `+=` for `=` is no cure: that is LU201.

## Example
```python
def output_tokens(events) -> int:
    count = 0
    for event in events:
        if event.type == "message_start":
            count += event.message.usage.output_tokens
        elif event.type == "message_delta":
            count += event.usage.output_tokens
    return count
```

Use instead:
```python
def output_tokens(events) -> int:
    count = 0
    for event in events:
        if event.type == "message_start":
            count = event.message.usage.output_tokens
        elif event.type == "message_delta":
            count = event.usage.output_tokens
    return count
```

## Fix safety
The fix turns the sum into a merge. It is never safe, since the variable may also be a total over several streams.
"""

from collections.abc import Iterator

from lint_usage.analysis.counts import Formula, Term
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Sum
from lint_usage.analysis.joins import count_in
from lint_usage.providers.dialects import DIALECTS
from lint_usage.rules.describing import miscount, sample_note
from lint_usage.rules.problem import Problem
from lint_usage.rules.streaming.advice import RIGHT_MERGE, stream_confidence, stream_trace


def check(ev: Evaluation) -> Iterator[Problem]:
    for fact in ev.facts(Sum):
        for formula in fact.count.formulas:
            stream = formula.source.stream
            if not stream or not (pair := _repeated(formula)) or _tests_old_count(fact):
                continue
            if any(_repeated(earlier) for operand in fact.operands for earlier in operand.formulas):
                continue
            first, later = (term.readings[0] for term in pair)
            dialect = DIALECTS[stream.protocol.dialect]
            kinds = dialect.fields[first.field].kinds if first.field in dialect.fields else "U"
            # The start event has counted only the first few output tokens.
            error = None if "O" in kinds else miscount(dialect, dict.fromkeys(kinds, 2), kinds)
            yield Problem(
                fact.site,
                stream_confidence(stream),
                f"{later.field} is cumulative, but is added to that of an earlier event",
                RIGHT_MERGE,
                (*stream_trace(stream), (first.site, "the earlier count is read here")),
                sample_note(error, "gives at least")
                if error
                else "the tokens so far are counted again with each event",
                error,
                fault=stream,
                fact=fact,
            )


def _repeated(formula: Formula) -> tuple[Term, Term] | None:
    """Two terms for one role, from different events, with no difference taken."""
    for later in formula.terms:
        same = [term for term in formula.terms if term.role is later.role]
        if all(term.sign > 0 for term in same) and any(reading.order == 2 for reading in later.readings):
            first = (term for term in same if term is not later and all(r.order == 1 for r in term.readings))
            if found := next(first, None):
                return found, later
    return None


def _tests_old_count(fact: Sum) -> bool:
    """`if not input_tokens: input_tokens += ...`"""
    tested = (count for claim in fact.claims if not claim.holds and (count := count_in(claim.subject)))
    return any(all(reading.order == 1 for reading in count.readings()) for count in tested)
