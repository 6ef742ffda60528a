"""One save's or command's work on a snapshot, and how its results reach the editor."""

import asyncio
import gc
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from lsprotocol import types as lsp

from promptassay.errors import AssayError
from promptassay.handlers.diagnostics import (
    forget_if_closed,
    models_for,
    publish,
    recheck,
    refresh_lenses,
    take_in,
)
from promptassay.handlers.without_lenses import tell_standing
from promptassay.models.budget import OverBudget
from promptassay.models.openai_compatible import load_client
from promptassay.protocol.assessment import Assessment
from promptassay.protocol.commands import EVALUATION_NOTIFICATION
from promptassay.server.app import PromptServer
from promptassay.server.documents import Document, path_of
from promptassay.server.editor_host import EditorHost
from promptassay.server.state import PromptState
from promptassay.workflows.engine import Job
from promptassay.workflows.workspace import Subject

if TYPE_CHECKING:
    from promptassay.workflows.evaluate import Stage

_run_numbers = itertools.count(1)


def prompt_at(server: PromptServer, uri: str) -> Path:
    """The prompt that a command means: the file itself, or the one whose tests it holds."""
    if not (path := path_of(uri)):
        raise AssayError("Save this text as a file first.")
    return next(iter(server.workspace_of(path).prompts_of(path)), path)


def snapshot(server: PromptServer, path: Path) -> Document:
    if path in server.documents:
        return server.documents[path]
    return Document(
        path.as_uri(), path, server.workspace_of(path).text(path), None, server.encoding
    )


@dataclass(frozen=True)
class Run:
    server: PromptServer
    document: Document
    subject: Subject
    job: Job
    state: PromptState
    number: int

    async def evaluate(self, focus: str | None, *, reuse: bool) -> Assessment:
        from promptassay.workflows.evaluate import evaluate

        try:
            return await evaluate(self.job, self.subject, focus, reuse=reuse, listener=self.show)
        except AssayError as error:
            if self._is_newest:
                self.state.obstacle = str(error)
                self.state.estimate = str(error.estimate) if isinstance(error, OverBudget) else None
            raise

    async def recall(self) -> None:
        """Show this text's result if it is known without a call, unless it is shown already."""
        from promptassay.workflows.evaluate import recall

        last = self.state.assessment
        if not last or last.prompt.text != self.document.text:
            known = await recall(self.job, self.subject, last.focus if last else None)
            if known and self._is_newest:
                self.state.assessment, self.state.measured_on = known, None
                publish(self.server, self.document.path)

    def wire(self, assessment: Assessment) -> dict[str, object]:
        return assessment.evaluation(
            replace(self.document, text=assessment.prompt.text).lines
        ).wire()

    @property
    def _is_newest(self) -> bool:
        return self.number >= self.state.newest_run

    def show(self, stage: "Stage", assessment: Assessment) -> None:
        """A slow older run never overwrites a newer one."""
        if not self._is_newest:
            return
        state, server = self.state, self.server
        state.newest_run = self.number
        if stage == "running":
            state.streaming = assessment
        else:
            if not assessment.errors:
                server.retract(
                    [state.obstacle or "", *(state.assessment.errors if state.assessment else [])]
                )
            state.measured_on = models_for(self.job.context.config, self.subject)
            state.assessment, state.streaming, state.obstacle, state.estimate = (
                assessment,
                None,
                None,
                None,
            )
        publish(server, self.document.path)
        if stage == "measured":
            tell_standing(server, self.document.path)
        if stage != "running":
            server.protocol.notify(
                EVALUATION_NOTIFICATION,
                {"uri": self.document.uri, "evaluation": self.wire(assessment)},
            )


@cache
def _import_what_runs_need() -> None:
    """On the loop, the first run's imports would hold up requests for a tenth of a second."""
    load_client()
    for workflow in ("evaluate", "fixing.fixes"):
        import_module(f"promptassay.workflows.{workflow}")
    gc.freeze()  # or each full collection would go through all of that


@asynccontextmanager
async def running(
    server: PromptServer,
    path: Path,
    title: str,
    token: lsp.ProgressToken | None = None,
    *,
    on_save: bool = False,
) -> AsyncIterator[Run]:
    await server.settings_known.wait()
    document, workspace, number = (
        snapshot(server, path),
        server.workspace_of(path),
        next(_run_numbers),
    )
    state, subject = await take_in(server, workspace, path)
    await asyncio.to_thread(_import_what_runs_need)
    task = asyncio.current_task()
    assert task

    def on_waiting(step: int) -> None:
        state.questions += step
        refresh_lenses(server)

    title, root = f"{title} {path.name}", workspace.config.root
    host = EditorHost(server, root, title, token, on_save=on_save, on_waiting=on_waiting)
    job = server.engine.job(
        workspace, host, server.engine.budget(workspace, "save" if on_save else "command")
    )
    state.runs.append(task)
    try:
        with host:
            refresh_lenses(server)
            yield Run(server, document, subject, job, state, number)
    finally:
        state.runs.remove(task)
        state.measured = False  # the user may have chosen another model
        if state.newest_run == number and state.streaming:
            state.streaming = None
            publish(server, path)
        if state.closed:
            forget_if_closed(server, path)
        elif server.documents.get(path, document).text != document.text:
            recheck(server, path)  # an undo may have led back to a text with a stored result
        refresh_lenses(server)
        if on_save and not (state.running or task.cancelling()):
            tell_standing(server, path)
        for notice in (*workspace.config.notices, *job.context.notices):
            server.tell(notice, lsp.MessageType.Info, once=True)
        server.tell_of_the_store()
