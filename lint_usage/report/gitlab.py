"""`--output-format gitlab`: a Code Quality report."""

from lint_usage.check import Report
from lint_usage.finding import Confidence, Finding
from lint_usage.report.as_json import dumps
from lint_usage.report.hosting import in_file, numbered, repository_path, with_cell

_SEVERITIES = {Confidence.HIGH: "major", Confidence.MEDIUM: "minor", Confidence.LOW: "info"}


def render(report: Report) -> str:
    return dumps([_issue(finding, fingerprint) for finding, fingerprint in numbered(report.findings)])


def _issue(finding: Finding, fingerprint: str) -> dict[str, object]:
    span = in_file(finding.span)
    return {
        # GitLab does not display `check_name`.
        "description": f"{finding.code}: {with_cell(finding.span, finding.message)}; {finding.help}",
        "check_name": finding.code,
        "fingerprint": fingerprint,
        "severity": _SEVERITIES[finding.confidence],
        "location": {"path": repository_path(span.path), "lines": {"begin": span.row, "end": span.end_row}},
    }
