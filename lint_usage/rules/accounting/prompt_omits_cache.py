"""An input count without the cache is put where the whole prompt belongs.

## What it finds
An exclusive input count (Anthropic, Bedrock) that ends up in `prompt_tokens`, a Responses reply, LangChain's or
pydantic-ai's usage, an OpenTelemetry or OpenInference attribute, OpenTelemetry's token histogram, a name listed in
`inclusive-sinks`, or a check against the context window or the 200,000 tokens of a long-context price. It leaves alone
a record of your own that keeps both cache counts beside the input count, since that is exclusive on purpose, and a
class that adds the cache to it itself.

## Why it matters
Whatever reads those fields takes the cached tokens to be inside them. It undercounts the prompt, or subtracts the
cache from a count that never held it. A context check that sees only the uncached part never triggers compaction.

## Example
```python
from anthropic.types import Usage


def as_openai(usage: Usage) -> dict:
    return {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens}
```

Use instead:
```python
from anthropic.types import Usage


def as_openai(usage: Usage) -> dict:
    cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    return {"prompt_tokens": usage.input_tokens + cached, "completion_tokens": usage.output_tokens}
```

## Fix safety
The fix adds the missing counts, and is safe under the same conditions as that of LU101. It is unsafe if a total beside
the count would not grow with it, or the project prices the count and keeps no cache reads beside it.
"""

from collections.abc import Iterator

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Comparison, Slot, Sum
from lint_usage.analysis.values import Const, Object
from lint_usage.providers import sinks
from lint_usage.providers.dialects import Role, guess_role
from lint_usage.rules.describing import count_problem, field_names, kind_names
from lint_usage.rules.judging import Judged, judged
from lint_usage.rules.problem import Problem
from lint_usage.rules.slots import final_slots, neighbours


def check(ev: Evaluation) -> Iterator[Problem]:
    for one in judged(ev, final_slots(ev)):
        missing = one.missing_cache
        if not missing or one.formula.priced or Role.OUTPUT in one.added:
            continue
        if (owner := _expects_whole(ev, one)) and not _is_made_up_for(ev, one):
            message = f"`{one.fact.key}` leaves out {kind_names(missing)}"
            advice = f"add {field_names(one.dialect, missing)}: readers take it for the whole prompt, as in {owner}"
            yield count_problem(ev, one, message, advice, missing)
    for check in judged(ev, (fact for fact in ev.facts(Comparison) if fact.with_window)):
        if (missing := check.missing_cache) and not sinks.WITHOUT_CACHE.search(check.fact.site.code):
            advice = f"add {field_names(check.dialect, missing)}: cached tokens fill the window too"
            yield count_problem(ev, check, f"context-window check leaves out {kind_names(missing)}", advice, missing)


def _expects_whole(ev: Evaluation, one: Judged[Slot]) -> str | None:
    """Who expects the whole prompt in this slot, if anyone does."""
    slot = one.fact
    if slot.key in ev.wrappers.inclusive_sinks:
        return "your configuration"
    beside = neighbours(ev, slot)
    if slot.key == "input_tokens":
        type_name = slot.owner.type_name
        names = (*slot.owner.fields, slot.owner.held_in[1] if slot.owner.held_in else "")
        by_type = sinks.INCLUSIVE_TYPES.get(type_name) or sinks.INCLUSIVE_TYPES.get(type_name.rpartition(".")[2])
        if by_type and isinstance(slot.owner, Object) and slot.owner.cls:
            # A class of the project only shares the library's name, unless the project is that library.
            by_type = by_type if sinks.TYPE_OWNERS.search(slot.owner.cls.piece.file.path) else None
        return by_type or next(filter(None, map(sinks.INCLUSIVE_NEIGHBOURS.get, names)), None)
    owner = next((who for key, who in sinks.INCLUSIVE_KEYS.items() if f".{slot.key}".endswith(f".{key}")), None)
    # A caller may leave the cache fields at their default.
    defaults = (key for key, value in slot.owner.entries() if type(value) is Const and "tok" in key)
    beside |= {key: {role} for key in defaults if (role := guess_role(key)) and not key.startswith("_")}
    cache_keys = [key for key, roles in beside.items() if roles <= {Role.READ, Role.WRITE}]
    keeps_both = {role for key in cache_keys for role in beside[key]} == {Role.READ, Role.WRITE}
    on_purpose = (
        keeps_both and not slot.key.isupper() and "." not in slot.key and not any("cached" in k for k in cache_keys)
    )
    return None if on_purpose else owner


def _is_made_up_for(ev: Evaluation, one: Judged[Slot]) -> bool:
    """The writes alone are missing and have a price of their own, or the record's class adds the cache itself."""
    sums = [made for made in judged(ev, ev.facts(Sum)) if made.source is one.source]
    terms = (term for made in sums for term in made.formula.terms)
    if one.missing_cache == "W" and any(term.rate and term.role is Role.WRITE for term in terms):
        return True
    own = (made for made in sums if made.fact.frame.receiver is one.fact.owner and not made.formula.priced)
    return any(Role.INPUT in made.added and not made.missing_cache for made in own)
