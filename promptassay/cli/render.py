"""`promptassay render`."""

import asyncio
from pathlib import Path

import click

from promptassay.cli import options
from promptassay.cli.finding import find_prompts
from promptassay.config import Flags
from promptassay.errors import AssayError
from promptassay.prompt.files import Files
from promptassay.prompt.rendered import Message
from promptassay.reports.as_json import dumps
from promptassay.reports.file_report import NOT_SCORED, FileReport, shown_path
from promptassay.reports.formats import document
from promptassay.reports.ink import paint
from promptassay.reports.terminal import report_lines
from promptassay.text.prose import excerpt
from promptassay.text.secrets import redacted
from promptassay.worker import Sandbox
from promptassay.workflows.preview import preview
from promptassay.workflows.workspace import Subject


@click.command("render")
@click.argument("file", type=options.FILE)
@click.option("--case", metavar="N|NAME", help="Only this case, counted from 1.")
@click.option(
    "--var",
    "variables",
    multiple=True,
    metavar="NAME=VALUE",
    help="Render these values, not the cases.",
)
@options.tests
@options.output_format
def command(
    file: Path, case: str | None, variables: tuple[str, ...], tests: Path | None, output: str
) -> None:
    """Print the messages that each case sends. No model is called."""
    [(file, workspace), *_] = find_prompts([file], Flags()).items()
    subject = workspace.subject(file, tests)
    prompt = subject.prompt
    if problems := [(s, p) for s, p in subject.problems if p in prompt.problems or not variables]:
        report = FileReport(file, prompt.format, problems)
        click.echo(
            document(output, [report]) if output == "json" else "\n".join(report_lines(report))
        )
        raise click.exceptions.Exit(NOT_SCORED)
    if any("=" not in variable for variable in variables):
        raise AssayError("Write each --var as NAME=VALUE.")
    given = dict(variable.split("=", 1) for variable in variables)
    shown = asyncio.run(_preview(subject, workspace.files, case, given))

    shown = [
        (name, [m._replace(content=redacted(m.content)) for m in said]) for name, said in shown
    ]

    if output == "json":
        listed = [
            {"name": name, "messages": [m.wire() for m in messages]} for name, messages in shown
        ]
        click.echo(dumps([{"path": shown_path(file), "format": prompt.format, "cases": listed}]))
        return
    for name, messages in shown:
        click.echo(paint(f"── {name}", bold=True))
        for role, content, media in messages:
            content += "".join(f"\n(attaches {excerpt(address)})" for address in media)
            click.echo(f"{paint(f'[{role}]', 'cyan')}\n{paint(content)}")
        click.echo()


async def _preview(
    subject: Subject, files: Files, which: str | None, given: dict[str, str]
) -> list[tuple[str, list[Message]]]:
    sandbox = Sandbox()
    try:
        return await preview(subject, files, sandbox, which, given)
    except AssayError as error:
        advice = " --var NAME=VALUE gives one." * str(error).startswith("No value")
        raise AssayError(f"{error}{advice}") from None
    finally:
        await sandbox.close()
