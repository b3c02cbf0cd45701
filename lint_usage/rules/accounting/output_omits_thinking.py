"""Gemini's candidates count is used as the output, without the thinking.

## What it finds
`candidates_token_count` stored as the output count, or used in a total or a cost, without `thoughts_token_count`. It
leaves alone code that keeps the thinking in a field of its own, as long as every total holds it. An output's details
object is no such field: it gives a part of the output count. It is low confidence when the request always sets a
thinking budget of 0, or always names a model that does not think.

## Why it matters
Gemini bills thinking as output but reports it apart. On a thinking model it is often most of the output.

## Example
```python
def counts(reply) -> dict:
    meta = reply.usage_metadata
    return {"input_tokens": meta.prompt_token_count, "output_tokens": meta.candidates_token_count}
```

Use instead:
```python
def counts(reply) -> dict:
    meta = reply.usage_metadata
    output = (meta.candidates_token_count or 0) + (meta.thoughts_token_count or 0)
    return {"input_tokens": meta.prompt_token_count, "output_tokens": output}
```

## Fix safety
The fix adds the thinking count, and is safe under the same conditions as that of LU101. There is none for
`google.generativeai`, which has no thinking count: take the total less the prompt.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lint_usage.analysis.counts import Formula, Source
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Escape, Slot, Sum
from lint_usage.analysis.joins import join
from lint_usage.analysis.values import MISSING, UNKNOWN, Const, Mutable, Object, Value, label, options
from lint_usage.finding import Confidence
from lint_usage.providers.apis import MODEL_WITHOUT_THINKING, THINKING_BUDGETS
from lint_usage.providers.dialects import DETAILS_OBJECTS, SDK_WITH_THINKING, SDK_WITHOUT_THINKING, Role, guess_role
from lint_usage.rules.accounting.cost_misprices_cache import is_money
from lint_usage.rules.describing import count_problem, field_names
from lint_usage.rules.exposure import reply_of
from lint_usage.rules.judging import Judged, is_amended, is_tested_for_zero, judged, shown_absent
from lint_usage.rules.problem import Problem
from lint_usage.rules.slots import final_slots, neighbours


def check(ev: Evaluation) -> Iterator[Problem]:
    sums = list(judged(ev, ev.facts(Sum)))
    for one in sums:
        if not _lacks_thinking(one) or one.fact.unknown or is_amended(one, "T") or is_tested_for_zero(ev, one.fact):
            continue
        if not one.formula.priced and Role.INPUT in one.added:
            yield _problem(ev, one, "total", "gives")
        elif is_money(one) and not any(s.source is one.source and s.formula.priced and s.kinds["T"] for s in sums):
            yield _problem(ev, one, "cost", "prices")
    readings = (reading for escape in ev.facts(Escape) if escape.how != "logged" for reading in escape.readings)
    # Gemini has no details objects, so a count from one is another provider's.
    kept = {(reading.source, reading.role) for reading in readings if "." not in reading.field}
    for slot in judged(ev, final_slots(ev)):
        is_output = guess_role(slot.fact.key) is Role.OUTPUT and not slot.formula.priced
        # Under Gemini's own name the count is passed on for what it is.
        is_output &= "candidates" not in slot.fact.key.lower() and slot.fact.key not in slot.dialect.fields
        if not is_output or not _lacks_thinking(slot):
            continue
        if (slot.source, Role.THINKING) not in kept or _is_only_a_detail(ev, slot.fact):
            if not any(Role.THINKING in roles for roles in neighbours(ev, slot.fact).values()):
                yield _problem(ev, slot, f"`{slot.fact.key}`", "gives")


def _is_only_a_detail(ev: Evaluation, output: Slot) -> bool:
    """In OpenAI's and LangChain's formats the details give a part of the output count, and nothing on top of it."""
    details = {one for key in DETAILS_OBJECTS for one in options(output.owner.fields.get(key, MISSING))}
    holding = [slot for slot in ev.facts(Slot) if any(one.role is Role.THINKING for one in slot.count.readings())]
    return bool(holding) and all(slot.owner in details for slot in holding)


def _lacks_thinking(one: Judged[Any]) -> bool:
    if one.dialect.vendor != "google" or Role.OUTPUT not in one.added or one.kinds["O"] < 1:
        return False
    # In `max(candidates, total - prompt)` the candidates count is only a fallback.
    alternatives = (formula for formula in one.fact.count.formulas if formula.source is one.source)
    return not any(formula.kinds(one.dialect)["T"] and not _is_last_resort(one, formula) for formula in alternatives)


def _is_last_resort(one: Judged[Any], formula: Formula) -> bool:
    """It is worked out only where there is no candidates count."""
    claims = (claim for made in one.fact.count.sums if formula in made.count.formulas for claim in made.claims)
    return any(reading.role is Role.OUTPUT for claim in claims for reading in shown_absent(claim))


def _problem(ev: Evaluation, one: Judged[Any], what: str, verb: str) -> Problem:
    advice = f"add {field_names(one.dialect, 'T')}, which is billed as output"
    advice += f", or use {one.dialect.path(Role.TOTAL)}" if what == "total" else ""
    at_most = Confidence.LOW if _never_thinks(ev, one.source) else Confidence.HIGH
    message = f"{what} leaves out thinking tokens"
    problem = count_problem(ev, one, message, advice, "T", verb=verb, at_most=at_most, fault="thinking")
    imported = ev.project.imports.modules(one.source.frame.piece.file.path)
    may_be_new = SDK_WITH_THINKING in imported and "GenerativeModel" not in one.source.holder.steps()
    if SDK_WITHOUT_THINKING not in imported or may_be_new:
        return problem
    advice = f"use `total_token_count - prompt_token_count` as the output: {SDK_WITHOUT_THINKING} hides the thinking"
    return replace(problem, help=advice, fact=None)


def _never_thinks(ev: Evaluation, source: Source) -> bool:
    """The request is in sight, and on every path has a thinking budget of 0 or a model that cannot think."""
    reply = reply_of(source)
    if not reply or not reply.options:
        return False
    models = options(ev.force(_model_of(ev, reply, reply.options)))
    is_too_old = all(type(one) is Const and MODEL_WITHOUT_THINKING.search(label(one)) for one in models)
    return is_too_old or any(_is_zero_at(reply.options, path) for path in THINKING_BUDGETS)


def _model_of(ev: Evaluation, reply: Object, sent: Mutable) -> Value:
    """In the older SDK it is named once, as in `GenerativeModel(name).generate_content(...)`."""
    if "model" in sent.fields or not reply.parent or not reply.parent.parent:
        return sent.fields.get("model", UNKNOWN)
    clients = (one for one in options(ev.force(reply.parent.parent)) if isinstance(one, Object))
    return join(one.fields.get("model_name", next(iter(one.arguments), UNKNOWN)) for one in clients)


def _is_zero_at(value: Value, path: tuple[str, ...]) -> bool:
    if not path:
        return all(type(one) is Const and one.value == 0 for one in options(value))
    inner = (one.fields.get(path[0], MISSING) if isinstance(one, Mutable) else MISSING for one in options(value))
    return all(_is_zero_at(one, path[1:]) for one in inner)
