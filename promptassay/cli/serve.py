"""`promptassay serve`."""

import click

from promptassay.cli import options
from promptassay.config import Flags
from promptassay.tuning import tune_for_latency


@click.command("serve")
@click.option(
    "--stdio",
    is_flag=True,
    expose_value=False,
    help="Talk over standard input and output, as it always does.",
)
@click.option("--clientProcessId", hidden=True, expose_value=False)
@options.model_flags
def command(flags: Flags) -> None:
    """Run the language server. Editors start this."""
    from promptassay.handlers import register_all
    from promptassay.server.app import PromptServer

    server = PromptServer(flags)
    register_all(server)
    tune_for_latency()
    server.run()
