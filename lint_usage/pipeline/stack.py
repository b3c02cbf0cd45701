"""Runs work on a deep stack: libcst's parser recurses natively, and a long prompt is a deep tree."""

import sys
import threading
from collections.abc import Callable

_STACK_BYTES = 512 * 1024 * 1024
_RECURSION_LIMIT = 200_000
_FRAME_SLOTS = 2**17
_TICK_SECONDS = 0.1


def on_deep_stack[Result](work: Callable[[], Result], tick: Callable[[], object] = lambda: None) -> Result:
    """`tick` is called now and then meanwhile, in the calling thread."""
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
        while thread.is_alive():
            thread.join(_TICK_SECONDS)
            tick()
    finally:
        threading.stack_size(size)
        sys.setrecursionlimit(limit)
    if failure:
        raise failure[0]
    return outcome[0]
