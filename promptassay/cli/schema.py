"""`promptassay schema`."""

import json

import click

from promptassay.assist.schemas import SCHEMAS


@click.command("schema")
@click.argument("kind", type=click.Choice(list(SCHEMAS)))
def command(kind: str) -> None:
    """Print the JSON Schema of a tests file or of the settings.

    `tests` is for NAME.tests.yaml, `settings` for promptassay.toml, `config` for your config.toml.
    """
    click.echo(json.dumps(SCHEMAS[kind](), indent=2))
