"""The `lint-usage` program."""

import gc

from lint_usage.cli import main
from lint_usage.pipeline.workers import rare_collections


def run() -> None:
    # The process is ours alone and short-lived. Sweeping its syntax trees, now or at exit, is a sixth of a run.
    with rare_collections():
        try:
            main()
        finally:
            gc.freeze()


if __name__ == "__main__":
    run()
