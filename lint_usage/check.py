"""The public way in: check some paths, and get a report."""

import errno
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from lint_usage.config import Config
from lint_usage.filters.baseline import Baselines
from lint_usage.finding import Finding
from lint_usage.pipeline.projects import check_project
from lint_usage.pipeline.results import Sighting
from lint_usage.settings import Settings, SettingsByFolder
from lint_usage.source import discovery, targets
from lint_usage.source.file import SourceFile
from lint_usage.source.project import Project
from lint_usage.source.searching import holds

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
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
    #: How many findings were left out for being on no changed line.
    unchanged: int = 0
    sightings: list[Sighting] = field(default_factory=list)
    #: Each file that a finding passes through, as it was when checked.
    sources: dict[str, SourceFile] = field(default_factory=dict, repr=False, compare=False)

    @property
    def hidden(self) -> int:
        return len(self.doubtful)


def check(
    paths: Paths = ".",
    settings: Settings | SettingsByFolder | None = None,
    *,
    baseline: bool = False,
    since: str | None = None,
    unsaved: Mapping[str, bytes] | None = None,
    only: Paths | None = None,
    progress: Progress = lambda done, total: None,
) -> Report:
    """Report every finding whose trace passes through one of the paths.

    Without `settings`, each file takes the nearest configuration. `baseline` holds back what a baseline lists, and
    `since` what is on no line changed since that git ref. `unsaved` stands in for what is on disk. `only` keeps to
    those of the files that it lists, in the projects that `paths` make.
    """
    if settings is not None and not isinstance(settings, Settings) and not callable(settings):
        raise TypeError(f"settings must be a Settings or a Config, not {type(settings).__name__}")
    settings_for = cache((lambda _: settings) if isinstance(settings, Settings) else settings or Config())
    unsaved = {os.path.abspath(path): data for path, data in (unsaved or {}).items()}
    named = absolute(paths)
    for path in named:
        if path not in unsaved and not os.path.lexists(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    changes = None
    if since is not None:
        from lint_usage.filters.changes import Changes

        changes = Changes(since, named)
    found = targets.find(named, settings_for)
    if only is not None:
        kept = set(absolute(only))
        found = [target.narrowed(kept) for target in found]
    report = _examine(found, unsaved, progress)
    findings = _wanted(report, settings_for)

    def is_shown(finding: Finding) -> bool:
        return finding.confidence >= settings_for(os.path.dirname(finding.span.path)).min_confidence

    def is_changed(finding: Finding) -> bool:
        return not changes or changes.touch(finding, report.sources)

    if baseline:
        # Where the baseline has fewer copies of a finding than the code, those on changed lines are the new ones.
        new, report.stale = Baselines(named, report.files, settings_for).hold_back(sorted(findings, key=is_changed))
        report.baselined = sum(map(is_shown, findings)) - sum(map(is_shown, new))
        findings = sorted(new, key=_order)
    report.findings = [finding for finding in findings if is_shown(finding) and is_changed(finding)]
    report.doubtful = [finding for finding in findings if not is_shown(finding) and is_changed(finding)]
    report.unchanged = sum(map(is_shown, findings)) - len(report.findings)
    return report


def absolute(paths: Paths) -> list[str]:
    return [os.path.abspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _order(finding: Finding) -> tuple[object, ...]:
    return finding.span, finding.code


def _examine(found: list[targets.Target], unsaved: Mapping[str, bytes], progress: Progress) -> Report:
    """A report of all that no comment suppresses."""
    report = Report(files=[path for target in found for path in target.files])
    done = 0

    def advance(files: int) -> None:
        nonlocal done
        done += files
        progress(min(done, len(report.files)), len(report.files))

    for target in found:
        project = Project(target.root, target.listing, unsaved)
        for settings, files in target.by_settings():
            running = replace(settings, codes=settings.codes | settings.ignored)
            findings, sightings = check_project(project, files, running, advance)
            if findings or any(holds(project.data(path), b"lint-usage") for path in files):
                from lint_usage.filters import suppressions

                findings = suppressions.apply(findings, project, files, settings.codes)
            # A trace through files with different settings is found once for each.
            known = set(map(_order, report.findings))
            report.findings += (finding for finding in findings if _order(finding) not in known)
            report.sightings += sightings
            report.sources.update((span.path, project.file(span.path)) for one in findings for span in one.trace)
    return report


def _wanted(report: Report, settings_for: SettingsByFolder) -> list[Finding]:
    """A finding answers to the settings of the file that it stands in, whichever file on its trace led to it."""
    checked = set(report.files)

    @cache
    def codes(path: str) -> frozenset[str]:
        is_excluded = path not in checked and discovery.is_excluded(path, settings_for)
        return frozenset() if is_excluded else settings_for(os.path.dirname(path)).codes_for(path)

    return sorted((finding for finding in report.findings if finding.code in codes(finding.span.path)), key=_order)
