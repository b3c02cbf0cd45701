"""Finds Python code that miscounts LLM tokens or breaks prompt caching."""

from lint_usage.check import Report, check
from lint_usage.finding import Confidence, Edit, Finding, Fix, Miscount, Span, Step
from lint_usage.settings import Settings

__all__ = ["Confidence", "Edit", "Finding", "Fix", "Miscount", "Report", "Settings", "Span", "Step", "check"]
