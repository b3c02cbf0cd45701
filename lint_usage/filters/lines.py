"""A file's comments and logical lines, found without parsing it."""

import re
from collections.abc import Iterator

from lint_usage.source import lexing
from lint_usage.source.file import SourceFile

_TOKEN = re.compile(lexing.STRING_OR_COMMENT)
_CODE_START = re.compile(r"^[ \t\f]*(?=[^\s#])", re.MULTILINE)


def comments(text: str) -> Iterator[re.Match[str]]:
    position = 0
    while token := _TOKEN.search(text, position):
        position = lexing.token_end(token)
        if token[0].startswith("#"):
            yield token


def logical_lines(file: SourceFile) -> list[range]:
    """The rows of `file.text` that each simple statement, header and decorator takes up, in order."""
    text, found = file.text, []
    for position, end in file.sections:
        while code := _CODE_START.search(text, position, end):
            position = lexing.after("\n", text, code.end(), end)
            found.append(range(file.row_at(code.end()), file.row_at(position - 1) + 1))
    return found
