"""Spreads the files of a project over worker processes, when there is enough work."""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from lint_usage.pipeline.results import Results
from lint_usage.pipeline.roots import Roots
from lint_usage.settings import Settings

if TYPE_CHECKING:
    from lint_usage.pipeline.examiner import Examiner

Result = TypeVar("Result")

_STACK_BYTES = 512 * 1024 * 1024
_RECURSION_LIMIT = 200_000
_FRAME_SLOTS = 2**17
#: Starting a worker pays off from about this many files, or this many that are known to need evaluating.
_FILES_PER_WORKER = 40
_FOCUSED_PER_WORKER = 2
_MAX_WORKERS = 8
#: Neighbouring files share what they parse, so a worker takes several at a time.
_BATCHES_PER_WORKER = 24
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

    def run(self, paths: list[str]) -> Results:
        return _on_deep_stack(lambda: self._run(paths))

    def _run(self, paths: list[str]) -> Results:
        results = Results()
        for path in paths:
            if self._roots.seeds(path):
                results.absorb(self.examiner.examine(path))
        results.failures.update(self._roots.project.failures())
        return results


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


def examine(roots: Roots, paths: list[str], settings: Settings, progress: Callable[[int], object]) -> Results:
    job, results = _Job(roots, settings), Results()
    files_per_worker = _FOCUSED_PER_WORKER if roots.is_focused else _FILES_PER_WORKER
    workers = _worker_count(len(paths) // files_per_worker, settings.jobs)
    size = max(1, len(paths) // (workers * _BATCHES_PER_WORKER))
    batches = [paths[start : start + size] for start in range(0, len(paths), size)] or [[]]

    def take(batch: list[str], found: Results) -> None:
        results.absorb(found)
        progress(len(batch))

    if workers > 1:
        from lint_usage.pipeline.forking import map_forked

        # Read and import once, for the workers to inherit.
        if any(roots.is_triggered(path) for path in paths):
            roots.project.imports.importers(roots.project.paths)
            _ = job.examiner
        map_forked(job.run, batches, workers, take)
    else:
        for batch in batches:
            take(batch, job.run(batch))
    return results


def _worker_count(useful: int, wanted: int | None) -> int:
    # Workers are forked, which is safe only on Linux, and only while no other thread runs.
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return max(1, wanted or min(len(os.sched_getaffinity(0)), _MAX_WORKERS, useful))
