"""`promptassay models`."""

import asyncio
from dataclasses import replace
from pathlib import Path

import click

from promptassay.cli import options
from promptassay.cli.finding import workspace_of
from promptassay.cli.host import Terminal
from promptassay.config import Flags, user_config_file
from promptassay.models.budget import dollars
from promptassay.models.endpoints import alternatives
from promptassay.reports.as_json import dumps
from promptassay.reports.file_report import NOT_SCORED
from promptassay.reports.ink import labelled, paint
from promptassay.text.prose import count
from promptassay.workflows.diagnose import RoleStatus, diagnose
from promptassay.workflows.engine import Engine
from promptassay.workflows.workspace import Workspace


@click.command("models")
@click.argument("file", required=False, type=options.FILE)
@click.option("--download", is_flag=True, help="Get the local model now, if a role needs it.")
@click.option("--forget", is_flag=True, help="Forget what you allowed and chose in this workspace.")
@options.output_format
@options.model_flags
def command(file: Path | None, download: bool, forget: bool, output: str, flags: Flags) -> None:
    """Show which models are set, whether they answer, what to fix, and today's spend.

    Each model gets one short call. With FILE, the models are those for that prompt.
    """
    workspace = workspace_of(file or Path.cwd().resolve(), replace(flags, no_cache=True))
    for notice in workspace.config.notices:
        click.echo(labelled("note", notice, "cyan"), err=True)
    roles, (calls, cost) = asyncio.run(_diagnose(workspace, file, download, forget))
    cap = workspace.config.cap("day")
    if output == "json":
        today = {"calls": calls, "cost": round(cost, 6), "maxCalls": cap.calls, "maxCost": cap.cost}
        click.echo(dumps([role.wire() | {"today": today} for role in roles]))
    else:
        for role in roles:
            source = paint(f"(from {role.source})", dim=True)
            click.echo(f"{paint(role.role.ljust(7), bold=True)}{paint(role.name)} {source}")
            lines = [
                paint(role.runs_on or ""),
                paint(role.status, "green" if role.ok else "red"),
                *role.notes,
            ]
            click.echo("\n".join(f"       {line}" for line in lines if line))
        spent = f"{calls:,} of {count(cap.calls, 'call')}, {dollars(cost)} of {dollars(cap.cost)}"
        click.echo(f"\nToday, over all workspaces: {spent}")
        click.echo(paint(f"Usable here: {', '.join(alternatives(workspace.config))}"))
        click.echo(paint(f"Your config: {flags.config or user_config_file()}"))
    if not all(role.ok for role in roles):
        raise click.exceptions.Exit(NOT_SCORED)


async def _diagnose(
    workspace: Workspace, file: Path | None, download: bool, forget: bool
) -> tuple[list[RoleStatus], tuple[int, float]]:
    async with Engine() as engine:
        if forget:
            forgotten = engine.history.forget(workspace.config.root)
            click.echo(f"Forgot {count(forgotten, 'answer')}.", err=True)
        with Terminal() as terminal:
            job = engine.job(workspace, terminal, engine.budget(workspace, "command"))
            roles = await diagnose(job, workspace.prompt(file) if file else None, download=download)
        spent = job.context.budget.spent_today
        for notice in engine.take_notices():
            click.echo(labelled("note", notice, "cyan"), err=True)
        return roles, spent
