"""Evaluates roots, and goes on to their callers wherever a caller could change the verdict."""

from __future__ import annotations

from collections.abc import Iterator

from lint_usage.analysis.counts import Count
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.values import reachable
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


class Examiner:
    def __init__(self, roots: Roots, settings: Settings) -> None:
        self._roots, self._settings = roots, settings
        self._project, self._screen = roots.project, roots.screen
        self._traits = Traits(self._project)
        self._done: dict[tuple[Piece, frozenset[Piece]], list[Piece]] = {}

    def examine(self, path: str) -> Results:
        """Everything that starts from one file."""
        results = Results()
        while True:
            try:
                if not self._settings.shortcuts:
                    self._parse_whole(path)
                for root in self._roots.seeds(path):
                    self._climb(root, frozenset(), results, 0)
            except BadCut as cut:
                if not self._parse_whole(cut.piece.file.path):
                    self._project.give_up(cut.piece.file.path, cut.piece.file.unreadable("cannot parse the file"))
                continue
            except (RecursionError, MemoryError):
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

    def _climb(self, root: Piece, via: frozenset[Piece], results: Results, height: int) -> None:
        if (root, via) not in self._done:
            self._done[root, via] = self._evaluate(root, via, results)
        for piece in self._done[root, via] if height < _MAX_CLIMB else ():
            for caller in self._roots.callers(piece):
                if caller not in via:
                    self._climb(caller, via | {root, piece}, results, height + 1)

    def _evaluate(self, root: Piece, via: frozenset[Piece], results: Results) -> list[Piece]:
        ev = Evaluation(self._screen, self._traits, self._settings.wrappers, root, via)
        found = drafting.problems(ev, self._settings.codes)
        drafts = [drafting.draft(ev, rule, problem, self._project.root) for rule, problem in found]
        context = drafting.context(ev)
        results.drafts += drafts
        results.contexts += [context] if context.followed and context.knows else []
        results.sightings.update(drafting.sightings(ev) if self._settings.inventory else ())
        is_linked = not via or not via.isdisjoint(ev.followed) or any(piece.kind != "def" for piece in via)
        return list(dict.fromkeys(self._open(ev, [problem for _, problem in found]))) if is_linked else []

    def _open(self, ev: Evaluation, problems: list[Problem]) -> Iterator[Piece]:
        """The definitions whose users may supply a changing value, or tell more about the usage."""
        root = ev.root
        if root.kind == "statement":
            if Topic.COUNTS in self._screen.topics(root) or any(problem.origin for problem in problems):
                yield root
            return
        yield from ev.open_parameters
        if any(map(_depends_on_caller, problems)) or _returns_exclusive_count(ev):
            yield root


def _depends_on_caller(problem: Problem) -> bool:
    if problem.origin:
        return problem.evidence < 2 and problem.confidence is not None
    is_exclusive = not problem.attribution or problem.attribution.dialect.exclusive
    return (problem.source is not None or problem.fact is not None) and (is_exclusive or problem.miscount is not None)


def _returns_exclusive_count(ev: Evaluation) -> bool:
    counts = (value for value in reachable(ev.result, limit=40) if isinstance(value, Count))
    sources = {formula.source for count in counts for formula in count.formulas}
    return any(attribution.dialect.exclusive for source in sources for attribution in ev.attributions(source))
