"""`promptassay compare`."""

from contextlib import suppress
from functools import cache, partial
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
from promptassay.reports.ink import labelled
from promptassay.text.prose import count
from promptassay.workflows.compare import Plan, plan_comparison, preview
from promptassay.workflows.comparing.casting import Wishes
from promptassay.workflows.comparing.revision import Revision
from promptassay.workflows.comparing.slots import CannotCompare
from promptassay.workflows.engine import Job
from promptassay.workflows.evaluate import estimate, evaluate
from promptassay.workflows.gate import Change, change_since, removed_with_tests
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
@options.shared
def command(
    paths: tuple[Path, ...],
    against: list[SlotSpec],
    mode: Mode | None,
    roles: dict[str, SlotRole | None],
    keep_roles: bool,
    fail_on: tuple[str, ...],
    shared: options.Shared,
) -> None:
    """Say whether a prompt is better or worse than another version, or on another model.

    --against may be repeated. Over a folder, the current one by default, it takes a git revision,
    and runs only the prompts whose text, partials or tests have changed since.
    """
    paths = paths or (Path.cwd().resolve(),)
    folders, changes, removed = (
        [path for path in paths if path.is_dir()],
        dict[Path, Change](),
        None,
    )
    if folders:
        if not (since := next((spec.prompt for spec in against if spec.prompt), None)):
            raise AssayError("To compare a folder, name a git revision: --against main.")
        files, changes, removed = _survey(paths, shared.flags, shared.tests, since)
        for report in removed:
            report.gate = "weakened" in fail_on
    else:
        files = find_prompts(paths, shared.flags)
    wishes = Wishes(mode, roles, keep_roles, automatic=bool(folders))

    async def work(job: Job, subject: Subject, report: FileReport) -> None:
        change = changes.get(subject.prompt.path)
        report.weakened, lost = change.weakened if change else [], False
        is_edit = not folders or bool(change and change.was and change.prompt)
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
            lost = is_edit
            report.notices.append(f"{shown_path(report.path)} is evaluated alone. {why}")
            if shared.dry_run:
                report.estimate = await estimate(job, subject, shared.focus)
            else:
                report.assessment = await evaluate(
                    job, subject, shared.focus, fixes=False, verdict=False
                )
        report.gate = _fails(report, fail_on, is_edit and not shared.dry_run, lost)

    async def compare(job: Job, subject: Subject, report: FileReport) -> None:
        plan = await plan_comparison(job, subject, against, wishes, shared.focus, Path.cwd())
        report.preview = await preview(plan)
        for slot in plan.slots[1:2] if not folders else ():
            if isinstance(then := slot.subject.files, Revision):
                report.weakened = change_since(subject, job.context.config, then).weakened
        for name in plan.newly_quoted if isinstance(plan, Plan) else ():
            report.weakened.append(f"{name} no longer counts, as the prompt quotes it")
        if shared.dry_run:
            report.estimate = await plan.estimate()
        else:
            click.echo(labelled(shown_path(report.path), str(report.preview), "cyan"), err=True)
            report.assessment = await plan.run()

    run_on(files, shared.tests, shared.output, work, removed)


def _survey(
    paths: tuple[Path, ...], flags: Flags, tests: Path | None, since: str
) -> tuple[dict[Path, Workspace], dict[Path, Change], list[FileReport]]:
    """The prompts that have changed, each prompt's change, and reports of those that are gone."""
    revision, changes = cache(partial(Revision.named, since)), {}
    configs = {path: workspace_of(path, flags).config for path in paths if path.is_dir()}
    tracked = {file for config in configs.values() for file in revision(config.root).tracked}
    files = find_prompts(paths, flags, tracked=tracked)
    for path, workspace in files.items():
        config, then = workspace.config, revision(workspace.config.root)
        with suppress(AssayError):  # the run reports it
            changes[path] = change_since(workspace.subject(path, tests), config, then)
    renamed = {change.was for change in changes.values()}
    removed = [
        FileReport(path, weakened=[f"it was {how}, with {count(len(suite.cases), 'case')}"])
        for folder, config in configs.items()
        for path, suite in removed_with_tests(folder, config, revision(config.root), renamed)
        for how in ["excluded" if path.exists() else "removed"]
    ]
    same = {path for path, change in changes.items() if not (change.prompt or change.tests)}
    said = f"{len(files) - len(same)} of {count(len(files), 'prompt')} changed since {since}."
    click.echo(labelled("note", said, "cyan"), err=True)
    return {path: files[path] for path in files if path not in same}, changes, removed


def _fails(report: FileReport, fail_on: tuple[str, ...], is_edit: bool, lost: bool) -> bool:
    """`lost`: the old text does not run, so any failing case may be one that broke."""
    standing = report.assessment.standing if report.assessment else None
    failing = report.assessment.counts["fail"] if report.assessment else 0
    holds = {
        "worse": standing and standing.verdict.outcome == "worse",
        "broken": standing.broken if standing else lost and failing,
        "not-better": standing.verdict.outcome != "better" if standing else is_edit,
        "weakened": report.weakened,
    }
    return any(holds.get(gate) for gate in fail_on)
