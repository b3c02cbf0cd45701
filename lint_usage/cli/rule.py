"""`lint-usage rule`."""

import click

from lint_usage import selection
from lint_usage.cli import terminal
from lint_usage.report import manual
from lint_usage.rules import RULES


@click.command()
@click.argument("name", metavar="[CODE or NAME]", required=False)
@click.option("--all", "show_all", is_flag=True, help="Print every page, as one Markdown document.")
def rule(name: str | None, show_all: bool) -> None:
    """List the rules, or explain one."""
    if name is None:
        terminal.write(manual.reference() if show_all else manual.listing())
        return
    if show_all:
        raise click.UsageError("Give a rule or --all, not both.")
    code = selection.CODES_BY_NAME.get(name, name.upper())
    if code not in RULES:
        raise selection.unknown("rule", name, [*RULES, *selection.CODES_BY_NAME])
    terminal.write(manual.page(RULES[code]))
