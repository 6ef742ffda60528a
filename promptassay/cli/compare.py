"""`promptassay compare`."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, get_args

import click

from promptassay.cli import options
from promptassay.cli.finding import find_prompts, workspace_of
from promptassay.cli.running import run_on
from promptassay.config import Flags
from promptassay.errors import AssayError
from promptassay.prompt.cases.model import SlotSpec
from promptassay.protocol.comparison import Mode, SlotRole
from promptassay.reports.file_report import FileReport, shown_path
from promptassay.reports.terminal import labelled
from promptassay.text.prose import count
from promptassay.workflows.casting import Wishes
from promptassay.workflows.compare import plan_comparison, preview
from promptassay.workflows.engine import Job
from promptassay.workflows.evaluate import estimate, evaluate
from promptassay.workflows.gate import Change, change_since, removed_with_tests
from promptassay.workflows.revision import Revision
from promptassay.workflows.slots import CannotCompare
from promptassay.workflows.workspace import Subject, Workspace

_GATES = ("worse", "broken", "weakened", "not-better", "never")


def _roles(_: object, __: object, given: tuple[str, ...]) -> dict[str, Any]:
    roles = dict(text.rpartition("=")[::2] for text in given)
    if "" in roles or not set(roles.values()) <= {*get_args(SlotRole), "auto"}:
        raise click.BadParameter(
            f"write SLOT=ROLE, with auto or one of {', '.join(get_args(SlotRole))}."
        )
    return {slot: None if role == "auto" else role for slot, role in roles.items()}


@click.command("compare")
@click.argument("paths", nargs=-1, type=options.FILE_OR_FOLDER)
@options.against
@click.option(
    "--mode", type=click.Choice(get_args(Mode)), help="Default: structured, if the roles allow."
)
@click.option(
    "--role",
    "roles",
    multiple=True,
    metavar="SLOT=ROLE",
    callback=_roles,
    help="A role for a slot, which is kept. The file is `workspace`. `auto` takes a role back.",
)
@click.option(
    "--keep-roles", is_flag=True, help="Confirm stored roles after the prompt has changed."
)
@click.option(
    "--fail-on",
    multiple=True,
    type=click.Choice(_GATES),
    default=_GATES[:2],
    help="What gives exit status 1. Default: worse and broken.",
)
@options.tests
@options.focus
@options.dry_run
@options.output_format
@options.model_flags
def command(
    paths: tuple[Path, ...],
    against: list[SlotSpec],
    mode: Mode | None,
    roles: dict[str, SlotRole | None],
    keep_roles: bool,
    fail_on: tuple[str, ...],
    tests: Path | None,
    focus: str | None,
    dry_run: bool,
    output: str,
    flags: Flags,
) -> None:
    """Say whether a prompt is better or worse than another version, or on another model.

    --against may be repeated. Over a folder, the current one by default, it takes a git revision,
    and runs only the prompts whose text, partials or tests have changed since.
    """
    paths = paths or (Path.cwd().resolve(),)
    files, folders = find_prompts(paths, flags), [path for path in paths if path.is_dir()]
    revision, changes, removed = cache(Revision.named), dict[Path, Change](), None
    if folders:
        if not against or not against[0].prompt:
            raise AssayError("To compare a folder, name a git revision: --against main.")
        for path, workspace in files.items():
            then = revision(against[0].prompt, workspace.config.root)
            with suppress(AssayError):  # the run reports it
                changes[path] = change_since(workspace.subject(path, tests), then)
        removed = _removed(folders, flags, against[0].prompt, changes, fail_on)
        files = _changed(files, changes, against[0].prompt)
    wishes = Wishes(mode, roles, keep_roles, automatic=bool(folders))

    async def work(job: Job, subject: Subject, report: FileReport) -> None:
        change = changes.get(subject.prompt.path)
        report.weakened = change.weakened if change else []
        try:
            if folders and not subject.suite.cases:
                report.notices.append(
                    f"{shown_path(report.path)} has changed, and has no cases to run."
                )
            elif change and not change.prompt and len(against) == 1:
                raise CannotCompare("Only its tests have changed.")
            else:
                await compare(job, subject, report)
        except CannotCompare as why:
            if not folders:
                raise
            report.notices.append(f"{shown_path(report.path)} is evaluated alone. {why}")
            if dry_run:
                report.estimate = await estimate(job, subject, focus)
            else:
                report.assessment = await evaluate(job, subject, focus, fixes=False, verdict=False)
        report.gate = _fails(report, fail_on)

    async def compare(job: Job, subject: Subject, report: FileReport) -> None:
        plan = await plan_comparison(job, subject, against, wishes, focus, Path.cwd())
        report.preview = await preview(plan)
        for slot in plan.slots[1:2] if not folders else ():
            if isinstance(then := slot.subject.files, Revision):
                report.weakened = change_since(subject, then).weakened
        if dry_run:
            report.estimate = await plan.estimate()
        else:
            click.echo(labelled(shown_path(report.path), str(report.preview), "cyan"), err=True)
            report.assessment = await plan.run()

    run_on(files, tests, output, work, removed)


def _changed(
    files: dict[Path, Workspace], changes: dict[Path, Change], since: str
) -> dict[Path, Workspace]:
    same = {path for path, change in changes.items() if not (change.prompt or change.tests)}
    said = f"{len(files) - len(same)} of {count(len(files), 'prompt')} changed since {since}."
    click.echo(labelled("note", said, "cyan"), err=True)
    return {path: workspace for path, workspace in files.items() if path not in same}


def _removed(
    folders: list[Path],
    flags: Flags,
    since: str,
    changes: dict[Path, Change],
    fail_on: tuple[str, ...],
) -> list[FileReport]:
    renamed = {change.was for change in changes.values()}
    return [
        FileReport(
            path,
            weakened=[f"it was removed, with {count(len(suite.cases), 'case')}"],
            gate="weakened" in fail_on,
        )
        for folder in folders
        for path, suite in removed_with_tests(
            folder, Revision.named(since, workspace_of(folder, flags).config.root), renamed
        )
    ]


def _fails(report: FileReport, fail_on: tuple[str, ...]) -> bool:
    standing = report.assessment.standing if report.assessment else None
    holds = {
        "worse": standing and standing.verdict.outcome == "worse",
        "broken": standing and standing.broken,
        "not-better": standing and standing.verdict.outcome != "better",
        "weakened": report.weakened,
    }
    return any(holds.get(gate) for gate in fail_on)
