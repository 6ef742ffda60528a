"""Evaluating on save, and `promptassay.evaluate`."""

import asyncio
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp

from promptassay.errors import AssayError
from promptassay.handlers.diagnostics import publish
from promptassay.handlers.runs import prompt_at, running
from promptassay.handlers.without_lenses import tell_standing
from promptassay.models.budget import OverBudget
from promptassay.protocol.commands import Arguments
from promptassay.server.app import PromptServer


async def on_save(server: PromptServer, saved: Path, pause: float) -> None:
    """A newer save of a prompt or of its tests replaces this one's run."""
    await asyncio.sleep(pause)
    await server.settings_known.wait()
    try:
        workspace = server.workspace_of(saved)
        if workspace.config.evaluate_on_save:
            for path in await asyncio.to_thread(workspace.prompts_of, saved):
                server.start(("save", path), _evaluate_saved(server, path))
    except AssayError as error:
        server.tell(str(error), once=True)


async def _evaluate_saved(server: PromptServer, path: Path) -> None:
    try:
        async with running(server, path, "Evaluating", on_save=True) as run:
            marked = run.subject.problems and any(
                p.severity == "error" for _, p in run.state.problems
            )
            if marked or not run.subject.prompt.template:
                publish(server, path)  # the diagnostics say it all
                return
            assessment = await run.evaluate(None, reuse=True)
            declined = run.job.context.was_declined
    except AssayError as error:
        # Work over a cap is offered by a lens, with its price.
        if not (isinstance(error, OverBudget) and server.supports("text_document.code_lens")):
            server.tell(str(error), once=True)
        return
    if assessment.errors and not declined:
        server.tell(assessment.errors[0], once=True)
    elif assessment.fix_errors and not (assessment.fixes_estimate or declined):
        server.tell(assessment.fix_errors[0], lsp.MessageType.Warning, once=True)


async def command(
    server: PromptServer, arguments: Arguments, token: lsp.ProgressToken | None
) -> Any:
    path = prompt_at(server, arguments.uri)
    return await evaluate_now(server, path, arguments.focus or None, token)


async def evaluate_now(
    server: PromptServer,
    path: Path,
    focus: str | None = None,
    token: lsp.ProgressToken | None = None,
) -> Any:
    """Under a command's caps, as the user asked for it."""
    try:
        async with running(server, path, "Evaluating", token) as run:
            assessment = await run.evaluate(focus, reuse=False)
    except AssayError as error:
        server.tell(str(error))
        return None
    tell_standing(server, path)
    if trouble := [*assessment.errors, *assessment.fix_errors]:
        server.tell(
            trouble[0], lsp.MessageType.Error if assessment.errors else lsp.MessageType.Warning
        )
    return run.wire(assessment)
