"""What the formats for people share: addresses, plurals, colour, and users' text made harmless to a terminal."""

import os
from typing import Any

import click

from lint_usage.finding import Span


def printable(text: str) -> str:
    """Control characters, and the bytes of a name that is not UTF-8, as escapes."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def relative(path: str) -> str:
    return os.path.relpath(path).replace(os.sep, "/")


def file_label(span: Span) -> str:
    return printable(relative(span.path)) + (f":cell {span.cell}" if span.cell else "")


def address(span: Span) -> str:
    return f"{file_label(span)}:{span.row}:{span.column}"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def styled(text: str, role: str) -> str:
    """The escapes are taken out again on the way to anything but a colour terminal."""
    styles: dict[str, dict[str, Any]] = {
        "fault": {"fg": "red", "bold": True},
        "frame": {"fg": "blue", "bold": True},
        "advice": {"fg": "cyan", "bold": True},
        "strong": {"bold": True},
    }
    return click.style(text, **styles[role])
