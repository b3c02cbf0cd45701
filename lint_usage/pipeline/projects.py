"""Checks some files of one project."""

import os
from collections.abc import Callable
from itertools import accumulate

from lint_usage.finding import Confidence, Finding, Span
from lint_usage.pipeline import workers
from lint_usage.pipeline.focus import seeds_near
from lint_usage.pipeline.results import Sighting
from lint_usage.pipeline.roots import Roots, Task
from lint_usage.providers.triggers import Topic
from lint_usage.rules import RULES
from lint_usage.settings import Settings
from lint_usage.source.project import Project
from lint_usage.source.screen import Screen

#: Up to this many files and bytes, to check them all costs little more than to work out which matter, and misses none.
_SMALL_PROJECT = 500, 5_000_000
_MANY_FILES = 100


@workers.rare_collections()
def check_project(
    project: Project, files: list[str], settings: Settings, progress: Callable[[int], object]
) -> tuple[list[Finding], list[Sighting]]:
    """The findings, of every confidence, whose trace passes through one of the files."""
    roots = Roots(Screen(project, settings.wrappers.last_steps), settings.shortcuts)
    is_whole = not settings.shortcuts or len(files) > _MANY_FILES or _is_cheap_to_check_all(roots, files)
    is_whole = is_whole or any(map(roots.is_generated, files))
    tasks = list(map(Task, project.paths)) if is_whole else _focus(roots, files, settings)
    results = workers.examine(roots, tasks, settings, progress)
    wanted = set(files)
    unreadable = [
        _unreadable(span, cause, project.root) for span, cause in results.failures if "LU001" in settings.codes
    ]
    findings = [f for f in (*unreadable, *results.findings()) if any(span.path in wanted for span in f.trace)]
    return findings, sorted(sighting for sighting in results.sightings if sighting.span.path in wanted)


def _focus(roots: Roots, files: list[str], settings: Settings) -> list[Task]:
    imports = roots.project.imports

    def search() -> tuple[list[Task], dict[bytes, list[str]]]:
        # Made ahead of the search, the index serves that and the workers too.
        index = imports.importers(roots.project.paths) if will_evaluate else imports.index
        return sorted({Task(*seed.key) for seed in seeds_near(roots, files)}), index

    hits = (hit for path in filter(roots.is_triggered, files) for hit in roots.screen.hits(path))
    will_evaluate = any(topic & Topic.SURE for _, topic in hits)
    tasks, imports.index = workers.while_importing(search, settings) if will_evaluate else search()
    return tasks


def _is_cheap_to_check_all(roots: Roots, files: list[str]) -> bool:
    if not any(map(roots.is_on_topic, files)):
        return False
    project, (most_files, most_bytes) = roots.project, _SMALL_PROJECT
    sizes = accumulate(len(project.data(path)) for path in project.paths)
    is_small = len(project.paths) <= most_files and all(size <= most_bytes for size in sizes)
    return is_small or len(project.paths) <= 2 * len(files)


def general_finding(code: str, span: Span, message: str, advice: str, root: str, subject: str = "") -> Finding:
    """A finding about a file and not its code. `subject` tells apart those of one file in the baseline."""
    import hashlib

    path = os.path.relpath(span.path, root).replace(os.sep, "/")
    fingerprint = hashlib.sha256(f"{code} {path} {subject}".encode(errors="replace")).hexdigest()[:32]
    return Finding(code, RULES[code].name, Confidence.HIGH, message, advice, span, fingerprint=fingerprint)


def _unreadable(span: Span, cause: str, root: str) -> Finding:
    advice = "mend the file, or leave it out with `extend-exclude`; it has not been checked in full"
    advice = "mend the cell; the other cells have been checked" if span.cell else advice
    return general_finding("LU001", span, cause, advice, root)
