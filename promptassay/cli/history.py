"""`promptassay history`."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

import click

from promptassay.cli import options
from promptassay.config import store_folder
from promptassay.errors import AssayError
from promptassay.protocol.assessment import Source
from promptassay.reports.as_json import dumps
from promptassay.reports.file_report import shown_path
from promptassay.reports.ink import diff_lines, labelled, paint
from promptassay.store.history import History
from promptassay.text.files import read_text, replace_text
from promptassay.workflows.versions import list_versions, restore


@click.command("history")
@click.argument("file", type=options.ANY_FILE)
@click.option("--show", metavar="VERSION", help="Print a version's text, such as v3.")
@click.option(
    "--restore", "wanted", metavar="VERSION", help="Show what going back to a version changes."
)
@click.option("--write", is_flag=True, help="With --restore, change the file.")
@options.output_format
def command(file: Path, show: str | None, wanted: str | None, write: bool, output: str) -> None:
    """List, print or restore a prompt's stored versions."""
    if write and not wanted:
        raise click.UsageError("--write needs --restore VERSION.")
    with closing(History(store_folder())) as history, _reporting(history):
        current = Source(path=file, text=read_text(file) if file.exists() else "")
        if show:
            text = history.version(file, show).text
            click.echo(paint(text) if sys.stdout.isatty() else text.encode(), nl=False)
        elif wanted:
            _restore(history, current, wanted, write, output)
        else:
            _list(history, current, output)


@contextmanager
def _reporting(history: History) -> Iterator[None]:
    try:
        yield
    finally:
        for notice in history.notices:
            click.echo(labelled("note", notice, "cyan"), err=True)


def _restore(history: History, current: Source, wanted: str, write: bool, output: str) -> None:
    if not current.path.exists():
        raise AssayError(
            f"{current.path.name} is gone. `--show {wanted}` prints its text, to save anew."
        )
    number, text = restore(history, current, wanted)
    if write:
        replace_text(current.path, current.text, text)
    if output == "json":
        click.echo(
            dumps(
                [
                    {
                        "path": shown_path(current.path),
                        "version": number,
                        "rewritten": text,
                        "written": write,
                    }
                ]
            )
        )
        return
    for line in diff_lines(current.text, text):
        click.echo(line)
    click.echo(f"Restored v{number}." if write else f"Add --write to restore v{number}.")


def _list(history: History, current: Source, output: str) -> None:
    versions = list_versions(history, current)
    if output == "json":
        click.echo(
            dumps([{"path": shown_path(current.path), "versions": [v.wire() for v in versions]}])
        )
        return
    for version in versions:
        when = datetime.fromisoformat(version.created).astimezone().strftime("%Y-%m-%d %H:%M")
        name = paint(
            f"{'*' if version.current else ' '} v{version.version:<3}", bold=version.current
        )
        click.echo(
            f"{name} {paint(when, dim=True)}  {version.origin:<14}  {paint(version.summary)}"
        )
    if not versions:
        click.echo(paint(f"{current.path.name} has no versions yet. Each evaluation stores one."))
