"""`--output-format text`."""

import textwrap
from collections.abc import Iterator

from lint_usage.audit.assessment import Audit
from lint_usage.audit.document import Block, Bullets, Entry, Heading, Paragraph, Table, marked_up
from lint_usage.audit.sections import document
from lint_usage.report.text import printable

_WIDTH = 110


def render(audit: Audit) -> str:
    return "\n\n".join(filter(None, ("\n".join(_lines(block)) for block in document(audit)))) + "\n"


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Heading(text, level):
            yield text
            if level < 3:
                yield ("=" if level == 1 else "-") * len(text)
        case Paragraph(text):
            yield _wrapped(text)
        case Bullets(items):
            yield from (_wrapped(line, "  " if index else "- ") for item in items for index, line in enumerate(item))
        case Table(head, rows):
            cells = [list(map(printable, row)) for row in (head, *rows)]
            first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
            for name, *figures in cells:
                yield "  ".join(["", name.ljust(first), *map(str.rjust, figures, widths, strict=True)])
        case Entry():
            yield f"  {printable(block.place)} ({block.confidence} confidence)"
            yield _wrapped(block.title, "    ")
            yield from (f"    {line.row} | {printable(line.text)}" for line in block.code if line.is_faulty)
            for label, text in block.details:
                yield _wrapped(text, f"    {label}: " if label else " " * len("    Trace: "))


def _code(code: str) -> str:
    """A path or a name stands out unaided, and stays clickable. Several words need their quotes."""
    return f"`{code}`" if " " in code else code


def _wrapped(text: str, lead: str = "") -> str:
    return textwrap.fill(
        marked_up(text, str, _code),
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
