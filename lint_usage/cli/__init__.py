"""The `lint-usage` command."""

from __future__ import annotations

import os
import sys

import click

from lint_usage import Confidence, Settings, check
from lint_usage.report import as_json


@click.group()
def main() -> None:
    """Find code that miscounts LLM tokens or breaks prompt caching."""


@main.command("check")
@click.argument("paths", nargs=-1, type=click.Path(exists=True))
@click.option("--output-format", type=click.Choice(["concise", "json"]), default="concise")
@click.option("--min-confidence", type=click.Choice(["low", "medium", "high"]), default="medium")
def check_command(paths: tuple[str, ...], output_format: str, min_confidence: str) -> None:
    report = check(paths or (".",), Settings(min_confidence=Confidence[min_confidence.upper()]))
    if output_format == "json":
        click.echo(as_json.render(report.findings), nl=False)
    for finding in report.findings if output_format == "concise" else ():
        span = finding.span
        click.echo(f"{os.path.relpath(span.path)}:{span.row}:{span.column}: {finding.code} {finding.message}")
    sys.exit(bool(report.findings))
