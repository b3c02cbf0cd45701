"""The public way in: check some paths, and get a report."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from lint_usage.finding import Confidence, Finding, Span
from lint_usage.pipeline import workers
from lint_usage.pipeline.results import Sighting
from lint_usage.pipeline.roots import Roots
from lint_usage.rules import RULES
from lint_usage.settings import Settings
from lint_usage.source import discovery
from lint_usage.source.project import Project
from lint_usage.source.screen import Screen


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    #: The files that were checked, as absolute paths.
    files: list[str] = field(default_factory=list)
    #: How many findings are below the minimum confidence.
    hidden: int = 0
    sightings: list[Sighting] = field(default_factory=list)


def check(
    paths: Iterable[str | os.PathLike[str]] = (".",),
    settings: Settings | None = None,
    *,
    unsaved: Mapping[str, bytes] | None = None,
    progress: Callable[[int], object] = lambda done: None,
) -> Report:
    """Report every finding whose trace passes through one of the paths."""
    settings = settings or Settings()
    report = Report()
    for root, (files, listing) in _by_project(paths).items():
        project = Project(root, listing, unsaved)
        findings, sightings = _check_project(project, files, settings, progress)
        report.files += files
        report.findings += (finding for finding in findings if finding.confidence >= settings.min_confidence)
        report.hidden += sum(finding.confidence < settings.min_confidence for finding in findings)
        report.sightings += sightings
    report.findings.sort(key=lambda finding: (finding.span, finding.code))
    return report


def _by_project(paths: Iterable[str | os.PathLike[str]]) -> dict[str, tuple[list[str], Callable[[], list[str]]]]:
    named: dict[str, dict[str, None]] = {}
    whole: set[str] = set()
    lone: set[str] = set()
    for path in map(os.path.abspath, paths):
        root = discovery.project_root(path)
        if os.path.isdir(path):
            for file, its_root in discovery.walk(path, root or path):
                named.setdefault(its_root, {})[file] = None
                whole.update([its_root] if its_root.startswith(path) else [])
        else:
            named.setdefault(root or os.path.dirname(path), {})[path] = None
            lone.update([] if root else [os.path.dirname(path)])

    def listing(root: str) -> Callable[[], list[str]]:
        if root in whole or root in lone:
            return lambda: list(named[root])
        return lambda: list(
            {**{f: None for f, its_root in discovery.walk(root, root) if its_root == root}, **named[root]}
        )

    return {root: (list(files), listing(root)) for root, files in named.items()}


def _check_project(
    project: Project, files: list[str], settings: Settings, progress: Callable[[int], object]
) -> tuple[list[Finding], list[Sighting]]:
    roots = Roots(Screen(project, settings.wrappers.last_steps), settings.shortcuts)
    is_whole = (len(files) > 20 and 2 * len(files) > len(project.paths)) or not settings.shortcuts
    results = workers.examine(roots, project.paths if is_whole else roots.focus_on(files), settings, progress)
    wanted = set(files)
    unreadable = [
        _unreadable(span, cause, project.root) for span, cause in results.failures if "LU001" in settings.codes
    ]
    findings = [f for f in (*unreadable, *results.findings()) if any(span.path in wanted for span in f.trace)]
    return findings, sorted(sighting for sighting in results.sightings if sighting.span.path in wanted)


def _unreadable(span: Span, cause: str, root: str) -> Finding:
    fingerprint = hashlib.sha256(os.fsencode(f"LU001 {os.path.relpath(span.path, root)}")).hexdigest()[:32]
    advice = "mend the file, or leave it out with `extend-exclude`; nothing in it has been checked"
    return Finding("LU001", RULES["LU001"].name, Confidence.HIGH, cause, advice, span, fingerprint=fingerprint)
