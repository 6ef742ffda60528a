"""`promptassay render`."""

import asyncio
from pathlib import Path
from typing import Any

import click

from promptassay.cli import options
from promptassay.cli.running import workspace_of
from promptassay.config import Flags
from promptassay.errors import AssayError
from promptassay.prompt.model import Prompt
from promptassay.prompt.render import Rendered, render
from promptassay.reports.as_json import dumps, reports_as_json
from promptassay.reports.file_report import NOT_SCORED, FileReport, shown_path
from promptassay.reports.terminal import paint, report_lines
from promptassay.worker import Sandbox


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
    subject = workspace_of(file, Flags()).subject(file, tests)
    prompt = subject.prompt
    if problems := [(s, p) for s, p in subject.problems if s.path == file or not variables]:
        report = FileReport(file, prompt.format, problems)
        click.echo(
            reports_as_json([report]) if output == "json" else "\n".join(report_lines(report))
        )
        raise click.exceptions.Exit(NOT_SCORED)
    if any("=" not in variable for variable in variables):
        raise AssayError("Write each --var as NAME=VALUE.")

    given: dict[str, Any] = dict(variable.split("=", 1) for variable in variables)
    cases = [
        (c.name, dict(c.variables))
        for n, c in enumerate(subject.suite.cases, 1)
        if case in (None, str(n), c.name)
    ]
    if case and not cases:
        raise AssayError(f"There is no case {case}. The tests hold {len(subject.suite.cases)}.")
    if not case and (given or not cases):
        cases = [("given values" if given else "default values", {})]
    shown = []
    for (name, _), messages in zip(
        cases, asyncio.run(_render(prompt, [values | given for _, values in cases])), strict=True
    ):
        if isinstance(messages, AssayError):
            raise AssayError(f"{messages} (in {name}; --var NAME=VALUE gives a value)")
        shown.append((name, messages))

    if output == "json":
        listed = [
            {"name": name, "messages": [m._asdict() for m in messages]} for name, messages in shown
        ]
        click.echo(dumps([{"path": shown_path(file), "format": prompt.format, "cases": listed}]))
        return
    for name, messages in shown:
        click.echo(paint(f"── {name}", bold=True))
        for role, content in messages:
            click.echo(f"{paint(f'[{role}]', 'cyan')}\n{paint(content)}")
        click.echo()


async def _render(prompt: Prompt, inputs: list[dict[str, Any]]) -> list[Rendered]:
    sandbox = Sandbox()
    try:
        return await render(prompt, inputs, sandbox)
    finally:
        await sandbox.close()
