"""`lint-usage audit`."""

import os
from dataclasses import replace
from importlib import import_module

import click

from lint_usage.audit import pricing, traffic
from lint_usage.audit.assessment import assess
from lint_usage.check import check
from lint_usage.cli import terminal
from lint_usage.cli.options import config_options
from lint_usage.config import Config
from lint_usage.report.text import counted
from lint_usage.rules import RULES

_LINES_WARNED_OF = 10
_FORMAT_OF_SUFFIX = {".md": "markdown", ".html": "html", ".json": "json"}


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, readable=False))
@click.option(
    "--usage-log",
    "logs",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="Measure the findings on this JSON Lines file of usage. Repeatable.",
)
@click.option(
    "--rates",
    metavar="RATES",
    help="Dollars per million tokens: input=5,output=25,cache-read=0.5,cache-write=6.25,cache-write-1h=10.",
)
@click.option(
    "--output-format",
    type=click.Choice(["text", *_FORMAT_OF_SUFFIX.values()]),
    help="By default, what the output file's suffix says, or text.",
)
@click.option("-o", "--output-file", type=click.Path(dir_okay=False), help="Write the report to this file.")
@config_options
def audit(
    paths: tuple[str, ...],
    logs: tuple[str, ...],
    rates: str | None,
    output_format: str | None,
    output_file: str | None,
    config: Config,
) -> None:
    """Explain why the invoice and the dashboard differ, and by how much.

    Lists findings of every confidence, also those in the baseline, and exits with 0 whatever it finds.
    """
    paths = paths or (".",)
    output_format = output_format or _FORMAT_OF_SUFFIX.get(os.path.splitext(output_file or "")[1].lower(), "text")
    distinct_logs = {os.path.realpath(path): path for path in logs}
    if rates is not None and not logs:
        raise click.UsageError("--rates prices a log: add --usage-log FILE.")
    if output_file and os.path.realpath(output_file) in distinct_logs:
        raise click.UsageError(f"the report would overwrite the log {output_file}.")
    config = replace(
        config,
        overrides={"min-confidence": "low", **config.overrides},
        defaults=replace(config.defaults, inventory=True, codes=frozenset(RULES)),
    )
    first = os.path.abspath(paths[0])
    by_model = config(first if os.path.isdir(first) else os.path.dirname(first)).rates
    prices = pricing.Rates({} if rates is None else pricing.parse(rates), by_model)
    logged = traffic.load(list(distinct_logs.values())) if logs else None
    with terminal.progress_bar() as progress:
        report = check(paths, config, progress=progress)
    writer = import_module(f"lint_usage.audit.formats.as_{output_format}")
    terminal.write(writer.render(assess(report, logged, prices)), output_file)
    if logged and (output_file or output_format != "text"):
        _warn_of_unusable_lines(logged)


def _warn_of_unusable_lines(logged: traffic.Traffic) -> None:
    for line in logged.lines.named[:_LINES_WARNED_OF]:
        terminal.note(f"warning: {line.path}:{line.row}: {line.cause}")
    if logged.lines.unusable > _LINES_WARNED_OF:
        terminal.note(f"warning: {counted(logged.lines.unusable, 'log line')} in all could not be used")
