"""Applies fixes to files. The edits themselves are built in `edits`, which needs libcst and is not imported here."""

from lint_usage.fixes.settling import FixOutcome, Run, fix_files

__all__ = ["FixOutcome", "Run", "fix_files"]
