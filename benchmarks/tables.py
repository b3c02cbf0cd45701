"""Markdown tables that also line up in a terminal."""

from collections.abc import Sequence

import click


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    click.echo(f"\n## {title}\n")
    for row in (header, ["-" * width for width in widths], *rows):
        click.echo(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |")
