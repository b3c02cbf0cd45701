"""What the report says, one module for each section."""

from lint_usage.audit.assessment import Audit
from lint_usage.audit.document import Block, Heading
from lint_usage.audit.sections import coverage, findings, usage, verdict

TITLE = "Token usage audit"


def document(audit: Audit) -> list[Block]:
    return [
        Heading(TITLE, 1),
        *verdict.section(audit),
        *usage.chart(audit),
        *findings.section(audit),
        *usage.section(audit),
        *coverage.section(audit.inventory),
    ]
