"""The baseline: findings that a project knew of when it took up the linter, and that `check` holds back."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from lint_usage.finding import Finding
from lint_usage.globs import is_within
from lint_usage.settings import SettingsByFolder, UsageError
from lint_usage.source import discovery

_VERSION = 1


class Entry(NamedTuple):
    #: Absolute here, and relative to the baseline in its file.
    path: str
    code: str
    fingerprint: str


def _entry(finding: Finding) -> Entry:
    return Entry(finding.span.path, finding.code, finding.fingerprint)


class Baselines:
    """The baselines of one run. Each file answers to the nearest one above it in its repository."""

    def __init__(self, named: list[str], files: list[str], settings_for: SettingsByFolder) -> None:
        self._named, self._files, self._settings_for = named, set(files), settings_for
        self._entries = cache(_read)
        self._nearest: Callable[[str], str | None] = cache(self._find)

    def _find(self, folder: str) -> str | None:
        if os.path.lexists(path := os.path.join(folder, discovery.BASELINE)):
            return path
        parent = os.path.dirname(folder)
        return None if parent == folder or os.path.exists(os.path.join(folder, ".git")) else self._nearest(parent)

    def _folders(self, findings: Iterable[Finding]) -> set[str]:
        paths = (*self._files, *(finding.span.path for finding in findings))
        return {*filter(os.path.isdir, self._named), *(path.rpartition(os.sep)[0] or os.sep for path in paths)}

    def _judge(self, findings: list[Finding]) -> Callable[[Entry], bool]:
        """Gives a test of whether this run would have found an entry's finding, were it still there."""
        unread = {finding.span.path for finding in findings if finding.code == "LU001"}

        def was_looked_for(entry: Entry) -> bool:
            if entry.path not in self._files:
                return not os.path.lexists(entry.path) and any(is_within(entry.path, one) for one in self._named)
            ran = entry.code in self._settings_for(os.path.dirname(entry.path)).codes
            return ran and (entry.path not in unread or entry.code == "LU001")

        return was_looked_for

    def hold_back(self, findings: list[Finding]) -> tuple[list[Finding], int]:
        """The findings that no entry accounts for, and the number of stale entries. Of equal ones the last are new."""
        spare: Counter[Entry] = Counter()
        for path in sorted(filter(None, set(map(self._nearest, self._folders(findings))))):
            own = self._entries(path).items()
            spare.update({entry: n for entry, n in own if self._nearest(os.path.dirname(entry.path)) == path})
        new = []
        for finding in findings:
            spare[entry := _entry(finding)] -= 1
            if spare[entry] < 0:
                new.append(finding)
        was_looked_for = self._judge(findings)
        return new, sum(count for entry, count in spare.items() if count > 0 and was_looked_for(entry))

    def update(self, findings: list[Finding]) -> dict[str, int]:
        """Record the findings, and keep the entries that were not looked for. Return each baseline with its size."""
        home = cache(self._home)
        found: dict[str, Counter[Entry]] = {home(folder): Counter() for folder in sorted(self._folders(findings))}
        for finding in findings:
            found[home(os.path.dirname(finding.span.path))][_entry(finding)] += 1
        was_looked_for = self._judge(findings)
        for path, entries in found.items():
            old = self._entries(path) if os.path.lexists(path) else {}
            entries |= Counter({entry: count for entry, count in old.items() if not was_looked_for(entry)})
        for path, entries in found.items():
            _write(path, entries)
        return {path: entries.total() for path, entries in found.items()}

    def _home(self, folder: str) -> str:
        """A new baseline goes to the project that the command is run in, so a repository of many needs only one."""
        here = discovery.project_root(os.getcwd())
        if not (
            here and is_within(folder, here) and discovery.repository_root(folder) == discovery.repository_root(here)
        ):
            given = min((one for one in self._named if is_within(folder, one)), key=len, default=folder)
            here = discovery.project_root(folder) or given
        return self._nearest(folder) or os.path.join(here, discovery.BASELINE)


def _read(path: str) -> dict[Entry, int]:
    import json

    folder, entries = os.path.dirname(path), {}
    try:
        with open(path, "rb") as stream:
            document = json.load(stream)
        if document["version"] != _VERSION:
            raise ValueError(f"its version is {document['version']}, and this release reads {_VERSION}")
        for item in document["findings"]:
            file = os.path.normpath(os.path.join(folder, item["path"]))
            entries[Entry(file, str(item["code"]), str(item["fingerprint"]))] = int(item["count"])
    except (OSError, ValueError, KeyError, TypeError, OverflowError) as error:
        cause = error if isinstance(error, OSError | ValueError) else "it is not a baseline"
        remedy = "Restore it, or delete it and run `lint-usage baseline`."
        raise UsageError(f"cannot read {os.path.relpath(path)}: {cause}. {remedy}") from None
    return entries


def _write(path: str, entries: Counter[Entry]) -> None:
    import json

    folder = os.path.dirname(path)
    portable = (
        (entry._replace(path=os.path.relpath(entry.path, folder).replace(os.sep, "/")), count)
        for entry, count in entries.items()
    )
    items = [{**entry._asdict(), "count": count} for entry, count in sorted(portable)]
    try:
        with open(path, "w", encoding="ascii", newline="\n") as stream:
            stream.write(json.dumps({"version": _VERSION, "findings": items}, indent=2) + "\n")
    except OSError as error:
        raise UsageError(f"cannot write {os.path.relpath(path)}: {error.strerror}") from None
