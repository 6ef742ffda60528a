"""`promptassay draft`."""

from pathlib import Path

import click

from promptassay.cli import options
from promptassay.cli.finding import find_prompts
from promptassay.cli.running import run_on
from promptassay.config import Flags
from promptassay.reports.file_report import FileReport, shown_path
from promptassay.text.files import create_text
from promptassay.workflows.draft_tests import draft_tests
from promptassay.workflows.engine import Job
from promptassay.workflows.evaluate import evaluate
from promptassay.workflows.workspace import Subject


@click.command("draft")
@click.argument("file", type=options.FILE)
@click.option("--write", is_flag=True, help="Save them beside the prompt, and run them.")
@options.output_format
@options.model_flags
def command(file: Path, write: bool, output: str, flags: Flags) -> None:
    """Have the writer propose test cases and criteria for a prompt."""

    async def work(job: Job, subject: Subject, report: FileReport) -> None:
        report.drafted = drafted = await draft_tests(job, subject)
        if not write:
            report.notices.append(f"Add --write to save them as {shown_path(drafted.path)}.")
            return
        create_text(drafted.path, drafted.text)
        report.written = True
        report.notices.append(f"{shown_path(drafted.path)} is model-written. Review its cases.")
        report.assessment = await evaluate(job, job.workspace.subject(subject.prompt.path))

    run_on(find_prompts([file], flags), None, output, work)
