"""What evaluating some roots gives, and how the results of all roots come to one list of findings."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from lint_usage.finding import SAME_FAULT, Confidence, Finding, Span, Step
from lint_usage.rules import PRECEDENCE

PieceKey = tuple[str, int]
_MAX_RELATED = 12


class Draft(NamedTuple):
    """A finding that another root may yet overrule or repeat."""

    finding: Finding
    root: PieceKey
    #: The piece that reads the usage in question.
    anchor: PieceKey | None = None
    #: Drafts that share one of these are one fault.
    faults: frozenset[object] = frozenset()
    #: For a changing value: where it is made and enters the text, and how good the evidence is for where it lands.
    change: tuple[Span, Span] | None = None
    evidence: int = 0
    harmless: bool = False
    #: It stands in the function that reads the usage, where one edit mends all that follows.
    at_source: bool = False


class Context(NamedTuple):
    """A root that calls others, and how sure it is of the usage that each piece reads."""

    root: PieceKey
    followed: frozenset[PieceKey]
    knows: dict[PieceKey, Confidence]


class Sighting(NamedTuple):
    """An entry in the inventory. `kind` is request, stream or read."""

    kind: str
    span: Span
    #: The provider, or "" for a read that was not understood.
    provider: str
    #: For a request: "breakpoint", "no breakpoint", "automatic" or "unknown".
    caching: str = ""


@dataclass
class Results:
    drafts: list[Draft] = field(default_factory=list)
    contexts: list[Context] = field(default_factory=list)
    sightings: set[Sighting] = field(default_factory=set)
    #: The files that were needed and could not be read, with the place and the cause.
    failures: set[tuple[Span, str]] = field(default_factory=set)

    def absorb(self, other: Results) -> None:
        self.drafts += other.drafts
        self.contexts += other.contexts
        self.sightings |= other.sightings
        self.failures |= other.failures

    def findings(self) -> list[Finding]:
        """The same whatever order the roots were evaluated in."""
        drafts = sorted(_best_evidence(list(self._not_overruled())), key=_rank)
        groups = _faults(drafts)
        shown = {first.finding.span for first, *_ in groups if first.finding.confidence is not Confidence.LOW}
        return sorted((_merged(group, shown) for group in groups), key=lambda finding: (finding.span, finding.code))

    def _not_overruled(self) -> Iterator[Draft]:
        """A function judged alone gives way to a caller that knows at least as much about its usage."""
        callers: dict[PieceKey, list[Context]] = {}
        calls = {(context.root, callee) for context in self.contexts for callee in context.followed}
        for context in self.contexts:
            for callee in context.followed:
                if (callee, context.root) not in calls:
                    callers.setdefault(callee, []).append(context)
        for draft in self.drafts:
            known = (context.knows.get(draft.anchor) for context in callers.get(draft.root, ()) if draft.anchor)
            if not any(level and level >= draft.finding.confidence for level in known):
                yield draft


def _best_evidence(drafts: list[Draft]) -> Iterator[Draft]:
    """Where a changing value is seen to flow beats what names suggest."""
    best: dict[object, int] = {}
    for draft in drafts:
        best[draft.change] = max(best.get(draft.change, draft.evidence), draft.evidence)
    return (
        draft for draft in drafts if not draft.harmless and (not draft.change or draft.evidence == best[draft.change])
    )


def _rank(draft: Draft) -> tuple[object, ...]:
    finding = draft.finding
    precedence = PRECEDENCE.index(finding.code) if finding.code in PRECEDENCE else len(PRECEDENCE)
    is_hidden = finding.confidence is Confidence.LOW
    # Of two accounts of one place the one without a safe fix comes first: some caller has shown a risk.
    is_safe = bool(finding.fix and finding.fix.safe)
    return (
        is_hidden,
        precedence,
        -finding.confidence,
        not draft.at_source,
        # A helper in another file serves other providers too.
        draft.anchor is None or draft.anchor[0] != finding.span.path,
        finding.span,
        finding.latent,
        is_safe,
        finding.related,
        finding.message,
        draft.root,
    )


def _faults(drafts: list[Draft]) -> list[list[Draft]]:
    """Group the drafts that are one fault. Each group keeps the order of `drafts`."""
    groups: list[list[Draft]] = []
    by_key: dict[object, list[Draft]] = {}
    for draft in drafts:
        # Its own fault comes first, since the counts of many faults may pass through one place.
        keys = [*sorted(draft.faults, key=repr), (draft.finding.code, draft.finding.span)]
        group = next((by_key[key] for key in keys if key in by_key), None)
        if group is None:
            groups.append(group := [])
        group.append(draft)
        for key in keys:
            by_key.setdefault(key, group)
    return groups


def _merged(group: list[Draft], shown: set[Span]) -> Finding:
    """A place where another finding is `shown` is not also listed as the same fault as this one."""
    first = group[0].finding
    others = (draft.finding for draft in group[1:] if (at := draft.finding.span) == first.span or at not in shown)
    steps = {step.span: step for step in reversed(first.related)}
    kept = [steps[span] for span in dict.fromkeys(step.span for step in first.related)]
    for other in others:
        if other.confidence is not Confidence.LOW or first.confidence is Confidence.LOW:
            # Four callers in one file that show the same thing need only one line between them.
            said = {(step.span.path, step.message) for step in kept}
            more = [step for step in other.related if (step.span.path, step.message) not in said]
            for step in (Step(other.span, SAME_FAULT + other.message), *more):
                is_echo = any(step.message == one.message and _line(step.span) == _line(one.span) for one in kept)
                if not is_echo and steps.setdefault(step.span, step) is step:
                    kept.append(step)
    return replace(first, related=tuple(step for step in kept if step.span != first.span)[:_MAX_RELATED])


def _line(span: Span) -> tuple[str, int, int]:
    return span.path, span.cell, span.row
