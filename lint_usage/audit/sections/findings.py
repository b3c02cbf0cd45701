"""Every finding, by consequence, with those that are wrong today first."""

import textwrap
from collections.abc import Iterator
from itertools import groupby

from lint_usage.audit.assessment import Assessed, Audit, Consequence, Impact
from lint_usage.audit.document import Block, CodeLine, Entry, Heading
from lint_usage.audit.wording import first_few, percent, place
from lint_usage.finding import Span
from lint_usage.source.file import SourceFile

_GROUPS = {
    Consequence.UNDERCOUNT: "Undercounts",
    Consequence.DOUBLE_COUNT: "Double counts and overcharges",
    Consequence.LOST_CACHE: "Lost cache",
    Consequence.CRASH: "Crashes",
}
_STEPS_SHOWN = 6
_MAX_FAULTY_LINES, _MAX_WIDTH = 6, 200


def section(audit: Audit) -> Iterator[Block]:
    for latent, findings in groupby(audit.findings, lambda one: one.latent):
        yield Heading("Wrong once caching is turned on" if latent else "Wrong today")
        for consequence, group in groupby(findings, lambda one: one.consequence):
            members = list(group)
            low = sum(not one.is_confident for one in members)
            doubt = f", of which {low:,} at low confidence" if low else ""
            yield Heading(f"{_GROUPS[consequence]} ({len(members):,}{doubt})", 3)
            yield from (_entry(one, audit) for one in members)


def impact_text(impact: Impact) -> str:
    reported, actual = impact
    if reported > actual:
        return f"reports {reported:,} tokens where there were {actual:,}"
    share = f" ({percent(reported, actual)})" if 0 <= reported < actual else ""
    return f"reports {reported:,} of {actual:,} tokens{share}"


def _entry(one: Assessed, audit: Audit) -> Entry:
    finding = one.finding
    details = []
    if one.impact:
        details.append(("In your logs", f"this line {impact_text(one.impact)}"))
    elif finding.miscount and audit.traffic:
        details.append(("In your logs", "no traffic from this line's provider"))
    if finding.note and not one.gap:
        details.append(("Effect", finding.note))
    details.append(("Fix", finding.help))
    # Many callers give the same step, and the first of them tells the story.
    elsewhere: dict[str, str] = {}
    for step in finding.related:
        if place(step.span) != place(finding.span):
            elsewhere.setdefault(step.message, place(step.span))
    steps = first_few([f"`{where}` {message}" for message, where in elsewhere.items()], _STEPS_SHOWN)
    details += (("" if index else "Trace", step) for index, step in enumerate(steps))
    code = _excerpt(audit.sources[finding.span.path], finding.span)
    return Entry(f"{finding.code} {finding.message}", place(finding.span), str(finding.confidence), code, details)


def _excerpt(source: SourceFile, span: Span) -> list[CodeLine]:
    """The faulty lines, and one on either side."""
    rows = range(span.row - 1, min(span.end_row + 2, span.row + _MAX_FAULTY_LINES))
    lines = textwrap.dedent("\n".join(source.line(span.cell, row).expandtabs(4) for row in rows)).split("\n")
    return [
        CodeLine(row, text if len(text) <= _MAX_WIDTH else f"{text[:_MAX_WIDTH]}...", span.row <= row <= span.end_row)
        for row, text in zip(rows, lines, strict=True)
        if text
    ]
