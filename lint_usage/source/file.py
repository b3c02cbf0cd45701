"""One source file: its bytes, its text, and the way from an offset to a place that users see."""

import os
import stat
from bisect import bisect_right
from functools import cached_property
from importlib.util import decode_source
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from lint_usage.finding import Span
from lint_usage.source.limits import MAX_FILE_BYTES, MEGABYTE
from lint_usage.source.searching import holds, narrow

if TYPE_CHECKING:
    from lint_usage.source.notebook import Cell


class Unreadable(Exception):
    """A file that the analysis needs cannot be read or parsed."""

    def __init__(self, span: Span, cause: str) -> None:
        super().__init__(span, cause)
        self.span, self.cause = span, cause


class SourceFile:
    def __init__(self, path: str, data: bytes | None = None) -> None:
        """`data` stands in for what is on disk."""
        self.path = path
        self.is_notebook = path.lower().endswith(".ipynb")
        self._unsaved = data
        #: The notebook cells that were left out because they do not parse.
        self.skipped: list[Unreadable] = []

    @cached_property
    def folder(self) -> str:
        return os.path.dirname(self.path)

    @cached_property
    def original(self) -> bytes:
        """The file's own bytes."""
        if self._unsaved is not None:
            return self._unsaved
        try:
            status = os.stat(self.path)
            if not stat.S_ISREG(status.st_mode):
                raise self.unreadable("cannot read the file: it is not a regular file")
            if status.st_size > MAX_FILE_BYTES:
                raise self.unreadable(f"the file is larger than {MAX_FILE_BYTES // MEGABYTE} MB")
            with open(self.path, "rb", buffering=0) as stream:
                return stream.read()
        except OSError as error:
            raise self.unreadable(f"cannot read the file: {error.strerror}") from error

    @cached_property
    def data(self) -> bytes:
        """The code as bytes, for searches across the project. A notebook's prose and outputs are not in it."""
        return self.text.encode() if self.is_notebook else self.original

    @cached_property
    def text(self) -> str:
        """The Python code, with `\\n` line ends. A notebook's code cells follow each other."""
        if self.is_notebook:
            return "".join(cell.code for cell in self.cells)
        try:
            return decode_source(self.original)
        except (SyntaxError, ValueError, LookupError) as error:
            raise self.unreadable(f"cannot decode the file: {error}") from error

    @cached_property
    def searchable(self) -> bytes:
        """`text` with one byte for each character. Of a file that has none, enough to tell whether it is needed."""
        original = self.original
        if original.isascii() and not self.is_notebook and not holds(original, b"\r"):
            return original
        try:
            return narrow(self.text)
        except Unreadable:
            # Without its zero bytes UTF-16 shows its words too. In JSON the code's quotes are escaped.
            return original.replace(b"\0", b"").replace(b'\\"', b'"')

    @cached_property
    def cells(self) -> list[Cell]:
        """A notebook's Python cells."""
        if not self.is_notebook:
            return []
        from lint_usage.source.notebook import code_cells

        try:
            return code_cells(self.original)
        except ValueError as error:
            raise self.unreadable(f"cannot read the notebook: {error}") from error

    @cached_property
    def sections(self) -> list[tuple[int, int]]:
        """The stretches of `text` that must each parse alone: the cells, or else all of it."""
        edges = [0, *accumulate(len(cell.code) for cell in self.cells)] if self.is_notebook else [0, len(self.text)]
        return list(pairwise(edges))

    def skip(self, start: int, end: int, error: Unreadable) -> None:
        """Blank a section, and keep every offset and row as it was."""
        blank = "\n".join(" " * len(line) for line in self.text[start:end].split("\n"))
        self.text = self.text[:start] + blank + self.text[end:]
        self.searchable = narrow(self.text)
        self.skipped.append(error)

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self._lines)]

    @cached_property
    def _rows_above(self) -> list[int]:
        """For each of `cells`, how many rows of `text` come before it."""
        return [0, *accumulate(len(cell.lines) for cell in self.cells[:-1])]

    def _index(self, cell: int) -> int:
        return bisect_right(self.cells, cell, key=lambda one: one.number) - 1

    def row_at(self, offset: int) -> int:
        """The row of `text` that holds an offset."""
        return bisect_right(self._line_starts, offset)

    def text_row(self, cell: int, row: int) -> int:
        """The row of `text` for a place that users see."""
        return row + self._rows_above[self._index(cell)] if cell else row

    def line(self, cell: int, row: int) -> str:
        """A line as users see it, magics included, without its end. Empty if there is no such line."""
        lines = self.cells[self._index(cell)].lines if cell else [] if self.is_notebook else self._lines
        return lines[row - 1] if 0 < row <= len(lines) else ""

    def span(self, row: int, column: int, end_row: int, end_column: int) -> Span:
        """The place that users see for a stretch of `text`."""
        if not self.cells:
            return Span(self.path, 0, row, column, end_row, end_column)
        index = bisect_right(self._rows_above, row - 1) - 1
        cell, above = self.cells[index], self._rows_above[index]

        def in_cell(row: int, column: int) -> tuple[int, int]:
            row = min(row - above, len(cell.lines))
            seen, code = cell.lines[row - 1], self._lines[row + above - 1]
            # An indent or `%time` was taken off the front of the line.
            return row, column + (len(seen) - len(code) if seen.endswith(code.lstrip()) else 0)

        return Span(self.path, cell.number, *in_cell(row, column), *in_cell(end_row, end_column))

    def span_between(self, start: int, end: int) -> Span:
        """The place that users see for two offsets in `text`."""
        row, end_row = self.row_at(start), self.row_at(end)
        starts = self._line_starts
        return self.span(row, start - starts[row - 1] + 1, end_row, end - starts[end_row - 1] + 1)

    def unreadable(self, cause: str) -> Unreadable:
        return Unreadable(Span(self.path, 0, 1, 1, 1, 1), cause)
