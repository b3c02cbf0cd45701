"""How the audit writes numbers and places."""

from collections.abc import Sequence

from lint_usage.finding import Span
from lint_usage.report.text import file_label


def percent(part: float, whole: float) -> str:
    """Never rounds some to none, or most to all."""
    share = 100 * part / whole
    return "<1%" if 0 < share < 1 else ">99%" if 99 < share < 100 else f"{share:.0f}%"


def place(span: Span) -> str:
    return f"{file_label(span)}:{span.row}"


def first_few(items: Sequence[str], limit: int, total: int | None = None) -> list[str]:
    left_out = (total or len(items)) - limit
    return [*items[:limit], f"and {left_out:,} more"] if left_out > 0 else list(items)
