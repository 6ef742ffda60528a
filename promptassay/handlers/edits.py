"""Changes to a prompt, as edits that are tied to the version they were made for."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from lsprotocol import types as lsp
from lsprotocol.converters import get_converter

from promptassay.errors import AssayError
from promptassay.handlers.runs import running, snapshot
from promptassay.protocol.commands import Change
from promptassay.server.app import PromptServer
from promptassay.server.documents import Document
from promptassay.text.diff import diff, shrink
from promptassay.text.spans import Edit


def workspace_edit(
    server: PromptServer, document: Document, edits: Iterable[Edit]
) -> lsp.WorkspaceEdit:
    smallest = sorted((shrink(document.text, edit) for edit in edits), key=lambda edit: edit.span)
    changes = [lsp.TextEdit(document.range(edit.span), edit.text) for edit in smallest]
    if not server.supports("workspace.workspace_edit.document_changes"):
        return lsp.WorkspaceEdit(changes={document.uri: changes})
    versioned = lsp.OptionalVersionedTextDocumentIdentifier(document.uri, document.version)
    return lsp.WorkspaceEdit(document_changes=[lsp.TextDocumentEdit(versioned, changes)])


def no_change(
    server: PromptServer, summary: str, kind: lsp.MessageType, version: int | None = None
) -> dict[str, Any]:
    server.tell(summary, kind)
    return Change(edit=None, version=version, summary=summary, applied=False).wire()


async def change_to(
    server: PromptServer, made_for: Document, text: str, version: int, summary: str, *, apply: bool
) -> dict[str, Any]:
    """`text` is already stored as `version`, so nothing is lost if it cannot be applied."""
    try:
        document = snapshot(server, made_for.path)
    except AssayError:
        document = None
    if not document or document.text != made_for.text:
        late = (
            f"{made_for.path.name} changed in the meantime, so v{version} was not applied. "
            "Restore it from the history."
        )
        return no_change(server, f"{late} {summary}", lsp.MessageType.Warning, version)

    edit, applied = workspace_edit(server, document, diff(document.text, text)), False
    if state := server.states.get(document.path):
        state.offer(text, document.text)
    if apply:
        request = lsp.ApplyWorkspaceEditParams(edit, label=f"promptassay v{version}")
        applied = (
            bool(server.supports("workspace.apply_edit"))
            and (await server.workspace_apply_edit_async(request)).applied
        )
        summary += (
            "" if applied else f" The editor did not apply it. Restore v{version} from the history."
        )
        server.tell(summary, lsp.MessageType.Info if applied else lsp.MessageType.Warning)
    return Change(
        edit=get_converter().unstructure(edit), version=version, summary=summary, applied=applied
    ).wire()


def follow_up_if_ours(server: PromptServer, document: Document) -> None:
    """LSP does not report that an edit was applied, but the text shows it."""
    state = server.states.get(document.path)
    if not (state and (offer := state.offered.pop(document.text, None))):
        return
    before, title = offer
    try:
        if title:  # a rewrite's texts are stored already
            server.engine.history.record(document.path, before, "before fix")
            server.engine.history.record(document.path, document.text, "fix", title)
    except AssayError as error:
        server.tell(str(error))

    async def show_its_result() -> None:
        with suppress(AssayError):  # the next save says what is wrong
            async with running(server, document.path, "Checking", on_save=True) as run:
                await run.recall()

    server.start(("recall", document.path), show_its_result())
