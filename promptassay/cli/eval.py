"""`promptassay eval`."""

from pathlib import Path

import click

from promptassay.cli import options
from promptassay.cli.finding import find_prompts
from promptassay.cli.running import run_on
from promptassay.reports.file_report import FileReport
from promptassay.workflows.engine import Job
from promptassay.workflows.evaluate import estimate, evaluate
from promptassay.workflows.workspace import Subject


@click.command("eval")
@click.argument("paths", nargs=-1, required=True, type=options.FILE_OR_FOLDER)
@click.option("--no-fixes", is_flag=True, help="Only measure: write and try no fixes.")
@options.shared
def command(paths: tuple[Path, ...], no_fixes: bool, shared: options.Shared) -> None:
    """Run prompts on their cases, and offer fixes that were tried.

    A prompt without cases is reviewed by the judge instead. PATHS are files or folders.
    """

    async def work(job: Job, subject: Subject, report: FileReport) -> None:
        if shared.dry_run:
            report.estimate = await estimate(job, subject, shared.focus)
        else:
            report.assessment = await evaluate(job, subject, shared.focus, fixes=not no_fixes)

    run_on(find_prompts(paths, shared.flags), shared.tests, shared.output, work)
