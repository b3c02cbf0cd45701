"""The flags that every command which reads code shares."""

import os
import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from lint_usage.config import CONFIDENCES, Config
from lint_usage.settings import Settings

Command = Callable[..., None]


def _comma_list(flag: str, metavar: str, help: str) -> Callable[[Command], Command]:
    def split(_context: object, _option: object, values: tuple[str, ...]) -> list[str] | None:
        # A comma within braces belongs to a pattern: `{docs,tests}/*`.
        items = [item.strip() for value in values for item in re.findall(r"(?:\{[^{}]*\}|[^,])+", value)]
        if values and not any(items) and flag == "--select":
            raise click.BadParameter("name at least one rule")
        return list(filter(None, items)) if values else None

    return click.option(flag, metavar=metavar, multiple=True, callback=split, help=help)


_OVERRIDES = ("select", "extend_select", "ignore", "min_confidence", "exclude", "extend_exclude", "force_exclude")
_OPTIONS = (
    _comma_list("--select", "RULES", "Run only these codes, prefixes or names, or ALL."),
    _comma_list("--extend-select", "RULES", "Run these rules too."),
    _comma_list("--ignore", "RULES", "Do not report these rules."),
    click.option(
        "--min-confidence",
        type=click.Choice(list(CONFIDENCES)),
        help="Hide findings below this. The default is medium, and low for the audit.",
    ),
    _comma_list("--exclude", "PATTERNS", "Leave out these files and folders, in place of the default ones."),
    _comma_list("--extend-exclude", "PATTERNS", "Leave out these files and folders too."),
    click.option("--force-exclude/--no-force-exclude", default=None, help="Leave out excluded files even when named."),
    click.option("--config", type=click.Path(exists=True, dir_okay=False), help="Use this configuration file only."),
    click.option("--isolated", is_flag=True, help="Read no configuration file."),
    click.option("--jobs", type=click.IntRange(min=1), hidden=True),
    click.option("--no-shortcuts", is_flag=True, hidden=True),
)


def config_options(command: Command) -> Command:
    """Add the flags for rules, files and configuration. The command gets them as one argument, `config`."""

    @wraps(command)
    def with_config(config: str | None, isolated: bool, jobs: int | None, no_shortcuts: bool, **flags: Any) -> None:
        if config and isolated:
            raise click.UsageError("--config and --isolated cannot be used together.")
        given = {name.replace("_", "-"): value for name in _OVERRIDES if (value := flags.pop(name)) is not None}
        loaded = Config(given, config, isolated, Settings(jobs=jobs, shortcuts=not no_shortcuts))
        # A mistake is reported even when there is no file to check.
        loaded(os.getcwd())
        command(config=loaded, **flags)

    decorated: Command = with_config
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
