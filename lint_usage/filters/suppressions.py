"""`# lint-usage: ignore[...]`, `# lint-usage: file-ignore[...]` and `# noqa: LU101`."""

import re
import sys
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from lint_usage.filters.lines import comments, logical_lines
from lint_usage.finding import Finding, Span
from lint_usage.pipeline.projects import general_finding
from lint_usage.rules import RULES
from lint_usage.selection import CODES_BY_NAME, nearest
from lint_usage.source.file import SourceFile, Unreadable
from lint_usage.source.project import Project
from lint_usage.source.searching import Search, holds

_DIRECTIVE = re.compile(r"#\s*lint-usage\s*:\s*(?P<verb>[\w-]*)(?:\s*\[(?P<rules>[^]#]*)\])?")
_NOQA = re.compile(r"#\s*(?i:noqa)\s*:((?:[\s,]*[A-Z]+\d+\b)+)")
_CODE = Search("LU", r"\d\d\d")
_WHOLE_FILE = range(sys.maxsize)
_FORM = "write `# lint-usage: ignore[LU101] reason`, or `file-ignore[LU101]` for the whole file"


@dataclass
class _Comment:
    span: Span
    #: Codes, and names that are no rule's. Empty if the comment is malformed.
    rules: list[str]
    #: The rows of the file's `text` that it covers.
    rows: range
    #: A `noqa` may be meant for other tools too, so it is never reported.
    is_ours: bool
    used: set[str] = field(default_factory=set)


def apply(findings: list[Finding], project: Project, files: list[str], codes: frozenset[str]) -> list[Finding]:
    """Drop the findings that are suppressed at any step, and add one for each bad suppression in `files`."""
    comments_in = cache(lambda path: _read(project, path))

    def is_suppressed(finding: Finding) -> bool:
        covering = [
            comment
            for span in finding.trace
            for comment in comments_in(span.path)
            if finding.code in comment.rules and project.file(span.path).text_row(span.cell, span.row) in comment.rows
        ]
        for comment in covering:
            comment.used.add(finding.code)
        return bool(covering)

    kept = [finding for finding in findings if not is_suppressed(finding)]
    unread = {finding.span.path for finding in findings if finding.code == "LU001"}
    complaints = [
        general_finding("LU002", comment.span, message, advice, project.root, message)
        for path in (files if "LU002" in codes else ())
        for comment in comments_in(path)
        if comment.is_ours
        for message, advice in _faults(comment, frozenset() if path in unread else codes - {"LU002"})
    ]
    return kept + [finding for finding in complaints if not is_suppressed(finding)]


def _faults(comment: _Comment, judged: frozenset[str]) -> Iterator[tuple[str, str]]:
    if not comment.rules:
        yield "malformed suppression", _FORM
    for rule in comment.rules:
        if rule not in RULES:
            guess = nearest(rule, [*RULES, *CODES_BY_NAME])
            advice = f"did you mean `{guess}`?" if guess else "see `lint-usage rule` for the codes"
            yield f"suppression names unknown rule `{rule}`", advice
    if unused := [rule for rule in comment.rules if rule in judged and rule not in comment.used]:
        what = "the comment" if unused == comment.rules else f"{', '.join(unused)} from the comment"
        yield f"unused suppression of {', '.join(unused)}", f"remove {what}"


def _read(project: Project, path: str) -> list[_Comment]:
    data = project.data(path)
    if not holds(data, b"lint-usage") and not _CODE.is_in(data):
        return []
    try:
        return list(_comments(project.file(path)))
    except Unreadable:
        return []


def _comments(file: SourceFile) -> Iterator[_Comment]:
    lines = logical_lines(file)
    for comment in comments(file.text):
        marks = [*_DIRECTIVE.finditer(comment[0]), *_NOQA.finditer(comment[0])]
        for mark in marks:
            span = file.span_between(comment.start() + mark.start(), comment.start() + mark.end())
            is_ours = mark.re is _DIRECTIVE
            rows = _covered(file, lines, span, may_precede=is_ours)
            if not is_ours:
                yield _Comment(span, re.findall(r"\w+", mark[1]), rows, is_ours)
                continue
            names = re.findall(r"[^\s,]+", mark["rules"] or "") if mark["verb"] in ("ignore", "file-ignore") else []
            rules = list(dict.fromkeys(CODES_BY_NAME.get(name, name) for name in names))
            yield _Comment(span, rules, _WHOLE_FILE if mark["verb"] == "file-ignore" else rows, is_ours)


def _covered(file: SourceFile, lines: list[range], span: Span, may_precede: bool) -> range:
    """The logical line that a comment is on or else the next one, and from a decorator on to its `def`."""
    row = file.text_row(span.cell, span.row)
    first = last = bisect_left(lines, row, key=lambda rows: rows[-1])
    if first < len(lines) and row in lines[first]:
        return lines[first]
    if first == len(lines) or not may_precede or file.span(lines[first][0], 1, lines[first][0], 1).cell != span.cell:
        return range(row, row + 1)
    while last + 1 < len(lines) and file.line(span.cell, span.row + lines[last][0] - row).lstrip().startswith("@"):
        last += 1
    return range(row, lines[last].stop)
