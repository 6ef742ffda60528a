"""Runs a workflow over files, under one budget, and prints what comes of it."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator, Sequence
from pathlib import Path

import click

from promptassay.cli.host import Terminal
from promptassay.config import Flags, find_root, load_config
from promptassay.errors import AssayError
from promptassay.prompt.cases.load import prompts_beside
from promptassay.protocol.evaluation import Usage
from promptassay.reports.as_json import reports_as_json
from promptassay.reports.file_report import FileReport, shown_path
from promptassay.reports.terminal import message_lines, report_lines
from promptassay.workflows.engine import Engine, Job
from promptassay.workflows.workspace import Subject, Workspace

Work = Callable[[Job, Subject, FileReport], Awaitable[None]]


def workspace_of(path: Path, flags: Flags) -> Workspace:
    root = find_root(path if path.is_dir() else path.parent, [Path.cwd().resolve()])
    return Workspace(load_config(root, flags))


def prompt_files(paths: Sequence[Path], flags: Flags) -> list[Path]:
    """A file that is named is taken for a prompt. In a folder, only those that look like one."""
    found: list[Path] = []
    for path in paths:
        if path.is_dir():
            inside = list(_prompts_under(path, workspace_of(path, flags)))
        else:
            inside = workspace_of(path, flags).prompts_of(path) if prompts_beside(path) else [path]
        if not inside:
            raise AssayError(f"No prompt was found for {shown_path(path)}. Name the prompt's file.")
        found += inside
    return list(dict.fromkeys(found))


def _prompts_under(folder: Path, workspace: Workspace) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        skipped = {"node_modules", "site-packages"}
        folders[:] = sorted(
            f for f in folders if f == ".github" or not (f[0] == "." or f in skipped)
        )
        for file in (Path(parent, name) for name in sorted(files)):
            try:
                if workspace.is_prompt(file):
                    yield file
            except AssayError:
                continue  # unreadable, and nothing else marks it as a prompt


def run_on(files: list[Path], tests: Path | None, flags: Flags, output: str, work: Work) -> None:
    """Ends the process with the worst status."""
    reports = asyncio.run(_each(files, tests, flags, output, work))
    if output == "json":
        click.echo(reports_as_json(reports))
    raise click.exceptions.Exit(max(report.exit_status for report in reports))


async def _each(
    files: list[Path], tests: Path | None, flags: Flags, output: str, work: Work
) -> list[FileReport]:
    reports, said, budget = [], set[str](), None
    async with Engine() as engine:
        for path in files:
            reports.append(report := FileReport(path))
            try:
                workspace = workspace_of(path, flags)
                report.notices += workspace.config.notices
                subject = workspace.subject(path, tests)
                report.format, report.problems = subject.prompt.format, subject.problems
                if not report.problems:
                    budget = budget or engine.budget(workspace, "command")
                    budget.config = workspace.config
                    with Terminal() as terminal:
                        await _counted(
                            engine.job(workspace, terminal, budget), subject, report, work
                        )
            except AssayError as error:
                report.error = str(error)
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
        )
