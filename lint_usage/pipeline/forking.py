"""Runs work in forked processes, which inherit all that has been read and imported.

A process pool takes longer to import and start than a small check does, and deals neighbouring tasks apart.
"""

import mmap
import os
import pickle
import re
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from typing import Any, BinaryIO, NoReturn


@contextmanager
def forked[Result](work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Start some work in another process. Gives a function that waits for its result, or raises what it raised."""
    ends = os.pipe()
    with open(ends[0], "rb") as reader:
        with open(ends[1], "wb") as writer:
            if not (child := os.fork()):
                # Else it would wait for ever to write its result, if the parent were killed.
                reader.close()
                _serve(work, writer)
        try:
            yield lambda: _receive(reader)
        finally:
            # It is gone already if the program that uses us ignores SIGCHLD.
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _serve(work: Callable[[], object], writer: BinaryIO) -> NoReturn:
    try:
        # Ctrl-C reaches the whole process group. A worker just stops, and leaves the talking to its parent.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        try:
            outcome = work()
        except Exception as error:
            outcome = error
        pickle.dump(outcome, writer)
        writer.flush()
    finally:
        os._exit(0)


def _receive(reader: BufferedReader) -> Any:
    if not reader.peek(1):
        raise ChildProcessError("a worker process ended without a result")
    outcome = pickle.load(reader)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


class Shared[Task]:
    """Tasks that forked processes share out. In a race one may be taken twice, but none is lost."""

    def __init__(self, tasks: list[Task]) -> None:
        self._tasks, self._taken, self._reported = tasks, mmap.mmap(-1, len(tasks)), 0

    def __enter__(self) -> Shared[Task]:
        return self

    def __exit__(self, *_: object) -> None:
        """Whoever is still at work, as after Ctrl-C, finds nothing more to do."""
        self._taken[:] = b"\1" * len(self._tasks)

    def newly_taken(self) -> int:
        before, self._reported = self._reported, self._taken[:].count(1)
        return self._reported - before

    def take_from(self, index: int) -> Iterator[Task]:
        """Go on in order as far as possible, and then from the middle of the longest stretch that is left."""
        while True:
            while index < len(self._tasks) and not self._taken[index]:
                self._taken[index] = 1
                yield self._tasks[index]
                index += 1
            if not (left := [stretch.span() for stretch in re.finditer(b"\0+", self._taken[:])]):
                return
            index = sum(max(left, key=lambda span: span[1] - span[0])) // 2
