"""Evaluates the seeds of a file, and goes on to their callers wherever a caller could change the verdict."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from lint_usage.analysis.counts import CACHE_ROLES, Count, Reading, Source, Stream
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Sum
from lint_usage.analysis.frames import Via
from lint_usage.analysis.values import Object, Value, reachable
from lint_usage.finding import Confidence
from lint_usage.pipeline import drafting
from lint_usage.pipeline.results import Results
from lint_usage.pipeline.roots import MAX_SUPPLIER_SIZE, Roots, Task
from lint_usage.providers.dialects import DETAILS_OBJECTS, Role
from lint_usage.providers.triggers import Topic
from lint_usage.rules.problem import Problem
from lint_usage.settings import Settings
from lint_usage.source.file import Unreadable
from lint_usage.source.outline import Outline, Piece
from lint_usage.source.parsing import BadCut, statement_rows
from lint_usage.source.traits import Traits

#: How many calls up from a seed we go.
_MAX_CLIMB = 3


class Opened(NamedTuple):
    """Why callers are to be evaluated next."""

    #: Any caller may know more about the usage that it passes.
    is_unsure: bool
    #: A caller that does sums may complete, or misuse, the counts that it gets back.
    returns_counts: bool
    #: It reads what it is given by names that mean one thing or another. Some callers show which.
    is_ambiguous: bool
    #: The parameters that reach a prompt.
    parameters: list[tuple[Piece, str]]
    followed: set[Piece]


class Examiner:
    def __init__(self, roots: Roots, settings: Settings) -> None:
        self._roots, self._settings = roots, settings
        self._project, self._screen = roots.project, roots.screen
        self._traits = Traits(self._project)
        self._done: dict[tuple[Piece, Via], Opened] = {}

    def examine(self, task: Task) -> Results:
        results = Results()
        if not self._settings.shortcuts:
            self._parse_whole(task.path)
        while True:
            try:
                self._climb(self._roots.seeds(task), results)
            except BadCut as cut:
                if not self._parse_whole(cut.piece.file.path):
                    self._project.give_up(cut.piece.file.path, cut.piece.file.unreadable("cannot parse the file"))
                continue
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

    def _climb(self, seeds: list[Piece], results: Results) -> None:
        """Level by level, so that a caller is evaluated once for all that leads to it."""
        level = dict.fromkeys(seeds, Via())
        below: dict[Piece, tuple[Via, Opened]] = {}
        for height in range(_MAX_CLIMB + 1):
            above: dict[Piece, Via] = {}
            for root, via in level.items():
                # A caller of two functions, of which one calls the other, comes up on two levels.
                is_repeat = root in below and _covers(*below[root], via)
                opened = below[root][1] if is_repeat else self._opened(root, via, results)
                below[root] = via, opened
                for caller, reason in self._callers(root, via, opened, height) if height < _MAX_CLIMB else ():
                    if caller not in reason.pieces:
                        above[caller] = above.get(caller, Via()) | reason
            level = _affordable(above)

    def _callers(self, root: Piece, via: Via, opened: Opened, height: int) -> Iterator[tuple[Piece, Via]]:
        if opened.is_unsure or (opened.returns_counts and height < 2):
            for caller in self._roots.callers(root, doing_sums=not opened.is_unsure):
                yield caller, Via(counts=via.counts | {root})
        if opened.is_ambiguous and not height:
            for caller in self._roots.telling_callers(root):
                yield caller, Via(counts=via.counts | {root})
        for piece, name in opened.parameters:
            if piece is not root and piece.name != "__init__":
                continue
            for caller in self._roots.suppliers(piece, name):
                yield caller, Via(prompts=via.prompts | {root, piece}, parameters=via.parameters | {name})

    def _opened(self, root: Piece, via: Via, results: Results) -> Opened:
        if via.pieces and self._screen.topics(root) & (Topic.COUNTS | Topic.REQUESTS):
            # It is a seed too, and as such has often followed the calls in question already.
            alone = self._opened(root, Via(), results)
            via = Via() if via.pieces <= alone.followed else via
        if (root, via) not in self._done:
            try:
                self._done[root, via] = self._evaluate(root, via, results)
            except Exception as error:
                if isinstance(error, BadCut) and error.piece.outline is self._project.outline(error.piece.file.path):
                    raise
                # One definition must not lose the run, nor pass for clean.
                results.failures.add((root.file.span_between(root.head, root.head), _cause(root, error)))
                self._done[root, via] = Opened(False, False, False, [], set())
        return self._done[root, via]

    def _evaluate(self, root: Piece, via: Via, results: Results) -> Opened:
        ev = Evaluation(self._screen, self._traits, self._settings.wrappers, root, via)
        found = drafting.problems(ev, self._settings.codes)
        drafts = [drafting.draft(ev, rule, problem, self._project.root) for rule, problem in found]
        results.drafts += drafts
        # A test makes up its replies, and a caller of an interface knows nothing of one adapter.
        may_overrule = ev.followed and not ev.chose_adapter and not self._traits.is_test(root.file.path)
        if may_overrule and (context := drafting.context(ev)).knows:
            results.contexts.append(context)
        results.sightings.update(drafting.sightings(ev) if self._settings.inventory else ())
        if root.kind == "statement":
            # A constant that names usage fields is read through wherever it is used.
            return Opened(bool(self._screen.topics(root) & Topic.COUNTS), False, False, [], ev.followed)
        if via.prompts and not via.counts:
            return Opened(False, False, False, list(ev.open_parameters), ev.followed)
        is_unsure = any(_is_unsure(root, problem) for _, problem in found)
        parameters = [] if via.counts else list(ev.open_parameters)
        # A caller of a root that ran into the bound on calls would do so too, before it got the counts back.
        returns_counts = not ev.is_spent and _returns_counts(ev)
        return Opened(is_unsure, returns_counts, _is_ambiguous(ev), parameters, ev.followed)


def _covers(earlier: Via, opened: Opened, via: Via) -> bool:
    return bool(earlier.counts) and not (earlier.prompts or via.prompts) and via.counts <= opened.followed


def _cause(root: Piece, error: Exception) -> str:
    what = f"`{root.qualified_name}`" if root.name else "this code"
    if isinstance(error, RecursionError | MemoryError):
        return f"{what} is too large or too deeply nested to follow"
    return f"{what} could not be checked, because of a bug in lint-usage: {error!r}"


def _affordable(level: dict[Piece, Via]) -> dict[Piece, Via]:
    """A gateway that a whole application calls has more callers than is worth evaluating, so the shortest go first."""
    suppliers = sorted((piece for piece, via in level.items() if not via.counts), key=lambda piece: piece.code_size)
    sizes = accumulate(piece.code_size for piece in suppliers)
    skipped = {piece for piece, size in zip(suppliers, sizes, strict=True) if size > MAX_SUPPLIER_SIZE}
    return {piece: via for piece, via in level.items() if piece not in skipped}


def _is_unsure(root: Piece, problem: Problem) -> bool:
    """Whether a caller could show that a problem is none, or make us surer of it."""
    if isinstance(problem.fact, Stream):
        return True
    source, attribution = problem.source, problem.attribution
    if not source or not attribution or not (problem.miscount or problem.confidence is not Confidence.LOW):
        return False
    is_given = any(link.parameter_of is root for link in source.holder.lineage())
    return is_given and attribution.confidence < Confidence.HIGH


def _is_ambiguous(ev: Evaluation) -> bool:
    """`input_tokens` of no known dialect may be Anthropic's, and a dict whose counts are added may be a dump."""
    given = [one for one in ev.facts(Reading) if one.holder.parameter_of is ev.root]
    # Code that reads a details object knows of inclusive counts.
    given = [one for one in given if DETAILS_OBJECTS.isdisjoint(one.holder.children)]
    added = {reading for made in ev.facts(Sum) for reading in made.count.readings()} if given else ()
    return any(
        (one.field == "input_tokens" and not any(known.dialect.exclusive for known in ev.attributions(one.source)))
        or (one.how == "get-default" and one.role in CACHE_ROLES and one in added)
        for one in given
    )


def _returns_counts(ev: Evaluation) -> bool:
    """An exclusive count may yet be totalled without the cache, and Gemini's added up or overwritten in a stream."""
    return any(
        one.dialect.exclusive or one.dialect.vendor == "google" or _overlaps(source)
        for source in _sources(ev.result)
        for one in ev.attributions(source)
    )


def _overlaps(source: Source) -> bool:
    """An inclusive count that is read along with the cache may yet have it added, or priced, a second time."""
    return {Role.INPUT, Role.READ} <= {reading.role for reading in source.readings}


def _sources(result: Value) -> Iterator[Source]:
    for value in reachable(result, limit=60):
        if isinstance(value, Count):
            yield from (formula.source for formula in value.formulas)
        elif isinstance(value, Object) and value.source:
            yield value.source
