"""The public way in: check some paths, and get a report."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

from lint_usage.config import Config
from lint_usage.finding import Finding
from lint_usage.pipeline.projects import check_project
from lint_usage.pipeline.results import Sighting
from lint_usage.settings import Settings, SettingsByFolder
from lint_usage.source import discovery, targets
from lint_usage.source.file import SourceFile
from lint_usage.source.project import Project

Paths = Iterable[str | os.PathLike[str]]
#: Told how many files are done, and how many there are.
Progress = Callable[[int, int], object]


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    #: The files that were checked, as absolute paths.
    files: list[str] = field(default_factory=list)
    #: The findings that are below the minimum confidence.
    doubtful: list[Finding] = field(default_factory=list)
    #: How many findings the baseline holds back, and how many of its entries for these files match nothing.
    baselined: int = 0
    stale: int = 0
    sightings: list[Sighting] = field(default_factory=list)
    #: Each file that a finding passes through, as it was when checked.
    sources: dict[str, SourceFile] = field(default_factory=dict, repr=False, compare=False)

    @property
    def hidden(self) -> int:
        return len(self.doubtful)


def check(
    paths: Paths = (".",),
    settings: Settings | SettingsByFolder | None = None,
    *,
    unsaved: Mapping[str, bytes] | None = None,
    progress: Progress = lambda done, total: None,
) -> Report:
    """Report every finding whose trace passes through one of the paths.

    Without `settings`, each file takes the nearest configuration. `unsaved` stands in for what is on disk.
    """
    settings_for = cache((lambda _: settings) if isinstance(settings, Settings) else settings or Config())
    unsaved = {os.path.abspath(path): data for path, data in (unsaved or {}).items()}
    named = [os.path.abspath(path) for path in paths]
    for path in named:
        if path not in unsaved and not os.path.lexists(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    found = targets.find(named, settings_for)
    report = Report(files=[path for target in found for path in target.files])
    done = 0

    def advance(files: int) -> None:
        nonlocal done
        done += files
        progress(min(done, len(report.files)), len(report.files))

    findings: dict[object, Finding] = {}
    for target in found:
        project = Project(target.root, target.listing, unsaved)
        for its_settings, files in target.by_settings():
            seen, sightings = check_project(project, files, its_settings, advance)
            report.sightings += sightings
            for finding in seen:
                findings.setdefault((finding.span, finding.code), finding)
                report.sources.update((span.path, project.file(span.path)) for span in finding.trace)
    _sort_into(report, findings.values(), settings_for)
    return report


def _sort_into(report: Report, findings: Iterable[Finding], settings_for: SettingsByFolder) -> None:
    """A finding answers to the settings of the file that it stands in, whichever file on its trace led to it."""
    checked = set(report.files)
    for finding in sorted(findings, key=lambda finding: (finding.span, finding.code)):
        path = finding.span.path
        settings = settings_for(os.path.dirname(path))
        if finding.code in settings.codes_for(path) and (
            path in checked or not discovery.is_excluded(path, settings_for)
        ):
            (report.findings if finding.confidence >= settings.min_confidence else report.doubtful).append(finding)
