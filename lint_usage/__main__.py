"""The `lint-usage` program. Its process is ours alone and short-lived, which allows what a library may not do."""

import dataclasses
import gc
from typing import Any

from lint_usage.cli import main
from lint_usage.pipeline.workers import rare_collections

_dataclass = dataclasses.dataclass


def _lean_dataclass(cls: Any = None, /, **options: Any) -> Any:
    """Make libcst's nodes without freezing them, which takes a third off its import and a fifth off each parse."""
    if cls is None:
        return lambda cls: _lean_dataclass(cls, **options)
    is_node = cls.__module__.startswith("libcst.") and hasattr(cls, "_codegen")
    if is_node and "__post_init__" in vars(cls):
        del cls.__post_init__  # It only validates, and all our nodes come from the parser.
    # A node has its own `__repr__`, and compares by identity.
    return _dataclass(cls, **({"repr": False, "eq": False} if is_node else options))


def run() -> None:
    dataclasses.dataclass = _lean_dataclass
    # Sweeping the syntax trees, now or at exit, is a sixth of a run.
    with rare_collections():
        try:
            main()
        finally:
            gc.freeze()


if __name__ == "__main__":
    run()
