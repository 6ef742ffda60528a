"""`promptassay blame`."""

import re
from pathlib import Path

import click

from promptassay.cli import options
from promptassay.cli.finding import find_prompts
from promptassay.cli.running import run_on
from promptassay.reports.file_report import FileReport
from promptassay.text.files import replace_text
from promptassay.text.lines import LineIndex
from promptassay.text.spans import Span, apply
from promptassay.workflows.blame import Blaming
from promptassay.workflows.engine import Job
from promptassay.workflows.measuring.standing import is_sampled
from promptassay.workflows.versions import keep_both
from promptassay.workflows.workspace import Subject


def _lines(_: object, __: object, given: str | None) -> tuple[int, int] | None:
    if given is None:
        return None
    found = re.fullmatch(r"([1-9]\d*)(?:[-,]([1-9]\d*))?", given)
    if not found or int(found[1]) > int(found[2] or found[1]):
        raise click.BadParameter("write a line's number, or a first and a last: 5-12.")
    return int(found[1]), int(found[2] or found[1])


@click.command("blame")
@click.argument("file", type=options.FILE)
@click.option(
    "--lines", metavar="A-B", callback=_lines, help="Only the instructions in these lines."
)
@click.option("--fix", is_flag=True, help="Remove the instruction that hurts most, if one does.")
@options.shared
def command(file: Path, lines: tuple[int, int] | None, fix: bool, shared: options.Shared) -> None:
    """Show which cases depend on each instruction, by running them without it."""

    async def work(job: Job, subject: Subject, report: FileReport) -> None:
        text, index = subject.prompt.text, LineIndex(subject.prompt.text)
        within = lines and Span(index.offset(lines[0] - 1, 0), index.offset(lines[1], 0))
        blaming = await Blaming.set_up(job, subject, shared.focus, within)
        if shared.dry_run:
            report.estimate = await blaming.estimate()
            report.estimate_holds = "and more to confirm each flip" * is_sampled(blaming.whole)
            return
        report.blame = await blaming.run()
        if fix and (patch := report.blame.best_removal):
            report.notices += keep_both(
                subject.source, fixed := apply(text, [patch.edit]), patch.title
            )
            replace_text(subject.prompt.path, text, fixed)
            report.written = True

    run_on(find_prompts([file], shared.flags), shared.tests, shared.output, work)
