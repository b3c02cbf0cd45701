"""`lint-usage baseline`."""

import click

from lint_usage.check import absolute, check
from lint_usage.cli import terminal
from lint_usage.cli.options import config_options
from lint_usage.config import Config
from lint_usage.filters.baseline import Baselines
from lint_usage.report.text import counted, printable, relative


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, readable=False))
@config_options
def baseline(paths: tuple[str, ...], config: Config) -> None:
    """Record today's findings, so that `check` reports only new ones.

    Entries for files and rules that are not checked are kept.
    """
    named = absolute(paths or ".")
    with terminal.progress_bar() as progress:
        report = check(named, config, progress=progress)
    for path, size in Baselines(named, report.files, config).update(report.findings).items():
        terminal.write(f"Wrote {counted(size, 'finding')} to {printable(relative(path))}. Commit that file.\n")
    for finding in report.findings:
        if finding.code == "LU001":
            terminal.note(f"warning: {relative(finding.span.path)} stays unchecked: {finding.message}")
