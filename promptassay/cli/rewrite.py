"""`promptassay rewrite`."""

from pathlib import Path

import click

from promptassay.cli import options
from promptassay.cli.finding import find_prompts
from promptassay.cli.running import run_on
from promptassay.prompt.cases.model import SlotSpec
from promptassay.reports.file_report import FileReport
from promptassay.text.files import replace_text
from promptassay.workflows.compare import plan_comparison
from promptassay.workflows.comparing.casting import Wishes
from promptassay.workflows.engine import Job
from promptassay.workflows.evaluate import estimate, evaluate
from promptassay.workflows.rewrite import rewrite
from promptassay.workflows.workspace import Subject


@click.command("rewrite")
@click.argument("file", type=options.FILE)
@click.option("--write", is_flag=True, help="Change the file, unless the new version does worse.")
@click.option("--improvement", metavar="ID", help="Address only this finding.")
@options.against
@options.shared
def command(
    file: Path,
    write: bool,
    improvement: str | None,
    against: list[SlotSpec],
    shared: options.Shared,
) -> None:
    """Write a new version of a prompt from its evaluation, or from a comparison.

    The new version is evaluated once, shown as a diff, and kept in the history.
    """

    async def work(job: Job, subject: Subject, report: FileReport) -> None:
        plan = (
            await plan_comparison(job, subject, against, Wishes(), shared.focus, Path.cwd())
            if against
            else None
        )
        if shared.dry_run:
            report.estimate = await (
                plan.estimate() if plan else estimate(job, subject, shared.focus)
            )
            return
        report.assessment = await (plan.run() if plan else evaluate(job, subject, shared.focus))
        report.rewrite = await rewrite(job, subject, report.assessment, improvement)
        if not (draft := report.rewrite.draft) or not draft.acceptable:
            return
        if write:
            replace_text(subject.prompt.path, subject.prompt.text, draft.text)
            report.written = True
        elif shared.output == "text":
            report.notices.append("The file is unchanged. Add --write to take this version.")

    run_on(find_prompts([file], shared.flags), shared.tests, shared.output, work)
