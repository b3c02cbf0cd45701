"""`--output-format github`: workflow commands, which become annotations on a pull request."""

from lint_usage.check import Report
from lint_usage.finding import Confidence, Finding
from lint_usage.report.hosting import in_file, repository_path
from lint_usage.report.text import address, printable

_LEVELS = {Confidence.HIGH: "error", Confidence.MEDIUM: "warning", Confidence.LOW: "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    return "".join(map(_command, report.findings))


def _command(finding: Finding) -> str:
    span = in_file(finding.span)
    has_columns = span.row == span.end_row and not finding.span.cell
    properties = {
        "title": f"lint-usage ({finding.code})",
        "file": repository_path(span.path),
        "line": span.row,
        "col": has_columns and span.column,
        "endLine": span.end_row,
        "endColumn": has_columns and span.end_column,
    }
    lines = (
        f"{address(finding.span)}: {finding.code} {finding.message}",
        *(f"  {address(step.span)}: {step.message}" for step in finding.related),
        finding.note,
        f"help: {finding.help}",
    )
    head = ",".join(f"{key}={str(value).translate(_IN_PROPERTY)}" for key, value in properties.items() if value)
    message = "\n".join(map(printable, filter(None, lines))).translate(_IN_MESSAGE)
    return f"::{_LEVELS[finding.confidence]} {head}::{message}\n"
