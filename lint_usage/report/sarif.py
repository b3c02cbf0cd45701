"""`--output-format sarif`: SARIF 2.1.0, as GitHub code scanning reads it."""

import os
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from lint_usage.check import Report
from lint_usage.finding import Confidence, Finding, Fix, Span, Step
from lint_usage.report import manual
from lint_usage.report.as_json import dumps
from lint_usage.report.hosting import in_file, numbered, repository_path, with_cell
from lint_usage.rules import RULES, Rule

Json = dict[str, Any]

_LEVELS = {Confidence.HIGH: "error", Confidence.MEDIUM: "warning", Confidence.LOW: "note"}
_MAX_DESCRIPTION = 1024
#: In a message, brackets make a link and braces a placeholder.
_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def render(report: Report) -> str:
    codes = sorted({finding.code for finding in report.findings})
    rules = [_rule(RULES[code], max(f.confidence for f in report.findings if f.code == code)) for code in codes]
    run = {
        "tool": {"driver": {"name": "lint-usage", "semanticVersion": version("lint-usage"), "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(one, codes.index(one.code), fingerprint) for one, fingerprint in numbered(report.findings)],
    }
    return dumps({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _rule(rule: Rule, confidence: Confidence) -> Json:
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": " ".join(manual.section(rule, "Why it matters").split())[:_MAX_DESCRIPTION]},
        "help": {"text": rule.page, "markdown": manual.page(rule)},
        "properties": {"precision": str(confidence), "tags": ["correctness", rule.path.partition(".")[0]]},
    }


def _result(finding: Finding, rule_index: int, fingerprint: str) -> Json:
    sentences = (with_cell(finding.span, finding.message), finding.note, f"help: {finding.help}")
    text = "\n".join(sentence.rstrip(".?") + ".?"[sentence.endswith("?")] for sentence in sentences if sentence)
    # GitHub shows a related location only if the message links to it.
    links = [f"[{step.message.translate(_ESCAPES)}]({number})" for number, step in enumerate(finding.related, 1)]
    result: Json = {
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.confidence],
        "message": {"text": "\n".join((text.translate(_ESCAPES), *links))},
        "locations": [{"physicalLocation": _physical(finding.span)}],
        "partialFingerprints": {"lintUsage/v1": fingerprint},
        "properties": {"confidence": str(finding.confidence)},
    }
    if finding.related:
        result["relatedLocations"] = [{"id": n, **_location(step)} for n, step in enumerate(finding.related, 1)]
        flow = [{"location": _location(step)} for step in (*finding.related, Step(finding.span, finding.message))]
        result["codeFlows"] = [{"threadFlows": [{"locations": flow}]}]
    if finding.fix and not any(edit.span.cell for edit in finding.fix.edits):
        result["fixes"] = [_fix(finding.fix)]
    return result


def _fix(fix: Fix) -> Json:
    replacements: dict[str, list[Json]] = {}
    for edit in fix.edits:
        replacement = {"deletedRegion": _region(edit.span), "insertedContent": {"text": edit.content}}
        replacements.setdefault(edit.span.path, []).append(replacement)
    return {
        "description": {"text": fix.message.translate(_ESCAPES)},
        "artifactChanges": [
            {"artifactLocation": _artifact(path), "replacements": edits} for path, edits in replacements.items()
        ],
        "properties": {"applicability": "safe" if fix.safe else "unsafe"},
    }


def _location(step: Step) -> Json:
    text = with_cell(step.span, step.message).translate(_ESCAPES)
    return {"physicalLocation": _physical(step.span), "message": {"text": text}}


def _physical(span: Span) -> Json:
    return {"artifactLocation": _artifact(span.path), "region": _region(in_file(span))}


def _artifact(path: str) -> Json:
    return {"uri": quote(os.fsencode(repository_path(path)))}


def _region(span: Span) -> Json:
    return {"startLine": span.row, "startColumn": span.column, "endLine": span.end_row, "endColumn": span.end_column}
