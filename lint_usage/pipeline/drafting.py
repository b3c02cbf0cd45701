"""Runs the rules on one evaluation, and turns what they find into records that need no syntax tree."""

import hashlib
import os
from collections.abc import Callable, Iterator
from functools import cache

from lint_usage.analysis.counts import Reading, Stream
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Request, Sum
from lint_usage.finding import Confidence, Finding, Fix, Step
from lint_usage.pipeline.results import Context, Draft, PieceKey, Sighting
from lint_usage.providers.apis import Caching
from lint_usage.providers.dialects import DIALECTS, Role
from lint_usage.rules import RULES, Rule
from lint_usage.rules.problem import Problem
from lint_usage.source.parsing import Site


@cache
def _checks(codes: frozenset[str]) -> list[tuple[Rule, Callable[[Evaluation], Iterator[Problem]]]]:
    rules = (rule for code, rule in RULES.items() if code in codes and not rule.path.startswith("general."))
    return [(rule, rule.module.check) for rule in rules]


def problems(ev: Evaluation, codes: frozenset[str]) -> list[tuple[Rule, Problem]]:
    found = [(rule, problem) for rule, check in _checks(codes) for problem in check(ev)]
    sums: dict[object, set[Site]] = {}
    for fact in ev.facts(Sum):
        for formula in fact.count.formulas:
            sums.setdefault(formula.source, set()).add(fact.site)
    distinct: dict[object, tuple[Rule, Problem]] = {}
    for rule, problem in found:
        # A helper is run for each call and each stream event. What becomes of its count decides if a fix is safe.
        onward = frozenset(sums.get(problem.source, ()))
        key = rule, problem.site, problem.message, problem.confidence, problem.evidence, problem.related, onward
        distinct.setdefault(key, (rule, problem))
    return list(distinct.values())


def fingerprint(code: str, site: Site, root: str) -> str:
    """The rule, the file, the enclosing definition and the flagged code without its layout."""
    tokens = "".join(site.tokens()).replace("'", '"').translate(str.maketrans("", "", "(),"))
    path = os.path.relpath(site.piece.file.path, root).replace(os.sep, "/")
    parts = "\0".join((code, path, site.piece.qualified_name, tokens))
    return hashlib.sha256(parts.encode(errors="replace")).hexdigest()[:32]


def draft(ev: Evaluation, rule: Rule, problem: Problem, root: str) -> Draft:
    finding = Finding(
        rule.code,
        rule.name,
        problem.confidence or Confidence.LOW,
        problem.message,
        problem.help,
        problem.site.span,
        tuple(Step(site.span, message) for site, message in problem.related),
        problem.note,
        problem.miscount,
        problem.latent,
        _fix(rule, problem, ev),
        fingerprint(rule.code, problem.site, root),
    )
    change = (problem.origin.span, finding.span) if problem.origin else None
    anchor, faults = _anchor(problem), _faults(problem)
    if rule.code == "LU105" and problem.source and ev.facts(Stream):
        # A handler that copies the counts from an event, or failing that from the final message, has one fault.
        faults |= {(rule.code, problem.site.piece.key)}
    at_source = anchor == problem.site.piece.key
    return Draft(finding, ev.root.key, anchor, faults, change, problem.evidence, not problem.confidence, at_source)


def _fix(rule: Rule, problem: Problem, ev: Evaluation) -> Fix | None:
    if problem.fact is None or problem.confidence in (None, Confidence.LOW):
        return None
    # Most runs find nothing, and so need not import the edits.
    from lint_usage.fixes.edits.proposer import propose

    return propose(rule.code, problem, ev)


def _anchor(problem: Problem) -> PieceKey | None:
    if isinstance(problem.fact, Stream):
        return problem.fact.site.piece.key
    return problem.source.readings[0].site.piece.key if problem.source else None


def _faults(problem: Problem) -> frozenset[object]:
    """Keys that are equal for one fault in any root and any process."""
    if isinstance(problem.fault, Stream):
        return frozenset({("stream", problem.fault.site.span)})
    if isinstance(problem.fault, Site):
        return frozenset({problem.fault.span})
    if problem.source and isinstance(problem.fault, tuple):
        readings = problem.source.readings
        first = next((reading for reading in readings if reading.role is Role.INPUT), readings[0])
        # A helper such as `first(usage, "input_tokens")` reads for many objects, so the object's own place counts too.
        holder = first.holder.site if first.through_helper and first.holder.site else first.site
        return frozenset({(problem.fault[1], holder.span)})
    return frozenset()


def context(ev: Evaluation) -> Context:
    knows = {piece.key: Confidence.HIGH for stream in ev.facts(Stream) if stream.taken for piece in stream.handlers}
    knows |= {piece.key: Confidence.HIGH for piece in ev.given_own_counts}
    # A wrapper that takes one chunk has run no stream, and so knows less than the handler that it calls.
    is_one_step = ev.root.name in ("__next__", "__anext__") and not ev.facts(Stream)
    for source in () if is_one_step else dict.fromkeys(reading.source for reading in ev.facts(Reading)):
        level = max((attribution.confidence for attribution in ev.attributions(source)), default=None)
        if level := level or (Confidence.HIGH if source.holder.cls or source.probed else None):
            for key in {reading.site.piece.key for reading in source.readings}:
                knows[key] = max(level, knows.get(key, level))
    return Context(ev.root.key, frozenset(piece.key for piece in ev.followed), knows)


def sightings(ev: Evaluation) -> Iterator[Sighting]:
    for request in ev.facts(Request):
        if request.api and request.reply and request.layouts:
            marked = any(block.breakpoint for layout in request.layouts for block in layout)
            sent = request.reply.options
            hidden = (sent and sent.rest) or request.api.caching is Caching.UNKNOWN
            automatic = request.api.caching in (Caching.AUTOMATIC, Caching.ALWAYS)
            caching = "breakpoint" if marked else "automatic" if automatic else "unknown" if hidden else "no breakpoint"
            yield Sighting("request", request.site.span, request.api.label, caching)
    for stream in ev.facts(Stream):
        # A project's own events may share a type name with Anthropic's.
        if stream.certain or stream.taken or stream.wants_usage:
            yield Sighting("stream", stream.site.span, DIALECTS[stream.protocol.dialect].label)
    for reading in ev.facts(Reading):
        if not reading.implicit:
            own = "the project's own classes" if reading.holder.cls else ""
            sure = (one for one in ev.attributions(reading.source) if one.confidence > Confidence.LOW)
            yield Sighting("read", reading.site.span, next((one.dialect.label for one in sure), own))
