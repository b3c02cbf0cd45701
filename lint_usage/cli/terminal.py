"""Writing to the user: colour, output files, warnings and the progress bar."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

import click

from lint_usage.check import Progress
from lint_usage.report.text import printable
from lint_usage.settings import UsageError

#: Seconds before the bar appears, and between redrawings.
PATIENCE = 1.0
_REDRAW = 0.1
_BAR_WIDTH = 30

color_option = click.option(
    "--color", type=click.Choice(["auto", "always", "never"]), default="auto", help="When to use colour."
)


def _is_colored(choice: str) -> bool | None:
    """None leaves it to whether the stream is a terminal."""
    if choice != "auto":
        return choice == "always"
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR"):
        return True
    return False if os.environ.get("TERM") == "dumb" else None


def write(text: str, output_file: str | None = None, color: str = "auto", aside: bool = False) -> None:
    """Write to standard output, to standard error if `aside`, or without colour to a file."""
    if output_file and output_file != "-":
        write_verbatim(click.unstyle(text).encode(errors="backslashreplace"), output_file)
        return
    encoding = sys.stdout.encoding or "utf-8"
    with _tolerating_closed_pipe(sys.stderr if aside else sys.stdout):
        click.echo(text.encode(encoding, "backslashreplace").decode(encoding), None, False, aside, _is_colored(color))


def write_verbatim(data: bytes, output_file: str | None = None) -> None:
    if not output_file or output_file == "-":
        with _tolerating_closed_pipe(sys.stdout):
            click.echo(data, nl=False)
        return
    try:
        os.makedirs(os.path.dirname(output_file) or ".", exist_ok=True)
        with open(output_file, "wb") as stream:
            stream.write(data)
    except OSError as error:
        raise UsageError(f"cannot write {output_file}: {error.strerror}") from None


@contextmanager
def _tolerating_closed_pipe(stream: TextIO) -> Iterator[None]:
    """A reader such as `head` may leave early. The exit code still tells what was found."""
    try:
        yield
    except BrokenPipeError:
        # Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def note(line: str) -> None:
    with _tolerating_closed_pipe(sys.stderr):
        click.echo(printable(line), err=True)


@contextmanager
def progress_bar(quiet: bool = False) -> Iterator[Progress]:
    """A bar on a terminal's standard error, once a run has proved to be long. It leaves nothing behind."""
    is_wanted = not quiet and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    due, drawn = time.monotonic() + PATIENCE, ""

    def draw(done: int, total: int) -> None:
        nonlocal due, drawn
        if is_wanted and time.monotonic() >= due:
            due = time.monotonic() + _REDRAW
            drawn = f"Checking [{'#' * (_BAR_WIDTH * done // total):<{_BAR_WIDTH}}] {done:,}/{total:,} files"
            click.echo(f"\r{drawn}", nl=False, err=True)

    try:
        yield draw
    finally:
        is_wanted = False
        if drawn:
            click.echo(f"\r{' ' * len(drawn)}\r", nl=False, err=True)
