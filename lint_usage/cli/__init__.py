"""The `lint-usage` command."""

import os
import sys
from importlib import import_module
from typing import Any

import click

from lint_usage import selection
from lint_usage.cli import terminal
from lint_usage.settings import UsageError

#: Each is the command of that name in the module of that name, imported only when it is run.
_COMMANDS = ("check", "audit", "baseline", "rule")
_OWN_FLAGS = ("-h", "--help", "-V", "--version")
_INTERRUPTED = 130


class _Main(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else ""
        if first in (*_COMMANDS, *_OWN_FLAGS):
            return super().parse_args(ctx, args)
        if first == "help" and not os.path.lexists(first):
            return super().parse_args(ctx, [*args[1:], "--help"])
        if first.isalpha() and not os.path.lexists(first) and (guess := selection.nearest(first, _COMMANDS)):
            raise click.UsageError(
                f"'{first}' is no command, and the path does not exist. Did you mean '{guess}'?", ctx
            )
        return super().parse_args(ctx, ["check", *args])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.ClickException, click.exceptions.Exit, BrokenPipeError:
            raise
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)
        except UsageError as error:
            terminal.note(f"error: {error}")
        except Exception:
            import traceback

            traceback.print_exc()
            terminal.note("error: lint-usage failed, and the check is incomplete. Please report the traceback above.")
        sys.exit(2)


@click.group(
    "lint-usage", cls=_Main, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(None, "-V", "--version", package_name="lint-usage", message="lint-usage %(version)s")
def main() -> None:
    """Find Python code that miscounts LLM tokens or breaks prompt caching.

    Without a command, `check` is run: see `lint-usage check --help`.
    """
