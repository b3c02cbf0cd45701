"""`--since`: which lines differ from the commit where the current branch left another."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from functools import cache, cached_property

from lint_usage.filters.lines import logical_lines
from lint_usage.finding import Finding
from lint_usage.settings import UsageError
from lint_usage.source import discovery
from lint_usage.source.file import SourceFile, Unreadable


class _Repository:
    def __init__(self, top: str, ref: str) -> None:
        self._top = top
        advice = (
            "Check the name. In CI, fetch the whole history (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab)."
        )
        try:
            commit = self._git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").decode().strip()
            self._base = self._git("merge-base", commit, "HEAD").decode().strip()
        except UsageError as error:
            raise UsageError(f"--since: cannot find where HEAD leaves `{ref}` in {top} ({error}). {advice}") from None

    def _git(self, *args: str) -> bytes:
        try:
            done = subprocess.run(["git", *args], cwd=self._top, capture_output=True, stdin=subprocess.DEVNULL)
        except OSError as error:
            raise UsageError(f"cannot run git: {error.strerror}") from None
        if done.returncode:
            raise UsageError(f"git {args[0]}: {os.fsdecode(done.stderr).strip() or 'no result'}")
        return done.stdout

    @cached_property
    def _old_names(self) -> dict[bytes, bytes]:
        """For each file that the base had, its name now and its name then."""
        names = self._git("ls-tree", "-rz", "--name-only", self._base).split(b"\0")
        moves = self._git("diff", "-z", "--name-status", "--find-renames", "--diff-filter=R", self._base, "--")
        fields = moves.split(b"\0")
        return {name: name for name in names} | dict(zip(fields[2::3], fields[1::3], strict=True))

    def before(self, path: str) -> bytes | None:
        """What a file held at the base, or None if it is new."""
        name = self._old_names.get(os.fsencode(os.path.relpath(path, self._top).replace(os.sep, "/")))
        return self._git("cat-file", "blob", f"{self._base}:{os.fsdecode(name)}") if name else None


class Changes:
    def __init__(self, ref: str, named: Iterable[str]) -> None:
        """Fails at once, and not only when there is a finding, if the paths cannot be compared with `ref`."""
        self._repositories = cache(lambda top: _Repository(top, ref))
        self._rows: dict[str, set[int] | None] = {}
        for path in named:
            self._repository(os.path.realpath(path))

    def _repository(self, path: str) -> _Repository:
        if not (top := discovery.repository_root(path)):
            raise UsageError(f"--since: {os.path.relpath(path)} is not in a git repository")
        return self._repositories(top)

    def touch(self, finding: Finding, sources: Mapping[str, SourceFile]) -> bool:
        for span in finding.trace:
            file = sources[span.path]
            if span.path not in self._rows:
                self._rows[span.path] = self._changed_rows(file)
            rows = self._rows[span.path]
            # Any edit may be what made a file unreadable.
            if rows is None or (rows and finding.code == "LU001"):
                return True
            if rows and any(file.text_row(span.cell, row) in rows for row in range(span.row, span.end_row + 1)):
                return True
        return False

    def _changed_rows(self, file: SourceFile) -> set[int] | None:
        """None for all of them."""
        path = os.path.realpath(file.path)
        before = self._repository(path).before(path) if discovery.repository_root(path) else None
        if before is None:
            return None
        try:
            if before == file.original:
                return set()
            # `file.text` may have had a broken notebook cell blanked, which is no edit of the user's.
            old, new = (SourceFile(file.path, data).text.split("\n") for data in (before, file.original))
        except Unreadable:
            return None
        rows: set[int] = set()
        lines = logical_lines(file)
        for action, _, _, start, end in SequenceMatcher(None, old, new).get_opcodes():
            if action == "delete":
                # Taking a line out of a statement changes all of it. Row 0 stands for an edit between statements.
                rows.update(next((line for line in lines if start in line and start + 1 in line), (0,)))
            elif action != "equal":
                rows.update(range(start + 1, end + 1))
        return rows
