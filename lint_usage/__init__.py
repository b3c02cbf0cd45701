"""Finds Python code that miscounts LLM tokens or breaks prompt caching."""

from lint_usage.check import Report, check
from lint_usage.config import Config
from lint_usage.finding import Confidence, Edit, Finding, Fix, Miscount, Span, Step
from lint_usage.fix import fix
from lint_usage.settings import Settings, UsageError

__all__ = [
    "Confidence",
    "Config",
    "Edit",
    "Finding",
    "Fix",
    "Miscount",
    "Report",
    "Settings",
    "Span",
    "Step",
    "UsageError",
    "check",
    "fix",
]
