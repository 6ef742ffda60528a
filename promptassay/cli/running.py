"""Runs a workflow over files, under one budget, and prints what comes of it."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import click

from promptassay.cli.host import Terminal
from promptassay.errors import AssayError
from promptassay.models.budget import Account, Budget
from promptassay.models.openai_compatible import load_client
from promptassay.prompt.render import warm_up
from promptassay.reports.file_report import FAILED, NOT_SCORED, FileReport, shown_path
from promptassay.reports.formats import document
from promptassay.reports.ink import labelled
from promptassay.reports.terminal import message_lines, report_lines
from promptassay.run.schedule import for_each
from promptassay.text.prose import excerpt
from promptassay.workflows.check import check
from promptassay.workflows.engine import Engine, Job
from promptassay.workflows.versions import list_versions
from promptassay.workflows.workspace import Subject, Workspace

_FILES_AT_ONCE = 16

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
    async with Engine() as engine:
        with Terminal() as terminal:
            return await _Batch(engine, terminal, tests, output, work).run(files)


@dataclass
class _Batch:
    """Files are admitted and printed in their order, and make their calls side by side."""

    engine: Engine
    terminal: Terminal
    tests: Path | None
    output: str
    work: Work
    _said: set[str] = field(default_factory=set)

    async def run(self, files: Mapping[Path, Workspace]) -> list[FileReport]:
        account, reports = Account(), [FileReport(path) for path in files]
        budgets = [self.engine.budget(own, "command", account) for own in files.values()]
        printed = [asyncio.Event() for _ in reports]

        async def one(number: int) -> None:
            report, budget = reports[number], budgets[number]
            if number:
                await budgets[number - 1].shares_its_turn.wait()
            await self._fill(report, files[report.path], budget)
            if not budget.usage.calls:  # it took nothing from the next
                budget.shares_its_turn.set()
            if number:
                await printed[number - 1].wait()
            self._print(report)
            printed[number].set()
            budget.shares_its_turn.set()

        if len(reports) == 1:
            await one(0)  # in this task, as a cancelled optimisation still has a result
        else:
            await for_each(range(len(reports)), one, _FILES_AT_ONCE)
        return reports

    async def _fill(self, report: FileReport, workspace: Workspace, budget: Budget) -> None:
        engine, job = self.engine, None
        budget.account.under_way.add(budget)
        try:
            report.notices += workspace.config.notices
            subject = workspace.subject(report.path, self.tests)
            if await warm_up(subject.prompt, engine.sandbox):
                load_client()  # time that would be spent waiting for the sandbox
            report.format, report.problems = subject.prompt.format, check(workspace, subject)
            report.blocked = bool(subject.problems)
            if not any(p.severity == "error" for _, p in report.problems) or not report.blocked:
                job = engine.job(workspace, self.terminal, budget)
                await self.work(job, subject, report)
        except AssayError as error:
            report.error = str(error)
        budget.account.under_way.remove(budget)
        if job:
            report.notices += job.context.notices
            report.usage = budget.usage
        if self.output == "html" and (shown := report.evaluated):
            report.versions = list_versions(engine.history, shown.prompt)
        report.notices += engine.take_notices()

    def _print(self, report: FileReport) -> None:
        self.terminal.clear()
        if self.output == "text" and (lines := list(report_lines(report))):
            click.echo("\n".join(lines))
        for line in message_lines(report):
            if line not in self._said:
                click.echo(line, err=True)
            self._said.add(line)
