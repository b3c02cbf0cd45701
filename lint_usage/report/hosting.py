"""What the formats for GitHub and GitLab share."""

import os
from collections import Counter
from collections.abc import Iterator

from lint_usage.finding import Finding, Span
from lint_usage.globs import is_within
from lint_usage.source.discovery import repository_root


def repository_path(path: str) -> str:
    """From the top of the repository, wherever in it the command is run, and with links resolved."""
    path, top = os.path.realpath(path), repository_root(os.getcwd())
    if not (top and is_within(path, top)):
        top = repository_root(path)
    return os.path.relpath(path, top).replace(os.sep, "/")


def in_file(span: Span) -> Span:
    """A code host shows a notebook as JSON, where a cell's rows mean nothing."""
    return Span(span.path, 0, 1, 1, 1, 1) if span.cell else span


def with_cell(span: Span, message: str) -> str:
    return f"cell {span.cell}, line {span.row}: {message}" if span.cell else message


def numbered(findings: list[Finding]) -> Iterator[tuple[Finding, str]]:
    """Each finding with a fingerprint that no other has, since a code host takes equal ones for one finding."""
    seen: Counter[str] = Counter()
    for finding in findings:
        seen[finding.fingerprint] += 1
        yield finding, f"{finding.fingerprint}:{seen[finding.fingerprint]}"
