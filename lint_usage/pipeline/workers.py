"""Spreads the files of a project over worker processes, when there is enough work."""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from lint_usage.pipeline.results import Results
from lint_usage.pipeline.roots import Roots
from lint_usage.settings import Settings

if TYPE_CHECKING:
    from lint_usage.pipeline.examiner import Examiner

Result = TypeVar("Result")

_EVALUATOR = "lint_usage.pipeline.examiner"
_STACK_BYTES = 512 * 1024 * 1024
_RECURSION_LIMIT = 200_000
_FRAME_SLOTS = 2**17
#: Starting a worker pays off from about this many files, or this many that are known to need evaluating.
_FILES_PER_WORKER = 40
_FOCUSED_PER_WORKER = 2
_MAX_WORKERS = 8
_BATCHES_PER_WORKER = 64
#: An evaluation leaves only young garbage, and the syntax trees stay. So collect the young, and rarely.
_COLLECT_AFTER = 1_000_000


class _Job:
    def __init__(self, roots: Roots, settings: Settings) -> None:
        self._roots, self._settings = roots, settings

    @cached_property
    def examiner(self) -> Examiner:
        # This brings in libcst, which a run with nothing to evaluate never needs.
        from lint_usage.pipeline.examiner import Examiner

        return Examiner(self._roots, self._settings)

    def run(self, batches: Iterable[list[str]]) -> Results:
        results = Results()
        for batch in batches:
            _on_deep_stack(partial(self._examine, batch, results))
        results.failures.update(self._roots.project.failures())
        return results

    def _examine(self, paths: list[str], results: Results) -> None:
        for path in paths:
            if self._roots.seeds(path):
                results.absorb(self.examiner.examine(path))


def _on_deep_stack(work: Callable[[], Result]) -> Result:
    """libcst's parser recurses natively, and a long prompt is a deep tree."""
    outcome: list[Result] = []
    failure: list[BaseException] = []

    def run() -> None:
        try:
            outcome.append(work())
        except BaseException as error:
            failure.append(error)

    # Python keeps frames in small blocks, and maps or unmaps one whenever a call crosses an edge. A frame this
    # large gets a block with as much room again, which holds the whole of an evaluation.
    run.__code__ = run.__code__.replace(co_stacksize=_FRAME_SLOTS)
    size, limit = threading.stack_size(_STACK_BYTES), sys.getrecursionlimit()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    try:
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        thread.join()
    finally:
        threading.stack_size(size)
        sys.setrecursionlimit(limit)
    if failure:
        raise failure[0]
    return outcome[0]


@contextmanager
def rare_collections() -> Iterator[None]:
    thresholds = gc.get_threshold()
    gc.set_threshold(_COLLECT_AFTER, 1000, 1000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def while_importing(work: Callable[[], Result], settings: Settings) -> Result:
    """Search text on another core, if there is one, while this one imports the evaluator."""
    if _worker_count(2, settings.jobs) == 1 or _EVALUATOR in sys.modules:
        return work()
    from lint_usage.pipeline.forking import forked

    with forked(work) as result:
        import_module(_EVALUATOR)
        return result()


def examine(roots: Roots, paths: list[str], settings: Settings, progress: Callable[[int], object]) -> Results:
    job = _Job(roots, settings)
    files_per_worker = _FOCUSED_PER_WORKER if roots.is_focused else _FILES_PER_WORKER
    workers = _worker_count(len(paths) // files_per_worker, settings.jobs)
    size = max(1, len(paths) // (workers * _BATCHES_PER_WORKER))
    batches = [paths[start : start + size] for start in range(0, len(paths), size)]
    if workers == 1 or not any(map(roots.is_triggered, paths)):
        return job.run(_reported(batches, lambda batch: progress(len(batch))))
    # Index and import once, for the workers to inherit.
    imports = roots.project.imports
    imports.index = imports.index or while_importing(lambda: imports.importers(roots.project.paths), settings)
    _ = job.examiner
    return _share_out(job, batches, workers, progress)


def _reported(batches: Iterable[list[str]], report: Callable[[list[str]], object]) -> Iterator[list[str]]:
    for batch in batches:
        yield batch
        report(batch)


def _share_out(job: _Job, batches: list[list[str]], workers: int, progress: Callable[[int], object]) -> Results:
    """Neighbouring files share what they parse, so each worker starts in a part of the project of its own."""
    from lint_usage.pipeline.forking import Tasks, forked

    tasks, reported = Tasks(len(batches)), 0
    own, *others = (map(batches.__getitem__, tasks.take_from(len(batches) * n // workers)) for n in range(workers))

    def report(_: object = None) -> None:
        nonlocal reported
        before, reported = reported, tasks.taken
        progress(sum(map(len, batches[before:reported])))

    with ExitStack() as running:
        awaited = [running.enter_context(forked(partial(job.run, share))) for share in others]
        results = job.run(_reported(own, report))
        for result in awaited:
            results.absorb(result())
    report()
    return results


def _worker_count(useful: int, wanted: int | None) -> int:
    # Workers are forked, which is safe only on Linux, and only while no other thread runs.
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return max(1, wanted or min(len(os.sched_getaffinity(0)), _MAX_WORKERS, useful))
