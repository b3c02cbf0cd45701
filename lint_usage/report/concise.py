"""`--output-format concise`: one line for each finding."""

from lint_usage.check import Report
from lint_usage.report.text import address, printable, styled


def render(report: Report) -> str:
    return "".join(
        f"{styled(address(finding.span), 'strong')}: {styled(finding.code, 'fault')} {printable(finding.message)}\n"
        for finding in report.findings
    )
