"""`lint-usage check`."""

from __future__ import annotations

import sys
from importlib import import_module

import click

from lint_usage.check import check as run_check
from lint_usage.cli import terminal
from lint_usage.cli.options import config_options
from lint_usage.config import Config
from lint_usage.report import summary

_FORMATS = {"full": "full", "concise": "concise", "json": "as_json"}


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, readable=False))
@config_options
@click.option("--output-format", type=click.Choice(list(_FORMATS)), default="full")
def check(paths: tuple[str, ...], config: Config, output_format: str) -> None:
    """Check files and folders (the default command)."""
    report = run_check(paths or (".",), config)
    terminal.write(import_module(f"lint_usage.report.{_FORMATS[output_format]}").render(report))
    if output_format != "json":
        terminal.write(summary.closing_line(report) + "\n")
    sys.exit(1 if report.findings else 0)
