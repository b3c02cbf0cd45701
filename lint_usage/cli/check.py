"""`lint-usage check`."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from lint_usage.check import Report
from lint_usage.check import check as run_check
from lint_usage.cli import terminal
from lint_usage.cli.options import config_options
from lint_usage.config import Config
from lint_usage.fix import fix as run_fix
from lint_usage.report import summary
from lint_usage.report.text import relative

if TYPE_CHECKING:
    from lint_usage.fixes import FixOutcome

#: Each format, with its module in `lint_usage.report`.
_FORMATS = {name: name for name in ("full", "concise", "json", "github", "gitlab", "sarif")} | {"json": "as_json"}
_FOR_PEOPLE = ("full", "concise")
#: A script may have no suffix.
_PYTHON_SUFFIXES = ("", ".py", ".pyi", ".pyw", ".ipynb")


class _Output(NamedTuple):
    format: str
    file: str | None
    statistics: bool
    quiet: bool
    color: str
    #: Standard output carries source code, so everything else goes to standard error.
    aside: bool

    def show(self, report: Report, fixed: int | None = None) -> None:
        terminal.write(self._render(report), self.file, self.color, self.aside)
        if self.quiet:
            return
        if not report.files:
            terminal.note("warning: no Python files or notebooks to check under the given paths")
        elif self.format in _FOR_PEOPLE and not self.file:
            terminal.write(summary.closing_line(report, fixed) + "\n", aside=self.aside)
        else:
            terminal.note(summary.closing_line(report, fixed))

    def show_diff(self, outcome: FixOutcome) -> None:
        terminal.write_verbatim(outcome.diff.encode(errors="surrogateescape"), self.file)
        if not self.quiet:
            terminal.note(summary.diff_line(outcome.report, outcome.fixed))

    def _render(self, report: Report) -> str:
        if not self.statistics:
            return str(import_module(f"lint_usage.report.{_FORMATS[self.format]}").render(report))
        if self.format in _FOR_PEOPLE:
            return summary.statistics_table(report)
        from lint_usage.report.as_json import dumps

        return dumps([{"code": code, "name": name, "count": n} for code, name, n in summary.statistics(report)])


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, readable=False, allow_dash=True))
@config_options
@click.option("--stdin-filename", metavar="PATH", help="Read standard input, as if it were this file.")
@click.option("--since", metavar="REF", help="Report only findings that touch a line changed since this git ref.")
@click.option("--no-baseline", is_flag=True, help="Also report what the baseline holds back.")
@click.option("--fix", is_flag=True, help="Apply the safe fixes.")
@click.option("--unsafe-fixes", is_flag=True, help="With --fix or --diff, include fixes that may change behaviour.")
@click.option(
    "--diff", is_flag=True, help="Print the fixes as a diff, and write nothing. Exits with 1 if there is one."
)
@click.option("--output-format", type=click.Choice(list(_FORMATS)), default="full", show_default=True)
@click.option("-o", "--output-file", type=click.Path(dir_okay=False), help="Write the findings to this file.")
@click.option("--statistics", is_flag=True, help="Show only how often each rule was broken.")
@click.option("-e", "--exit-zero", is_flag=True, help="Exit with 0 even if there are findings.")
@click.option("-q", "--quiet", is_flag=True, help="Print the findings and nothing else.")
@terminal.color_option
def check(
    paths: tuple[str, ...],
    config: Config,
    stdin_filename: str | None,
    since: str | None,
    no_baseline: bool,
    fix: bool,
    unsafe_fixes: bool,
    diff: bool,
    output_format: str,
    output_file: str | None,
    statistics: bool,
    exit_zero: bool,
    quiet: bool,
    color: str,
) -> None:
    """Check files and folders (the default command).

    Reports every finding whose trace passes through one of the PATHS. `-` reads standard input. Exits with 0 when
    clean, 1 on findings and 2 on an error.
    """
    if statistics and output_format not in (*_FOR_PEOPLE, "json"):
        raise click.UsageError(f"--statistics has no {output_format} format.")
    if diff and (statistics or output_format not in _FOR_PEOPLE):
        raise click.UsageError("--diff prints a diff, and takes neither --statistics nor another format.")
    if unsafe_fixes and not (fix or diff):
        terminal.note("warning: --unsafe-fixes does nothing without --fix or --diff")
    for path in paths:
        if os.path.splitext(path)[1] not in _PYTHON_SUFFIXES and os.path.isfile(path):
            terminal.note(f"warning: {path} is read as Python, the only language that lint-usage checks")
    piped = _read_stdin(paths, stdin_filename)
    output = _Output(output_format, output_file, statistics, quiet, color, aside=bool(piped and fix))
    named = list(piped or paths or (".",))
    scope: dict[str, Any] = {"baseline": not no_baseline, "since": since, "unsaved": piped}
    if not (fix or diff):
        with terminal.progress_bar(quiet) as progress:
            report = run_check(named, config, progress=progress, **scope)
        output.show(report)
        sys.exit(1 if report.findings and not exit_zero else 0)
    with terminal.progress_bar(quiet) as progress:
        outcome = run_fix(named, config, unsafe=unsafe_fixes, write=not diff, progress=progress, **scope)
    for path, reason in outcome.left_alone.items():
        terminal.note(f"warning: {relative(path)} was not fixed, because {reason}")
    if diff:
        output.show_diff(outcome)
    else:
        for path, data in piped.items():
            terminal.write_verbatim(outcome.contents.get(path, data))
        output.show(outcome.report, outcome.fixed)
    sys.exit(1 if (outcome.diff if diff else outcome.report.findings) and not exit_zero else 0)


def _read_stdin(paths: tuple[str, ...], name: str | None) -> dict[str, bytes]:
    if "-" not in paths and not name:
        return {}
    if set(paths) - {"-"}:
        raise click.UsageError("Standard input cannot be checked together with other paths.")
    if name and os.path.isdir(name):
        raise click.UsageError(f"--stdin-filename names a folder: {name}")
    return {os.path.abspath(name or "-"): sys.stdin.buffer.read()}
