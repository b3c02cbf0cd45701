"""Where each changing value lands in a request, and what that costs."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from lint_usage.analysis.changes import Cause
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Block, Breakpoint, Change, Request
from lint_usage.finding import Confidence
from lint_usage.providers.apis import Caching
from lint_usage.providers.caching import MIN_AUTOMATIC_TOKENS, NOTICE_CHARACTERS
from lint_usage.rules.problem import Problem
from lint_usage.source.outline import Piece

CHARACTERS_PER_TOKEN = 4


class Landing(NamedTuple):
    change: Change
    request: Request
    layout: list[Block]
    position: int
    #: None where the value does no harm.
    confidence: Confidence | None
    #: The first breakpoint that covers it.
    breakpoint: Breakpoint | None
    #: A test makes up its values, often so as to miss the cache, and says nothing of what production sends.
    in_test: bool
    root: Piece
    #: The text is kept on an object or handed to an interface, in a project whose other providers may get it too.
    is_shared: bool = False

    @property
    def block(self) -> Block:
        return self.layout[self.position]

    @property
    def follows_system_breakpoint(self) -> bool:
        return any(block.breakpoint and block.section == "system" for block in self.layout[: self.position])

    @property
    def evidence(self) -> int:
        """Neither a test nor a block whose place is unknown overrules what is seen elsewhere."""
        if self.in_test or (self.block.section == "unknown" and not self.confidence):
            return -1
        return 0 if self.is_shared else self.request.evidence

    @property
    def place(self) -> str:
        if self.confidence is Confidence.HIGH:
            return "the cached prefix"
        return "a tool definition" if self.block.section == "tools" else "the system prompt"


def landings(ev: Evaluation, cause: Cause) -> Iterator[Landing]:
    path = ev.root.file.path
    in_test = "test" in os.path.basename(path) and ev.traits.is_test(path)
    for request in ev.facts(Request):
        for layout in request.layouts:
            for index, block in enumerate(layout):
                for change in block.changes:
                    if change.value.cause is cause:
                        covering = next((later.breakpoint for later in layout[index:] if later.breakpoint), None)
                        landing = Landing(
                            _from_the_caller(ev, change), request, layout, index, None, covering, in_test, ev.root
                        )
                        confidence = _confidence(ev, landing)
                        is_shared = confidence is Confidence.LOW and _is_shared(ev, change)
                        yield landing._replace(confidence=confidence, is_shared=is_shared)


def _is_shared(ev: Evaluation, change: Change) -> bool:
    maker = change.path[0].piece
    is_kept = maker in ev.run_for_state and maker.owner is not ev.root.owner
    return (is_kept or ev.chose_adapter) and not ev.traits.uses_only_marked_caching


def _from_the_caller(ev: Evaluation, change: Change) -> Change:
    """A value that is handed whole to a wrapper enters no text, and the wrapper's block is not at fault."""
    made, path = change.value.site, change.path
    is_handed_over = len(path) == 1 and made.piece is ev.root and path[0].piece is not ev.root
    return change._replace(path=(made, *path)) if is_handed_over else change


def _confidence(ev: Evaluation, landing: Landing) -> Confidence | None:
    request, layout, block = landing.request, landing.layout, landing.block
    if block.section not in ("tools", "system"):
        return Confidence.HIGH if _is_shared_turn(landing) else None
    if landing.follows_system_breakpoint and (landing.change.value.once or landing.change.value.cause is Cause.USER):
        return None
    caching = request.api.caching if request.api else None
    if landing.breakpoint or caching is Caching.ALWAYS:
        return Confidence.HIGH
    if any(one.breakpoint for one in layout):
        return None
    if caching is Caching.MARKED and not _may_hide_breakpoint(ev, landing):
        return Confidence.LOW
    if caching in (None, Caching.UNKNOWN) and ev.traits.uses_only_marked_caching and not ev.sets_breakpoint:
        return Confidence.LOW
    return Confidence.LOW if _is_short_one_shot(landing) or _is_notice(landing) else Confidence.MEDIUM


def _is_notice(landing: Landing) -> bool:
    """A line such as "Saved at 12:30", given the system role, with no request or other turn in sight."""
    block = landing.block
    is_alone = not landing.request.api and all(one.section == "system" for one in landing.layout)
    is_line_or_record = (block.message and not block.may_be_long) or landing.change.encoded
    return is_alone and bool(is_line_or_record) and block.size < NOTICE_CHARACTERS


def _is_shared_turn(landing: Landing) -> bool:
    """A marked block of the first turn with more to follow, as for a document that many questions share."""
    block, layout = landing.block, landing.layout
    if block.section == "unknown":
        # Bare content blocks, on their way to a request that is out of sight.
        marked_blocks = (one for one in layout[landing.position :] if one.breakpoint and one.message == block.message)
        return not landing.request.api and any(marked_blocks)
    turns = [one for one in layout if one.section not in ("tools", "system")]
    in_first_turn = block.section == "user" and turns[0].message == block.message
    rest = layout[landing.position :]
    marked = [i for i, one in enumerate(rest) if one.breakpoint and one.message == block.message]
    after = rest[marked[0] + 1 :] if marked else []
    return in_first_turn and any(one.section == "user" or one.message == block.message for one in after)


def _may_hide_breakpoint(ev: Evaluation, landing: Landing) -> bool:
    """Part of the request is out of sight, in a project that sets breakpoints."""
    if any(block.breakpoint for layout in landing.request.layouts for block in layout):
        return False  # This request's own marker is in sight, and this layout is the fallback without it.
    reply = landing.request.reply
    hidden = any(block.section == "unknown" for block in landing.layout) or (
        reply and reply.options and reply.options.rest
    )
    return bool(hidden) and ev.sets_breakpoint


def _is_short_one_shot(landing: Landing) -> bool:
    prefix = [block for block in landing.layout if block.section in ("tools", "system")]
    turns = {(block.message, block.section) for block in landing.layout if block.section not in ("tools", "system")}
    is_short = sum(block.size for block in prefix) < MIN_AUTOMATIC_TOKENS * CHARACTERS_PER_TOKEN
    return is_short and not any(block.may_be_long for block in prefix) and [section for _, section in turns] == ["user"]


def prefix_problem(
    landing: Landing, what: str, how_often: str, advice: str, at_most: Confidence = Confidence.HIGH
) -> Problem:
    """`what` changes `how_often`. The problem has no confidence where the value is harmless."""
    value, path, _ = landing.change
    related = [
        (value.site, f"{value.what} changes {how_often}"),
        *((site, "goes into this text") for site in path[1:-1]),
    ]
    if landing.breakpoint:
        related += [(path[-1], "goes into this block"), (landing.breakpoint.site, "the breakpoint that it spoils")]
        cost = "each miss writes the whole prefix again, which costs more than not caching it"
    else:
        related.append((path[-1], f"used as {landing.place}"))
        cost = "on each miss all that follows it in the request is paid for in full again"
    if landing.request.api:
        related.append((landing.request.site, f"sent to {landing.request.api.label}"))
    latent = landing.confidence is Confidence.LOW
    return Problem(
        value.site if value.cause is Cause.JSON else path[0],
        landing.confidence and min(landing.confidence, Confidence.LOW if landing.in_test else at_most),
        f"{what} in {landing.place} {'would cause' if latent else 'causes'} a cache miss {how_often}",
        advice,
        tuple(related),
        "nothing is seen to cache this yet" if latent else cost,
        latent=latent,
        # One reading or draw is one fault, however many texts it is handed to.
        fault=value.site if value.cause is Cause.ORDER or value.site.piece is landing.root else None,
        origin=value.site,
        evidence=landing.evidence,
        fact=landing,
    )


def how_often(landing: Landing) -> str:
    return "with every new process or instance" if landing.change.value.once else "on every request"


def move_it(landing: Landing) -> str:
    """A later system block is a way out only if no breakpoint in the conversation would cover that too."""
    sections = [block.section for block in landing.layout if block.breakpoint]
    if sections and (sections[-1] == "system" or landing.block.section not in ("tools", "system")):
        return "move it into a block of its own after the last breakpoint"
    return "move it into the newest user turn"
