"""A request has breakpoints that the API rejects.

## What it finds
More than four breakpoints on one path; a breakpoint set each time round a loop with no limit, or added by each call to
a history that is kept; a five-minute breakpoint ahead of one that may last an hour; and a `ttl` other than `"5m"` or
`"1h"`. It leaves alone a loop that marks only the items which ask for it, or only copies their markers, and does not
count breakpoints in code that also removes them.

## Why it matters
The request fails with a 400, often only once a conversation has grown long enough.

## Example
```python
def mark(messages):
    for message in messages:
        message["content"][-1]["cache_control"] = {"type": "ephemeral"}
```

Use instead:
```python
def mark(messages):
    for message in messages[-2:]:
        message["content"][-1]["cache_control"] = {"type": "ephemeral"}
```

## Fix safety
No fix.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from lint_usage.analysis.counts import Stream
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Breakpoint, Marker, Request, Unmark
from lint_usage.analysis.frames import Loop
from lint_usage.analysis.layout import is_cache_point
from lint_usage.analysis.loops import is_bounded
from lint_usage.analysis.values import (
    ANY_KEY,
    RESULT,
    UNKNOWN,
    Claim,
    Const,
    Either,
    Items,
    Loose,
    Mutable,
    Object,
    Run,
    Spread,
    Value,
    known,
    label,
    options,
    reachable,
)
from lint_usage.finding import Confidence
from lint_usage.providers.apis import Caching
from lint_usage.providers.caching import MARKER_KEYS, MAX_BREAKPOINTS, OPENAI_MARKER, SYSTEM_ROLES, TTLS
from lint_usage.rules.problem import Problem

_REQUEST_KEYS = frozenset({"messages", "system", "params"})
_NAMES_CACHING = re.compile("cach|breakpoint", re.IGNORECASE)
_READS_MARKER = re.compile(r"""(?P<holder>\w+).*[."']cache_control(?:["'][\])])?""", re.DOTALL)
_MARK_A_COPY = "mark a copy of the last message for each request, or remove the earlier markers first"
_REJECTED = "the API rejects a request that has more"
_EACH_INDEX = re.compile(r"range\(len\((\w+)\)\)|enumerate\((\w+)\)")
_SPREADS_MARKER = re.compile(r"""\*\*[^,]*["']cache_control["']""")


def check(ev: Evaluation) -> Iterator[Problem]:
    for request in ev.facts(Request):
        is_lenient = request.api and request.api.caching is Caching.AUTOMATIC and "?" in _lifetimes(request)
        for layout in () if is_lenient else request.layouts:
            marks = _set_together(ev, [block.breakpoint for block in layout if block.breakpoint])
            yield from _check_lifetimes(marks)
            if len(marks) > MAX_BREAKPOINTS and not ev.facts(Unmark):
                yield Problem(
                    marks[MAX_BREAKPOINTS].site,
                    Confidence.HIGH,
                    f"a request can have {len(marks)} breakpoints, and the limit is {MAX_BREAKPOINTS}",
                    "mark only the last tool, system block or message: a breakpoint covers everything before it",
                    tuple((mark.site, "another breakpoint") for mark in marks[:MAX_BREAKPOINTS]),
                )
    for marker in () if ev.facts(Unmark) else ev.facts(Marker):
        piling = (loop for loop in marker.loops if _piles_up(ev, marker, loop))
        if loop := next(piling, None):
            yield Problem(
                marker.site,
                Confidence.MEDIUM,
                f"this loop sets a breakpoint each time round, and a request may have only {MAX_BREAKPOINTS}",
                _MARK_A_COPY
                if _sends(ev, loop)
                else "mark only the last item: a breakpoint covers everything before it",
                ((loop.site, "each turn of this loop adds one"),),
                _REJECTED,
                fault=loop.site,
            )
        elif _is_kept_in_history(ev, marker) and not ev.traits.removes_breakpoint:
            message = f"each call adds a breakpoint to the history, and a request may have only {MAX_BREAKPOINTS}"
            yield Problem(marker.site, Confidence.MEDIUM, message, _MARK_A_COPY, note=_REJECTED)


def _set_together(ev: Evaluation, marks: list[Breakpoint]) -> list[Breakpoint]:
    """Leave out each breakpoint that repeats an earlier one, or cannot be on the same path."""
    markers = {marker.owner: marker for marker in ev.facts(Marker)}
    holding: set[Claim] = set()
    chosen: dict[tuple[Value, ...], Value] = {}
    together: list[Breakpoint] = []
    for mark in marks:
        marker = markers.get(mark.owner) if mark.owner else None
        needed = marker.claims if marker else ()
        is_new = not any(_repeats(mark, other, marker) for other in together)
        fits = all(chosen.get(choice, option) is option for choice, option in mark.choices)
        if is_new and fits and holding.isdisjoint(claim._replace(holds=not claim.holds) for claim in needed):
            holding.update(needed)
            chosen.update(mark.choices)
            together.append(mark)
    return together


def _repeats(mark: Breakpoint, other: Breakpoint, marker: Marker | None) -> bool:
    if mark.choices and (not marker or marker.loops):
        # A test in a loop, which could not be decided, most likely picks out one item.
        return mark.site == other.site
    # Each run of a store makes a site of its own, which its copies and its possible targets share.
    return mark.site is other.site and not (mark.owner and is_cache_point(mark.owner))


def _lifetimes(request: Request) -> set[str]:
    return {ttl for layout in request.layouts for block in layout if block.breakpoint for ttl in block.breakpoint.ttls}


def _check_lifetimes(marks: list[Breakpoint]) -> Iterator[Problem]:
    for index, mark in enumerate(marks):
        if unknown := sorted(mark.ttls - {*TTLS, "?"}):
            yield Problem(mark.site, Confidence.HIGH, f'there is no `ttl` of "{unknown[0]}"', 'use "5m" or "1h"')
        longer = next((later for later in marks[index + 1 :] if "1h" in later.ttls), None)
        if longer and mark.ttls == {"5m"}:
            message = "this five-minute breakpoint comes before one that can last an hour"
            advice = (
                "give it the same `ttl`: one-hour breakpoints must come first, in the order tools, system, messages"
            )
            yield Problem(mark.site, Confidence.HIGH, message, advice, ((longer.site, "the one-hour breakpoint"),))


def _piles_up(ev: Evaluation, marker: Marker, loop: Loop) -> bool:
    """Whether each turn of a loop leaves one more marker in a single request."""
    claims = marker.claims[loop.claims :]
    if _sends(ev, loop):
        # The `break` that ends a conversation is no limit, but any helper may clear the old markers.
        if loop.unrolled or ev.traits.removes_breakpoint:
            return False
    elif is_bounded(loop) or _copies(ev, marker, loop) or any(one.site == loop.site for one in ev.facts(Stream)):
        return False
    if (
        _is_from_item(marker.value, loop)
        or _is_carried_over(marker, claims, loop)
        or any(_limits(claim, loop) for claim in claims)
    ):
        return False
    grown = (one for one in loop.grown if not _is_chosen_place(one, loop))
    is_on_item = _is_from_item(marker.owner, loop) or _is_at_each_index(marker.owner, loop)
    return is_on_item or any(_holds(one, marker.owner) for one in grown)


def _is_at_each_index(block: Mutable, loop: Loop) -> bool:
    """`turns[index]`, in a loop over all the indexes of `turns`."""
    walked = _EACH_INDEX.fullmatch(loop.site.code)
    steps = block.steps() if isinstance(block, Object) else []
    return walked is not None and (walked[1] or walked[2], ANY_KEY) in pairwise(steps)


def _is_kept_in_history(ev: Evaluation, marker: Marker) -> bool:
    """A method adds the marked block to a list on its object, and sends that whole list."""
    if marker.loops or marker.claims:
        return False
    bodies = (one.reply.options for one in ev.facts(Request) if one.reply and one.reply.options)
    for history in (known(body.fields.get("messages", UNKNOWN)) for body in bodies):
        first = history.elements[0] if isinstance(history, Items) and history.elements else None
        earlier = first.inner if isinstance(first, Spread) else None
        if isinstance(earlier, Object) and not earlier.is_copy and label(earlier.parent or UNKNOWN) == "self":
            return marker.owner in reachable(history, limit=60)
    return False


def _is_chosen_place(grown: Mutable, loop: Loop) -> bool:
    """`for index in pick(turns): turns[index]["content"].append(point)`, where `pick` has set the limit."""
    is_picked = isinstance(loop.iterable, Object) and loop.iterable.name == RESULT
    was = (one.inner for one in grown.elements if isinstance(one, Spread)) if isinstance(grown, Items) else ()
    return is_picked and any(isinstance(one, Object) and ANY_KEY in one.steps() for one in was)


def _is_carried_over(marker: Marker, claims: tuple[Claim, ...], loop: Loop) -> bool:
    """The marker is the item's own, another that was tested to be there, or the old one with a change."""
    code = marker.site.code
    if not (read := _READS_MARKER.fullmatch(code)):
        return bool(_SPREADS_MARKER.search(code))
    tested = {one for claim in claims if claim.holds == (claim.kind != "none") for one in options(claim.subject)}
    is_own = read["holder"] in loop.frame.scope.fields.keys() - loop.outer_names
    return is_own or not tested.isdisjoint(options(marker.value))


def _sends(ev: Evaluation, loop: Loop) -> bool:
    return any(loop in request.loops for request in ev.facts(Request))


def _copies(ev: Evaluation, marker: Marker, loop: Loop) -> bool:
    """Whether the loop only copies an item that was marked before it."""
    earlier = [other for other in ev.facts(Marker) if other.site == marker.site and loop not in other.loops]
    return any(other.site is marker.site or _is_from_item(other.owner, loop) for other in earlier)


def _is_from_item(value: Value, loop: Loop) -> bool:
    items = {loop.item, *options(loop.item)} - {UNKNOWN}
    found = [one for option in options(value) for one in (option, *getattr(option, "rest", ()))]
    return any(one in items or (isinstance(one, Object) and _derives(one, items)) for one in found)


def _derives(value: Object, items: set[Value]) -> bool:
    return any(link in items or not items.isdisjoint(link.arguments) for link in value.lineage())


def _limits(claim: Claim, loop: Loop) -> bool:
    """A test of the position, a countdown, or the item itself asking for a marker."""
    sides = [one for side in (claim.subject, claim.other) for one in options(side)]
    counters = [one for one in sides if isinstance(one, Loose) and one.loop is loop]
    if claim.kind == "maybe order":
        return False
    if claim.kind == "within" and claim.holds and isinstance(claim.subject, Items):
        return True  # `(i, j) in chosen`
    if claim.kind == "has key" and claim.holds and label(claim.other) in MARKER_KEYS:
        return True  # It rewrites a marker that is there already.
    if claim.kind.endswith("order") and counters and counters[0].site is loop.site:
        # `i >= len(items) - 2` and `i < 3` are limits, and `i <= last_cached` is not.
        is_upper_bound = (claim.subject in counters) == claim.holds
        return not is_upper_bound or all(isinstance(side, Const) for side in sides)
    if counters or any(isinstance(side, Object) and side.name == "len" for side in sides):
        return not claim.kind.startswith("maybe") or not any(isinstance(s, Const) and s not in counters for s in sides)
    if any(_asks_for_marker(side, loop) for side in sides):
        return True
    names = " ".join(label(side) if isinstance(side, Object) else str(getattr(side, "value", "")) for side in sides)
    if claim.kind == "equals" and claim.holds and not SYSTEM_ROLES.isdisjoint(names.lower().split()):
        # A conversation grows by user and assistant turns.
        return True
    if not any(_is_from_item(side, loop) for side in sides):
        return claim.kind == "truthy" and not claim.holds and claim.subject in loop.grown
    is_identity = claim.kind == "equals" and claim.holds and not any(isinstance(side, Const) for side in sides)
    return bool(_NAMES_CACHING.search(names)) or is_identity or (claim.kind == "within" and claim.holds)


def _asks_for_marker(value: Value, loop: Loop) -> bool:
    """A marker read from something that is new in this turn, however it was got from the item."""
    if isinstance(value, Either):
        return any(_asks_for_marker(one, loop) for one in options(value))
    return isinstance(value, Object) and value.name in (*MARKER_KEYS, OPENAI_MARKER) and value.born > loop.born


def _holds(container: Mutable, block: Mutable) -> bool:
    """Whether a block is in a list, other than inside a request of its own."""
    lineage = list(block.lineage()) if isinstance(block, Object) else []
    # An unknown value that has turned out to be a list still shares its members with what it was.
    members = [getattr(block, "children", None), *(o.parent.children for o in lineage if o.name == "[-1]" and o.parent)]
    wanted = {block, *lineage, *(one for link in lineage for one in options(link) if isinstance(one, Mutable))}
    queue: list[Value] = [container]
    for value in queue:
        if value in wanted or (isinstance(value, Object) and any(value.children is m for m in members)):
            return True
        is_request = isinstance(value, Mutable) and not _REQUEST_KEYS.isdisjoint(value.fields)
        is_call = isinstance(value, Object) and not value.built
        inner = map(known, () if is_request or is_call else value.inside())
        # A list of lists is a list of conversations.
        queue += (one for one in inner if one not in queue and not (isinstance(value, Run) and isinstance(one, Items)))
    return False
