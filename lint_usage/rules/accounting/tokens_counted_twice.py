"""Cached or thinking tokens are added to a count that already holds them.

## What it finds
Cache reads, cache writes or thinking tokens added to an inclusive count, such as OpenAI's or LiteLLM's `prompt_tokens`
or Bedrock's `totalTokens`. Also an inclusive count stored beside the cache counts in a place where they must not
overlap: an Anthropic or Bedrock reply, Langfuse's `usage_details`, or a key that is named as uncached. The same goes
for an output count that holds the thinking, put beside it in Gemini's format. And a cache count that is added twice,
such as Anthropic's cache writes together with their split by lifetime.

## Why it matters
The better the cache works, the larger the overcount: at a 90% hit rate the input is reported at nearly twice its size.

## Example
```python
import litellm


def prompt_size(messages) -> int:
    usage = litellm.completion(model="claude-opus-5", messages=messages).usage
    return usage.prompt_tokens + usage.cache_read_input_tokens
```

Use instead:
```python
import litellm


def prompt_size(messages) -> int:
    usage = litellm.completion(model="claude-opus-5", messages=messages).usage
    return usage.prompt_tokens
```

## Fix safety
The fix drops the extra term. It is safe when the finding is high confidence and that is a whole term of the sum.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Slot, Sum
from lint_usage.analysis.values import label
from lint_usage.providers import sinks
from lint_usage.providers.dialects import Role
from lint_usage.rules.describing import count_problem, kind_names, miscount, sample_note
from lint_usage.rules.judging import ROLE_OF_KIND, Judged, is_amended, is_tested_for_zero, judged
from lint_usage.rules.problem import Problem, listed
from lint_usage.rules.slots import final_slots, neighbours


def check(ev: Evaluation) -> Iterator[Problem]:
    for one in map(_with_both_spellings, judged(ev, (fact for fact in ev.facts(Sum) if not fact.unknown))):
        twice = "".join(kind for kind, role in ROLE_OF_KIND.items() if one.kinds[kind] > 1 and role in one.added)
        if twice and not one.formula.priced and not is_amended(one, twice) and not is_tested_for_zero(ev, one.fact):
            extra = listed(one.added[ROLE_OF_KIND[kind]].field for kind in twice)
            advice = f"do not add {extra}: for {one.dialect.label} the count already holds {kind_names(twice)}"
            if one.dialect.exclusive and Role.TOTAL not in one.added and twice != "T":
                advice = f"add {kind_names(twice)} only once"
            yield count_problem(ev, one, f"{kind_names(twice)} counted twice", advice, twice, fault=_fault(twice))
    for slot in judged(ev, filter(_may_be_exclusive, final_slots(ev))):
        beside = {role for roles in neighbours(ev, slot.fact).values() if len(roles) == 1 for role in roles}
        own, parts = ("O", "T") if slot.fact.key in sinks.VISIBLE_OUTPUT_KEYS else ("U", "RW")
        twice = "".join(kind for kind in parts if slot.kinds[kind] > 0 and ROLE_OF_KIND[kind] in beside)
        if twice and slot.kinds[own] > 0 and (owner := _keeps_apart(slot.fact)):
            message = f"`{slot.fact.key}` already holds the {kind_names(twice)} reported beside it"
            advice = f"subtract the {kind_names(twice)} first: in {owner} the counts must not overlap"
            problem = count_problem(ev, slot, message, advice, twice, fault=_fault(twice))
            error = miscount(slot.dialect, slot.kinds + Counter(twice), own + twice + "".join(+slot.kinds))
            yield replace(problem, miscount=error, note=sample_note(error, "adds up to"))


def _fault(twice: str) -> str:
    return "thinking" if twice == "T" else "cache"


def _with_both_spellings(one: Judged[Sum]) -> Judged[Sum]:
    """Anthropic's flat cache-write count and its split by lifetime, added in one expression."""
    fields = {
        r.field for count in one.fact.operands if len(count.bare) < 2 for r in count.readings() if r.role is Role.WRITE
    }
    is_literal = len(one.fact.operands) == len(one.formula.terms) and "sum(" not in one.fact.site.code
    if len(fields) > 1 and sum("W" in one.dialect.fields[f].kinds for f in fields if f in one.dialect.fields) > 1:
        one = replace(one)  # Other rules share the original.
        one.kinds["W"] += is_literal and all(len(term.readings) == 1 for term in one.formula.terms)
    return one


def _may_be_exclusive(slot: Slot) -> bool:
    is_listed = slot.key in sinks.EXCLUSIVE_INPUT_KEYS or slot.key in sinks.VISIBLE_OUTPUT_KEYS
    return is_listed or bool(sinks.WITHOUT_CACHE.search(slot.key))


def _keeps_apart(slot: Slot) -> str | None:
    owner = slot.owner
    if slot.key in sinks.VISIBLE_OUTPUT_KEYS:
        return "Gemini's format"
    if slot.key not in sinks.EXCLUSIVE_INPUT_KEYS:
        return "a record with such a name"
    if owner.held_in and owner.held_in[1] in sinks.EXCLUSIVE_KEYWORDS:
        return sinks.EXCLUSIVE_KEYWORDS[owner.held_in[1]]
    if "LangfuseUsageDetails" in owner.type_name:
        return "Langfuse"
    outer = owner.held_in[0] if owner.held_in and owner.held_in[1] == "usage" else None
    is_reply = outer and label(outer.fields.get("type", outer)) in sinks.EXCLUSIVE_MESSAGE_TYPES
    is_typed = "Usage" in owner.type_name or "Count" in owner.type_name
    return (
        "Anthropic's and Bedrock's formats"
        if is_reply or (is_typed and sinks.EXCLUSIVE_TYPES.search(owner.type_name))
        else None
    )
