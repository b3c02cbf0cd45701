"""`--output-format json`: one array, with ruff's key names where ruff has them."""

import json
from typing import Any

from lint_usage.check import Report
from lint_usage.finding import Finding, Span
from lint_usage.report.text import relative


def place(span: Span) -> dict[str, Any]:
    return {
        "filename": relative(span.path),
        "cell": span.cell or None,
        "location": {"row": span.row, "column": span.column},
        "end_location": {"row": span.end_row, "column": span.end_column},
    }


def record(finding: Finding) -> dict[str, Any]:
    fix = finding.fix and {
        "applicability": "safe" if finding.fix.safe else "unsafe",
        "message": finding.fix.message,
        "edits": [{"content": edit.content, **place(edit.span)} for edit in finding.fix.edits],
    }
    return {
        "code": finding.code,
        "name": finding.name,
        "confidence": str(finding.confidence),
        "message": finding.message,
        "note": finding.note,
        "help": finding.help,
        **place(finding.span),
        "related": [{"message": step.message, **place(step.span)} for step in finding.related],
        "fix": fix,
        "fingerprint": finding.fingerprint,
    }


def dumps(document: object) -> str:
    return json.dumps(document, indent=2) + "\n"


def render(report: Report) -> str:
    return dumps(list(map(record, report.findings)))
