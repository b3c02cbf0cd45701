"""The public way to fix what `check` finds."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from lint_usage.check import Paths, Progress, Report, absolute, check
from lint_usage.config import Config
from lint_usage.settings import Settings, SettingsByFolder

if TYPE_CHECKING:
    from lint_usage.fixes import FixOutcome
    from lint_usage.source.file import SourceFile


def fix(
    paths: Paths = ".",
    settings: Settings | SettingsByFolder | None = None,
    *,
    unsafe: bool = False,
    write: bool = True,
    baseline: bool = False,
    since: str | None = None,
    unsaved: Mapping[str, bytes] | None = None,
    progress: Progress = lambda done, total: None,
) -> FixOutcome:
    """Apply the safe fixes, or with `unsafe` all of them, to the files that `check` would check.

    Without `write`, and for `unsaved` files, the result is only in the outcome's `diff` and `contents`.
    """
    from lint_usage.fixes import fix_files

    named, config = absolute(paths), settings or Config()
    # One table for every round, so that what is left is shown in the files as they are once fixed.
    sources: dict[str, SourceFile] = {}

    def run(contents: Mapping[str, bytes], only: Sequence[str] | None) -> Report:
        report = check(named, config, baseline=baseline, since=since, unsaved=contents, only=only, progress=progress)
        sources.update(report.sources)
        return replace(report, sources=sources)

    piped = {os.path.abspath(path): data for path, data in (unsaved or {}).items()}
    return fix_files(run, unsafe=unsafe, write=write, unsaved=piped)
