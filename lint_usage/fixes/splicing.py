"""Puts edits into a file's original bytes, so that everything outside them stays as it was."""

import ast
import io
import tokenize
import warnings
from collections.abc import Sequence

from lint_usage.finding import Edit
from lint_usage.fixes import cells
from lint_usage.fixes.offsets import replacements, spliced
from lint_usage.fixes.refusal import LeftAlone
from lint_usage.source.file import SourceFile, Unreadable


def apply(path: str, data: bytes, edits: Sequence[Edit]) -> bytes:
    encoding = _encoding(path, data)
    text = data.decode(encoding)
    if text.encode(encoding) != data:
        raise LeftAlone(f"writing it as {encoding} would change other bytes")
    changes = cells.changes(text, edits) if edits[0].span.cell else replacements(text, edits)
    result = spliced(text, changes).encode(encoding)
    if not _parses(SourceFile(path, result)):
        raise LeftAlone("it would not parse afterwards")
    return result


def lines(path: str, data: bytes) -> list[str]:
    """The lines as `patch` sees them."""
    return io.StringIO(data.decode(_encoding(path, data).removesuffix("-sig")), newline="\n").readlines()


def _encoding(path: str, data: bytes) -> str:
    if path.endswith(".ipynb"):
        data = data[:3]  # JSON has no coding line, only perhaps a BOM.
    return tokenize.detect_encoding(io.BytesIO(data).readline)[0]


def _parses(file: SourceFile) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(file.text)
    except SyntaxError:
        return _parses_as_newer_python(file)
    except Unreadable, RecursionError, MemoryError, ValueError:
        return False
    return True


def _parses_as_newer_python(file: SourceFile) -> bool:
    from lint_usage.source.parsing import statement_rows

    try:
        statement_rows(file)
    except Unreadable:
        return False
    return True
