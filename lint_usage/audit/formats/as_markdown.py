"""`--output-format markdown`, for an issue or a pull request."""

import re
from collections.abc import Iterator

from lint_usage.audit.assessment import Audit
from lint_usage.audit.document import Block, Bullets, Entry, Heading, Paragraph, Table, marked_up
from lint_usage.audit.sections import document
from lint_usage.report.text import printable

# An underscore inside a word starts no emphasis. A colon before slashes, or the dot of "www.", would start a link.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def render(audit: Audit) -> str:
    return "\n\n".join(filter(None, ("\n".join(_lines(block)) for block in document(audit)))) + "\n"


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Heading(text, level):
            yield f"{'#' * level} {text}"
        case Paragraph(text, is_headline):
            yield f"**{_inline(text)}**" if is_headline else _inline(text)
        case Bullets(items):
            yield from ("- " + "\\\n  ".join(map(_inline, item)) for item in items)
        case Table(head, rows):
            cells = (map(_escaped, map(printable, row)) for row in rows)
            yield from (f"| {' | '.join(row)} |" for row in (head, ["---", *["--:"] * (len(head) - 1)], *cells))
        case Entry():
            yield f"#### {_inline(block.title)}\n\n{_inline(f'`{block.place}`')}, {block.confidence} confidence\n"
            code = "\n".join(printable(line.text) for line in block.code)
            fence = "``" + max(re.findall("`+", code), key=len, default="`")
            yield f"{fence}python\n{code}\n{fence}\n"
            for label, text in block.details:
                yield f"- **{label}:** {_inline(text)}" if label else f"  - {_inline(text)}"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _inline(text: str) -> str:
    # Two code spans that touch would read as a double backtick.
    return marked_up(text, _escaped, "`{}`".format).replace("``", "` `")
