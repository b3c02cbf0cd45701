"""`--output-format full`: each finding with the lines of its trace."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from unicodedata import combining, east_asian_width

from lint_usage.check import Report
from lint_usage.finding import Confidence, Finding, Span, Step
from lint_usage.report.text import address, printable, styled
from lint_usage.source.file import SourceFile, Unreadable

_MAX_ROWS = 4
_MAX_COLUMNS = 160
_LEAD = 40


def render(report: Report) -> str:
    return "".join("\n".join(_lines(finding, report.sources)) + "\n\n" for finding in report.findings)


def _lines(finding: Finding, sources: Mapping[str, SourceFile]) -> Iterator[str]:
    doubt = "" if finding.confidence is Confidence.HIGH else f" [{finding.confidence!s} confidence]"
    yield f"{styled(finding.code, 'fault')} {styled(printable(finding.message), 'strong')}{doubt}"
    steps = [Step(finding.span, ""), *finding.related]
    margin = " " * max(len(str(step.span.end_row)) for step in steps)
    by_place: dict[tuple[str, int], list[Step]] = {}
    for step in steps:
        by_place.setdefault((step.span.path, step.span.cell), []).append(step)
    for index, here in enumerate(by_place.values()):
        yield f"{margin}{styled(':::' if index else '-->', 'frame')} {address(here[0].span)}"
        yield from _excerpt(sources[here[0].span.path], here, finding.span, margin)
    if finding.note:
        yield f"{margin} {styled('=', 'frame')} {printable(finding.note)}"
    fix = "" if not finding.fix else " (safe fix)" if finding.fix.safe else " (unsafe fix)"
    yield f"{styled('help', 'advice')}: {printable(finding.help)}{fix}"


def _excerpt(source: SourceFile, steps: list[Step], primary: Span, margin: str) -> Iterator[str]:
    try:
        marks = sorted(mark for step in steps for mark in _marks(source, step, step.span == primary))
    except Unreadable:
        return
    gutter = styled(f"{margin} |", "frame")
    yield gutter
    for row, group in groupby(marks, key=lambda mark: mark[0]):
        line, shown = source.line(steps[0].span.cell, row), None
        for _, start, end, is_primary, label in group:
            left = start - _LEAD if start > _MAX_COLUMNS - _LEAD else 0
            right, cut = left + _MAX_COLUMNS, "..." if left else ""
            if left != shown:
                code = cut + _visible(line[left:right]) + ("..." if len(line) > right else "")
                yield f"{styled(f'{row:>{len(margin)}} |', 'frame')} {code}".rstrip()
                shown = left
            underline = ("^" if is_primary else "-") * max(1, _width(line[start : min(end, right)]))
            mark = styled(f"{underline} {printable(label)}".rstrip(), "fault" if is_primary else "frame")
            yield f"{gutter} {' ' * _width(cut + line[left:start])}{mark}"


def _marks(source: SourceFile, step: Step, is_primary: bool) -> Iterator[tuple[int, int, int, bool, str]]:
    """The row, offsets, kind and label of each underline. A related step shows only its first row."""
    span = step.span
    for row in range(span.row, min(span.end_row, span.row + (_MAX_ROWS - 1) * is_primary) + 1):
        line = source.line(span.cell, row)
        start = span.column - 1 if row == span.row else len(line) - len(line.lstrip())
        if row == span.row or line.strip():
            yield row, start, span.end_column - 1 if row == span.end_row else len(line), is_primary, step.message


def _visible(code: str) -> str:
    return printable(code.replace("\t", "    "))


def _width(code: str) -> int:
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in _visible(code))
