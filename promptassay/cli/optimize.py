"""`promptassay optimize`."""

from pathlib import Path

import click

from promptassay.cli import options
from promptassay.cli.finding import find_prompts
from promptassay.cli.host import Terminal
from promptassay.cli.running import run_on
from promptassay.config import Choice
from promptassay.protocol.optimization import MOST_ROUNDS, ROUNDS, Optimization
from promptassay.reports.file_report import FileReport
from promptassay.reports.ink import labelled
from promptassay.reports.optimization import milestones
from promptassay.text.files import replace_text
from promptassay.workflows.engine import Job
from promptassay.workflows.optimize import Goal, estimate_optimizing, optimize
from promptassay.workflows.workspace import Subject


@click.command("optimize")
@click.argument("file", type=options.FILE)
@click.option("--write", is_flag=True, help="Change the file, if a round was accepted and held up.")
@click.option(
    "--rounds",
    type=click.IntRange(1, MOST_ROUNDS),
    default=ROUNDS,
    metavar="N",
    help=f"Play at most N rounds. Default: {ROUNDS}.",
)
@click.option("--shorten", is_flag=True, help="Aim for fewer tokens at equal quality.")
@click.option("--reference", metavar="NAME", help="A second model on which each gain must hold.")
@options.shared
def command(
    file: Path,
    write: bool,
    rounds: int,
    shorten: bool,
    reference: str | None,
    shared: options.Shared,
) -> None:
    """Improve a prompt over several rounds, and confirm the result on held-out cases.

    Ctrl-C keeps the best version so far in the history, and a rerun picks up from the cache.
    """
    goal = Goal(
        rounds, shorten, Choice(reference, "--reference", True) if reference else None, shared.focus
    )

    async def work(job: Job, subject: Subject, report: FileReport) -> None:
        if shared.dry_run:
            report.estimate = await estimate_optimizing(job, subject, goal)
            report.estimate_holds = "roughly, if every round is played"
            return
        terminal, said = job.context.host, set[tuple[str, str]]()
        assert isinstance(terminal, Terminal)

        def show(state: Optimization) -> None:
            for line in (line for line in milestones(state) if line not in said):
                said.add(line)
                terminal.say(labelled(*line, "cyan"))

        report.optimized = result = await optimize(job, subject, goal, show)
        if result.text and write:
            replace_text(subject.prompt.path, subject.prompt.text, result.text)
            report.written = True
        elif result.text and shared.output == "text":
            report.notices.append("The file is unchanged. Add --write to take this version.")

    run_on(find_prompts([file], shared.flags), shared.tests, shared.output, work)
