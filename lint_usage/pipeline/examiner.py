"""Evaluates roots, and goes on to their callers wherever a caller could change the verdict."""

from __future__ import annotations

from typing import NamedTuple

from lint_usage.analysis.counts import Count, Source, Stream
from lint_usage.analysis.changes import is_changing
from lint_usage.analysis.machine import Via
from lint_usage.finding import Confidence
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.values import Object, Value, reachable
from lint_usage.pipeline import drafting
from lint_usage.pipeline.results import Results
from lint_usage.pipeline.roots import Roots
from lint_usage.providers.triggers import Topic
from lint_usage.rules.problem import Problem
from lint_usage.settings import Settings
from lint_usage.source.file import Unreadable
from lint_usage.source.outline import Outline, Piece
from lint_usage.source.parsing import BadCut, statement_rows
from lint_usage.source.traits import Traits

#: How many calls up from a definition with a trigger word we go.
_MAX_CLIMB = 3
_MAX_LEVEL = 12


class Opened(NamedTuple):
    """Why callers are to be evaluated next."""

    is_judged: bool
    returns_counts: bool
    #: The parameters that reach a prompt.
    parameters: list[tuple[Piece, str]]
    followed: set[Piece]


class Examiner:
    def __init__(self, roots: Roots, settings: Settings) -> None:
        self._roots, self._settings = roots, settings
        self._project, self._screen = roots.project, roots.screen
        self._traits = Traits(self._project)
        self._done: dict[tuple[Piece, Via], Opened] = {}

    def examine(self, path: str) -> Results:
        """Everything that starts from one file."""
        results = Results()
        while True:
            try:
                if not self._settings.shortcuts:
                    self._parse_whole(path)
                for root in self._roots.seeds(path):
                    self._climb(root, results)
            except BadCut as cut:
                if not self._parse_whole(cut.piece.file.path):
                    self._project.give_up(cut.piece.file.path, cut.piece.file.unreadable("cannot parse the file"))
                continue
            except (RecursionError, MemoryError):
                import os
                if os.environ.get("DBG"):
                    raise
                self._project.give_up(
                    path, self._project.file(path).unreadable("the code is nested too deeply to follow")
                )
            results.failures.update(self._project.failures())
            return results

    def _parse_whole(self, path: str) -> bool:
        """Correct a file's outline from its whole tree, unless that has been done. Return whether anything changed."""
        outline = self._project.outline(path)
        if not outline or outline.statement_rows is not None:
            return False
        try:
            self._project.replace_outline(Outline(outline.file, statement_rows(outline.file)))
        except Unreadable as error:
            self._project.give_up(path, error)
        return True

    def _climb(self, seed: Piece, results: Results) -> None:
        """Evaluate a seed, then level by level the callers that matter, each once for all that leads to it."""
        level = {seed: Via()}
        for height in range(_MAX_CLIMB + 1):
            above: dict[Piece, Via] = {}
            for root, via in level.items():
                opened = self._opened(root, via, results)
                if opened.is_judged or (opened.returns_counts and not height):
                    for caller in self._roots.callers(root, about_counts=not opened.is_judged):
                        above[caller] = above.get(caller, Via()) | Via(counts=via.counts | {root})
                for piece, name in opened.parameters:
                    for caller in self._roots.suppliers(piece, name):
                        reason = Via(prompts=via.prompts | {root, piece}, parameters=via.parameters | {name})
                        above[caller] = above.get(caller, Via()) | reason
            level = {caller: via for caller, via in list(above.items())[:_MAX_LEVEL] if caller not in via.pieces}

    def _opened(self, root: Piece, via: Via, results: Results) -> Opened:
        if via.pieces and self._screen.topics(root) & (Topic.COUNTS | Topic.REQUESTS):
            # It is a seed too, and as such has often followed the calls in question already.
            alone = self._opened(root, Via(), results)
            via = Via() if via.pieces <= alone.followed else via
        if (root, via) not in self._done:
            self._done[root, via] = self._evaluate(root, via, results)
        return self._done[root, via]

    def _evaluate(self, root: Piece, via: Via, results: Results) -> Opened:
        ev = Evaluation(self._screen, self._traits, self._settings.wrappers, root, via)
        found = drafting.problems(ev, self._settings.codes)
        drafts = [drafting.draft(ev, rule, problem, self._project.root) for rule, problem in found]
        context = drafting.context(ev)
        results.drafts += drafts
        results.contexts += [context] if context.followed and context.knows else []
        results.sightings.update(drafting.sightings(ev) if self._settings.inventory else ())
        problems = [problem for _, problem in found]
        if via.prompts and not via.counts and root.kind == "def":
            # Its other reasons to go further up are followed when it is a seed itself.
            return Opened(False, False, list(ev.open_parameters), ev.followed)
        if root.kind == "statement":
            is_used = Topic.COUNTS in self._screen.topics(root) or any(problem.origin for problem in problems)
            return Opened(is_used, False, [], ev.followed)
        returned = list(reachable(ev.result, limit=60))
        is_open = any(_depends_on_caller(root, problem, returned) for problem in problems)
        return Opened(is_open, _returns_usage_to_misuse(ev, returned), list(ev.open_parameters), ev.followed)


def _depends_on_caller(root: Piece, problem: Problem, returned: list[Value]) -> bool:
    """Whether a caller could show that a problem is none, or make us surer of it."""
    if problem.origin:
        return problem.evidence < 2 and problem.confidence is not None and any(map(is_changing, returned))
    if isinstance(problem.fact, Stream):
        return True
    source, attribution = problem.source, problem.attribution
    if not source or not attribution or not (problem.miscount or problem.confidence is not Confidence.LOW):
        return False
    is_given = any(link.parameter_of is root for link in source.holder.lineage())
    may_be_completed = attribution.dialect.exclusive and source in _sources(returned)
    return may_be_completed or (is_given and attribution.confidence < Confidence.HIGH)


def _sources(values: list[Value]) -> set[Source]:
    return {formula.source for count in values if isinstance(count, Count) for formula in count.formulas}


def _returns_usage_to_misuse(ev: Evaluation, returned: list[Value]) -> bool:
    """An exclusive count may yet be totalled without the cache, and Gemini's added up or overwritten in a stream."""
    sources = _sources(returned) | {value.source for value in returned if isinstance(value, Object) and value.source}
    dialects = (attribution.dialect for source in sources for attribution in ev.attributions(source))
    return any(dialect.exclusive or dialect.vendor == "google" for dialect in dialects)
