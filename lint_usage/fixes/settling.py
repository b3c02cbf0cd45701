"""Applies fixes in memory and checks again until none is left, then writes the files."""

import difflib
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from lint_usage.finding import SAME_FAULT, Edit, Finding
from lint_usage.fixes import disk, splicing
from lint_usage.fixes.refusal import LeftAlone

if TYPE_CHECKING:
    from lint_usage.check import Report

#: Checks with some files' contents replaced. Given paths, it need only report the findings that pass through them.
Run = Callable[[Mapping[str, bytes], Sequence[str] | None], "Report"]

_MAX_ROUNDS = 24
_HUGE_FILE = 100_000


@dataclass(frozen=True)
class FixOutcome:
    #: What is left once the fixes are in.
    report: Report
    fixed: int
    diff: str
    #: The files that had fixes and did not get them, each with the reason.
    left_alone: dict[str, str]
    #: The new contents of the files that changed.
    contents: dict[str, bytes]


def fix_files(run: Run, *, unsafe: bool, write: bool, unsaved: Mapping[str, bytes] | None = None) -> FixOutcome:
    """Fix what `run` reports. `unsaved` holds contents that are not on disk, such as stdin, and is never written."""
    session = _Session(run, unsafe, write, unsaved or {})
    session.settle()
    if write:
        session.save()
    contents = dict(sorted(session.contents.items()))
    diff = "".join(line for path, new in contents.items() for line in _diff(path, session.originals[path], new))
    return FixOutcome(session.report, session.fixed.total(), diff, session.left_alone, contents)


class _Session:
    def __init__(self, run: Run, unsafe: bool, write: bool, unsaved: Mapping[str, bytes]) -> None:
        self._run, self._unsafe, self._write, self._unsaved = run, unsafe, write, unsaved
        self._started = time.time_ns()
        self.report = run(unsaved, None)
        self._useless: set[object] = set()
        self._asked = set(self.report.files)
        self.originals = dict(unsaved)
        self.contents: dict[str, bytes] = {}
        self.fixed: Counter[str] = Counter()
        self.left_alone: dict[str, str] = {}

    def settle(self) -> None:
        """A fix that does not clear its finding is offered for ever. Its file then starts again without it."""
        if stuck := self._rounds():
            self._useless = {_likeness(finding) for findings in stuck.values() for finding in findings}
            self._check_again([path for path in stuck if self._take_back(path)])
            self._check_again([path for path in self._rounds() if self._give_up(path, "its fixes do not settle")])

    def _rounds(self) -> dict[str, list[Finding]]:
        """One fault is one finding, so its further places only show once the first is fixed."""
        for _ in range(_MAX_ROUNDS):
            if not (pending := self._pending()):
                break
            self._check_again([path for path, findings in pending.items() if self._apply(path, findings)])
        return self._pending()

    def save(self) -> None:
        failed = []
        for path in sorted(self.contents.keys() - self._unsaved.keys()):
            try:
                disk.replace(path, self.originals[path], self.contents[path])
            except LeftAlone as refusal:
                self._give_up(path, str(refusal))
                failed.append(path)
        self._check_again(failed)

    def _pending(self) -> dict[str, list[Finding]]:
        """What to fix in this round. A fix that shares a line with another waits for the next."""
        chosen: dict[str, list[Finding]] = {}
        taken: set[tuple[str, int, int]] = set()
        for finding in self.report.findings:
            if not finding.fix or not (finding.fix.safe or self._unsafe) or _likeness(finding) in self._useless:
                continue
            spans = [edit.span for edit in finding.fix.edits]
            path = spans[0].path
            rows = {(path, span.cell, row) for span in spans for row in range(span.row, span.end_row + 1)}
            if path in self._asked and path not in self.left_alone and taken.isdisjoint(rows):
                taken |= rows
                chosen.setdefault(path, []).append(finding)
        return chosen

    def _apply(self, path: str, findings: list[Finding]) -> bool:
        """Return whether the file's findings are now out of date."""
        try:
            if path not in self.originals:
                self.originals[path] = disk.read(path, self._started, self._write)
            before = self.contents.get(path, self.originals[path])
            self.contents[path] = splicing.apply(path, before, [edit for one in findings for edit in _edits(one)])
        except LeftAlone as refusal:
            return self._give_up(path, str(refusal))
        self.fixed[path] += len(findings)
        return True

    def _give_up(self, path: str, reason: str) -> bool:
        self.left_alone[path] = reason
        return self._take_back(path)

    def _take_back(self, path: str) -> bool:
        """Undo a file's fixes, and return whether it had any."""
        del self.fixed[path]
        return self.contents.pop(path, None) is not None

    def _check_again(self, paths: list[str]) -> None:
        if not paths:
            return
        old, changed = self.report, set(paths)
        # A finding that passes through a changed file may live on by way of any other file on its trace.
        touched = (finding for finding in old.findings if _files(finding) & changed)
        affected = changed.union(*(_worth_checking(finding, old) for finding in touched))
        new = self._run({**self._unsaved, **self.contents}, sorted(affected))
        self.report = replace(
            old,
            findings=_updated(old.findings, new.findings, changed),
            doubtful=_updated(old.doubtful, new.doubtful, changed),
            sources=old.sources | new.sources,
        )


def _edits(finding: Finding) -> tuple[Edit, ...]:
    return finding.fix.edits if finding.fix else ()


def _files(finding: Finding) -> set[str]:
    return {span.path for span in finding.trace}


def _worth_checking(finding: Finding, report: Report) -> set[str]:
    """A huge file that only repeats the fault is reached from the fault's source, and is costly to start from."""
    return {finding.span.path} | {
        step.span.path
        for step in finding.related
        if not step.message.startswith(SAME_FAULT) or len(report.sources[step.span.path].text) < _HUGE_FILE
    }


def _likeness(finding: Finding) -> object:
    """What stays the same about a finding and its fix from round to round, while other fixes move the lines."""
    return finding.span.path, finding.span.column, finding.message, tuple(edit.content for edit in _edits(finding))


def _updated(old: list[Finding], new: list[Finding], changed: set[str]) -> list[Finding]:
    untouched = (finding for finding in old if changed.isdisjoint(_files(finding)))
    by_place = {(finding.span, finding.code): finding for finding in (*untouched, *new)}
    return [by_place[place] for place in sorted(by_place)]


def _diff(path: str, old: bytes, new: bytes) -> Iterator[str]:
    name = os.path.relpath(path).replace(os.sep, "/")
    before, after = (splicing.lines(path, data) for data in (old, new))
    for line in difflib.unified_diff(before, after, name, name):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
