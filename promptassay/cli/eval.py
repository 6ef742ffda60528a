"""`promptassay eval`."""

from pathlib import Path

import click

from promptassay.cli import options
from promptassay.cli.finding import find_prompts
from promptassay.cli.running import run_on
from promptassay.config import Flags
from promptassay.reports.file_report import FileReport
from promptassay.workflows.engine import Job
from promptassay.workflows.evaluate import estimate, evaluate
from promptassay.workflows.workspace import Subject


@click.command("eval")
@click.argument("paths", nargs=-1, required=True, type=options.FILE_OR_FOLDER)
@options.tests
@options.focus
@click.option("--no-fixes", is_flag=True, help="Only measure: write and try no fixes.")
@options.dry_run
@options.report_format
@options.model_flags
def command(
    paths: tuple[Path, ...],
    tests: Path | None,
    focus: str | None,
    no_fixes: bool,
    dry_run: bool,
    output: str,
    flags: Flags,
) -> None:
    """Run prompts on their cases, and offer fixes that were tried.

    A prompt without cases is reviewed by the judge instead. PATHS are files or folders.
    """

    async def work(job: Job, subject: Subject, report: FileReport) -> None:
        if dry_run:
            report.estimate = await estimate(job, subject, focus)
        else:
            report.assessment = await evaluate(job, subject, focus, fixes=not no_fixes)

    run_on(find_prompts(paths, flags), tests, output, work)
