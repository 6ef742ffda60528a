"""The command line, a file for each command."""

import importlib
import io
import os
import sys
import traceback
from typing import Any

import click

from promptassay import __version__
from promptassay.errors import AssayError
from promptassay.tuning import tune_process

_COMMANDS = (
    "check eval compare rewrite optimize blame draft render history models schema serve".split()
)


class _Commands(click.Group):
    """Imports only the command that is run."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        tune_process()
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (AssayError, KeyboardInterrupt) as error:
            from promptassay.reports.ink import labelled

            click.echo(labelled("error", str(error) or "Interrupted.", "red"), err=True)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception:  # a bug; Python's own status, 1, would say that a case failed
            traceback.print_exc()
        raise click.exceptions.Exit(2)


@click.group("promptassay", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
@click.pass_context
def main(ctx: click.Context) -> None:
    """Test prompts like code: run them, see what fails and why, and take fixes that were tried.

    Exit status: 0 passed, 1 an error was found or a case failed, 2 could not run, finish or score.
    """
    if os.environ.get("NO_COLOR"):
        ctx.color = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
