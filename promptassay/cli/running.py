"""Runs a workflow over files, under one budget, and prints what comes of it."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path

import click

from promptassay.cli.host import Terminal
from promptassay.errors import AssayError
from promptassay.models.openai_compatible import load_client
from promptassay.prompt.render import warm_up
from promptassay.protocol.evaluation import Usage
from promptassay.reports.file_report import FAILED, NOT_SCORED, FileReport, shown_path
from promptassay.reports.formats import document
from promptassay.reports.ink import labelled
from promptassay.reports.terminal import message_lines, report_lines
from promptassay.text.prose import excerpt
from promptassay.workflows.check import check
from promptassay.workflows.engine import Engine, Job
from promptassay.workflows.versions import list_versions
from promptassay.workflows.workspace import Subject, Workspace

Work = Callable[[Job, Subject, FileReport], Awaitable[None]]


def run_on(
    files: Mapping[Path, Workspace],
    tests: Path | None,
    output: str,
    work: Work,
    known: Sequence[FileReport] | None = None,
) -> None:
    """Ends the process with the worst status. `known` are reports that needed no work."""
    if not files and known is None:
        raise AssayError("No prompt was found there. Name the prompt's file.")
    reports = [*asyncio.run(_each(files, tests, output, work)), *(known or ())]
    for line in (
        line for report in known or () if output == "text" for line in report_lines(report)
    ):
        click.echo(line)
    if output != "text":
        click.echo(document(output, reports).encode(errors="replace"))
    elif len(reports) > 1:
        for status, how in ((FAILED, "Failed"), (NOT_SCORED, "Not run or scored in full")):
            if names := [shown_path(r.path) for r in reports if r.exit_status == status]:
                said = f"{len(names)} of {len(reports)}: {excerpt(', '.join(names), 400)}"
                click.echo(labelled(how, said, "red"))
    raise click.exceptions.Exit(max((report.exit_status for report in reports), default=0))


async def _each(
    files: Mapping[Path, Workspace], tests: Path | None, output: str, work: Work
) -> list[FileReport]:
    reports, said, budget = [], set[str](), None
    async with Engine() as engine:
        for path, workspace in files.items():
            reports.append(report := FileReport(path))
            try:
                report.notices += workspace.config.notices
                subject = workspace.subject(path, tests)
                if await warm_up(subject.prompt, engine.sandbox):
                    load_client()  # time that would be spent waiting for the sandbox
                report.format, report.problems = subject.prompt.format, check(workspace, subject)
                report.blocked = bool(subject.problems)
                if not any(p.severity == "error" for _, p in report.problems) or not report.blocked:
                    budget = budget or engine.budget(workspace, "command")
                    budget.config = workspace.config
                    with Terminal() as terminal:
                        await _counted(
                            engine.job(workspace, terminal, budget), subject, report, work
                        )
            except AssayError as error:
                report.error = str(error)
            if output == "html" and (shown := report.evaluated):
                report.versions = list_versions(engine.history, shown.prompt)
            report.notices += engine.take_notices()
            if output == "text" and (lines := list(report_lines(report))):
                click.echo("\n".join(lines))
            for line in message_lines(report):
                if line not in said:
                    click.echo(line, err=True)
                said.add(line)
    return reports


async def _counted(job: Job, subject: Subject, report: FileReport, work: Work) -> None:
    before = job.context.budget.usage
    try:
        await work(job, subject, report)
    finally:
        after = job.context.budget.usage
        report.notices += job.context.notices
        report.usage = Usage(
            calls=after.calls - before.calls,
            cached=after.cached - before.cached,
            input_tokens=after.input_tokens - before.input_tokens,
            output_tokens=after.output_tokens - before.output_tokens,
            cost=after.cost and round(after.cost - (before.cost or 0), 6),
            at_most=after.at_most,
        )
