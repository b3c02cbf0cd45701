"""Runs a function over batches in forked processes, which inherit all that has been read and imported."""

from __future__ import annotations

import gc
import multiprocessing
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import Any, TypeVar

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_work: Callable[[Any], Any]


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    # Ctrl-C reaches the whole process group. A worker just stops, and leaves the talking to its parent.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.freeze()


def _run(batch: Any) -> Any:
    return _work(batch)


def map_forked(
    work: Callable[[Batch], Result], batches: list[Batch], workers: int, take: Callable[[Batch, Result], None]
) -> None:
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (work,))
    try:
        futures = {pool.submit(_run, batch): batch for batch in batches}
        for future in as_completed(futures):
            take(futures[future], future.result())
    finally:
        pool.shutdown(cancel_futures=True)
