"""Spreads the files of a project over worker processes, when there is enough work."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from lint_usage.pipeline.results import Results
from lint_usage.pipeline.roots import Roots, Task
from lint_usage.pipeline.stack import on_deep_stack
from lint_usage.settings import Settings

if TYPE_CHECKING:
    from lint_usage.pipeline.examiner import Examiner


#: This brings in libcst, which a run with nothing to evaluate never needs.
_EXAMINER = "lint_usage.pipeline.examiner"
#: Starting a worker pays off from about this many files, or this many pieces that are known to need evaluating.
_FILES_PER_WORKER = 20
_PIECES_PER_WORKER = 2
_MAX_WORKERS = 8
#: An evaluation leaves only young garbage, and the syntax trees stay. So collect the young, and rarely.
_COLLECT_AFTER = 2_500_000
#: With this many files the garbage must go, and it goes fastest while it is still in the processor's cache.
_LARGE_RUN = 1_500


@contextmanager
def rare_collections() -> Iterator[None]:
    thresholds = gc.get_threshold()
    gc.set_threshold(_COLLECT_AFTER, 1000, 1000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def while_importing[Result](work: Callable[[], Result], settings: Settings) -> Result:
    """Search text on another core, if there is one, while this one imports the evaluator."""
    if _worker_count(2, settings.jobs) == 1 or _EXAMINER in sys.modules:
        return work()
    from lint_usage.pipeline.forking import forked

    with forked(work) as result:
        import_module(_EXAMINER)
        return result()


def examine(roots: Roots, tasks: list[Task], settings: Settings, progress: Callable[[int], object]) -> Results:
    """`progress` is told how many more tasks have been taken up."""
    if not any(roots.is_triggered(task.path) for task in tasks):
        progress(len(tasks))
        return _examine(roots, settings, ())
    from lint_usage.pipeline.forking import Shared, forked

    per_worker = _FILES_PER_WORKER if tasks[0].start is None else _PIECES_PER_WORKER
    workers = _worker_count(len(tasks) // per_worker, settings.jobs)
    # Index and import once, for the workers to inherit.
    imports = roots.project.imports
    index = partial(imports.importers, roots.project.paths)
    imports.index = imports.index or (while_importing(index, settings) if workers > 1 else index())
    with Shared(tasks) as shared, ExitStack() as running:
        # Neighbours share what they parse, so each worker starts in a part of the project of its own.
        shares = (shared.take_from(len(tasks) * worker // workers) for worker in range(workers))
        own, *others = (partial(_examine, roots, settings, share, len(tasks) > _LARGE_RUN) for share in shares)
        awaited = [running.enter_context(forked(partial(on_deep_stack, other))) for other in others]
        results = on_deep_stack(own, lambda: progress(shared.newly_taken()))
        for result in awaited:
            results.absorb(result())
    return results


def _examine(roots: Roots, settings: Settings, tasks: Iterable[Task], is_large: bool = False) -> Results:
    results = Results()
    examiner: Examiner | None = None
    for task in filter(roots.seeds, tasks):
        examiner = examiner or import_module(_EXAMINER).Examiner(roots, settings)
        results.absorb(examiner.examine(task))
        if is_large:
            gc.collect(0)
    results.failures.update(roots.project.failures())
    return results


def _worker_count(useful: int, wanted: int | None) -> int:
    # Workers are forked, which is safe only on Linux, and only while no other thread runs.
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return max(1, wanted or min(len(os.sched_getaffinity(0)), _MAX_WORKERS, useful))
