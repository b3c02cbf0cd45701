"""The `lint-usage` program. Its process is ours alone and short-lived, which allows what a library may not do."""

import os

from lint_usage.cli import lean_parser, main
from lint_usage.pipeline.workers import rare_collections


def run() -> None:
    lean_parser.install()
    # Sweeping the syntax trees, now or at exit, is a sixth of a run.
    with rare_collections():
        try:
            main()
        except SystemExit as finished:
            # click has flushed all that was written.
            os._exit(int(finished.code or 0))


if __name__ == "__main__":
    run()
