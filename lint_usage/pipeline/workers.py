"""Spreads the files of a project over worker processes, when there is enough work."""

from __future__ import annotations

import gc
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

from lint_usage.pipeline.results import Results
from lint_usage.pipeline.roots import Roots
from lint_usage.settings import Settings

Result = TypeVar("Result")

_STACK_BYTES = 512 * 1024 * 1024
_RECURSION_LIMIT = 20_000


def _on_deep_stack(work: Callable[[], Result]) -> Result:
    """libcst's parser recurses natively, and a long prompt is a deep tree."""
    outcome: list[Result] = []
    failure: list[BaseException] = []

    def run() -> None:
        try:
            outcome.append(work())
        except BaseException as error:
            failure.append(error)

    size, limit, collecting = threading.stack_size(_STACK_BYTES), sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    gc.disable()
    try:
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        thread.join()
    finally:
        threading.stack_size(size)
        sys.setrecursionlimit(limit)
        if collecting:
            gc.enable()
    if failure:
        raise failure[0]
    return outcome[0]


def examine(roots: Roots, paths: list[str], settings: Settings, progress: Callable[[int], object]) -> Results:
    results = Results()

    def work() -> None:
        examiner = None
        for path in paths:
            if roots.seeds(path) or (not settings.shortcuts):
                from lint_usage.pipeline.examiner import Examiner

                examiner = examiner or Examiner(roots, settings)
                results.absorb(examiner.examine(path))
            progress(1)

    _on_deep_stack(work)
    results.failures.update(roots.project.failures())
    return results
