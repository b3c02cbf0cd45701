"""One source file: its bytes, its text, and the way from an offset to a place that users see."""

from __future__ import annotations

from functools import cached_property
from importlib.util import decode_source

from lint_usage.finding import Span


class Unreadable(Exception):
    """A file that the analysis needs cannot be read or parsed."""

    def __init__(self, span: Span, cause: str) -> None:
        super().__init__(span, cause)
        self.span, self.cause = span, cause


class SourceFile:
    def __init__(self, path: str, data: bytes | None = None) -> None:
        self.path = path
        self._data = data

    @property
    def data(self) -> bytes:
        """The bytes to screen for trigger words."""
        if self._data is None:
            try:
                with open(self.path, "rb", buffering=0) as stream:
                    self._data = stream.read()
            except OSError as error:
                raise self.unreadable(f"cannot read the file: {error.strerror}") from error
        return self._data

    @cached_property
    def text(self) -> str:
        """The Python code, with `\\n` line ends."""
        try:
            return decode_source(self.data)
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise self.unreadable(f"cannot decode the file: {error}") from error

    def row_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def span(self, row: int, column: int, end_row: int, end_column: int) -> Span:
        """The place that users see for a stretch of `text`."""
        return Span(self.path, 0, row, column, end_row, end_column)

    def unreadable(self, cause: str) -> Unreadable:
        return Unreadable(Span(self.path, 0, 1, 1, 1, 1), cause)
