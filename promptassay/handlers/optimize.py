"""`promptassay.optimize`."""

from typing import Any

from lsprotocol import types as lsp

from promptassay.config import Choice
from promptassay.errors import AssayError
from promptassay.handlers.diagnostics import refresh_lenses
from promptassay.handlers.edits import no_change, propose
from promptassay.handlers.runs import Run, prompt_at, running
from promptassay.protocol.commands import OPTIMIZATION_NOTIFICATION, Arguments
from promptassay.protocol.optimization import Optimization
from promptassay.server.app import PromptServer
from promptassay.workflows.optimize import Goal, estimate_optimizing, optimize
from promptassay.workflows.optimizing.outcome import Optimized


def goal_of(arguments: Arguments) -> Goal:
    reference = Choice(arguments.reference, "`reference`", False) if arguments.reference else None
    return Goal(arguments.rounds, arguments.shorten, reference, arguments.focus or None)


async def command(
    server: PromptServer, arguments: Arguments, token: lsp.ProgressToken | None
) -> Any:
    goal = goal_of(arguments)
    title = "Shortening" if goal.shorten else "Optimising"
    try:
        async with running(server, prompt_at(server, arguments.uri), title, token) as run:
            if arguments.dry_run:
                return {"estimate": str(await estimate_optimizing(run.job, run.subject, goal))}
            result = await _watched(run, goal)
    except AssayError as error:
        return no_change(server, str(error), lsp.MessageType.Error)
    version = result.state.accepted.version if result.state.accepted else None
    if result.text and version:
        change = await propose(
            server, run.document, result.text, version, result.summary, apply=arguments.apply
        )
    else:
        kind = lsp.MessageType.Warning if result.trouble else lsp.MessageType.Info
        change = no_change(server, result.summary, kind, version)
    evaluation = {"evaluation": run.wire(result.assessment)} if result.assessment else {}
    return {**change, "optimization": result.state.wire(), **evaluation}


async def _watched(run: Run, goal: Goal) -> Optimized:
    if run.state.optimizing:
        raise AssayError(f"{run.document.path.name} is already being optimised.")

    def show(state: Optimization) -> None:
        run.state.optimization = state
        news = {"uri": run.document.uri, "optimization": state.wire()}
        run.server.protocol.notify(OPTIMIZATION_NOTIFICATION, news)
        refresh_lenses(run.server)

    run.state.optimizing, run.state.optimized = True, None
    try:
        run.state.optimized = result = await optimize(run.job, run.subject, goal, show)
        return result
    finally:
        run.state.optimizing, run.state.optimization = False, None
