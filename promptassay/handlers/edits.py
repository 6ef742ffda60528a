"""Changes to a prompt, as edits that are tied to the version they were made for."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from lsprotocol.converters import get_converter

from promptassay.errors import AssayError
from promptassay.handlers.runs import running, snapshot
from promptassay.protocol.commands import CONFIRM_EDIT_REQUEST, Change
from promptassay.server.app import PromptServer, on_disk
from promptassay.server.documents import Document
from promptassay.server.questions import as_message
from promptassay.text.diff import diff, shrink
from promptassay.text.files import create_text
from promptassay.text.spans import Edit


def workspace_edit(
    server: PromptServer, document: Document, edits: Iterable[Edit]
) -> lsp.WorkspaceEdit:
    smallest = sorted((shrink(document.text, edit) for edit in edits), key=lambda edit: edit.span)
    # To Neovim an empty file has one line. Unless that is replaced, it stays as a blank last one.
    whole = None if document.text else lsp.Range(lsp.Position(0, 0), lsp.Position(1, 0))
    changes = [lsp.TextEdit(whole or document.range(edit.span), edit.text) for edit in smallest]
    if not server.supports("workspace.workspace_edit.document_changes"):
        return lsp.WorkspaceEdit(changes={document.uri: changes})
    versioned = lsp.OptionalVersionedTextDocumentIdentifier(document.uri, document.version)
    return lsp.WorkspaceEdit(document_changes=[lsp.TextDocumentEdit(versioned, changes)])


def no_change(
    server: PromptServer, summary: str, kind: lsp.MessageType, version: int | None = None
) -> dict[str, Any]:
    server.tell(summary, kind)
    return Change(edit=None, version=version, summary=summary, applied=False).wire()


async def propose(
    server: PromptServer, made_for: Document, text: str, version: int, summary: str, *, apply: bool
) -> dict[str, Any]:
    """A change that the user has not seen. A client that can show it as a diff does so first."""
    unchanged = server.documents.get(made_for.path, made_for).text == made_for.text
    if apply and unchanged and server.opts_into("confirmEdits"):
        params = {"uri": made_for.uri, "text": text, "version": version}
        params["summary"] = as_message(summary)
        if await server.protocol.send_request_async(CONFIRM_EDIT_REQUEST, params) is not True:
            kept = f"v{version} was not applied. It stays in the history."
            return no_change(server, kept, lsp.MessageType.Info, version)
    return await change_to(server, made_for, text, version, summary, apply=apply)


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
        applied = await _apply(server, edit, f"promptassay v{version}")
        summary += (
            "" if applied else f" The editor did not apply it. Restore v{version} from the history."
        )
        server.tell(summary, lsp.MessageType.Info if applied else lsp.MessageType.Warning)
    return Change(
        edit=get_converter().unstructure(edit), version=version, summary=summary, applied=applied
    ).wire()


async def change_other_file(
    server: PromptServer, path: Path, text: str, summary: str, *, apply: bool
) -> Change:
    """For a file that is no prompt, and that may not be there yet."""
    document, saved = other_file(server, path), on_disk(path)
    edit = workspace_edit(server, document, diff(document.text, text))
    if not (path.exists() or path in server.documents or path in server.edited):
        if "create" in (server.supports("workspace.workspace_edit.resource_operations") or ()):
            new = lsp.CreateFile(document.uri, options=lsp.CreateFileOptions(ignore_if_exists=True))
            changes = [new, *(edit.document_changes or ())]
            edit = lsp.WorkspaceEdit(document_changes=changes) if edit.document_changes else edit
        elif apply:
            create_text(path, "")  # this editor can only change a file that is there
    applied = apply and await _apply(server, edit, "promptassay")
    if applied:
        server.edited[path] = (saved, text)
    elif apply:
        server.tell(summary := f"The editor did not change {path.name}.", lsp.MessageType.Warning)
    wire = get_converter().unstructure(edit)
    return Change(edit=wire, version=None, summary=summary, applied=applied, uri=document.uri)


def other_file(server: PromptServer, path: Path) -> Document:
    """As the editor holds it, as far as is known."""
    text = server.edited[path][1] if path in server.edited else on_disk(path)
    return server.documents.get(path) or Document(path.as_uri(), path, text, None, server.encoding)


async def _apply(server: PromptServer, edit: lsp.WorkspaceEdit, label: str) -> bool:
    if not server.supports("workspace.apply_edit"):
        return False
    return (
        await server.workspace_apply_edit_async(lsp.ApplyWorkspaceEditParams(edit, label))
    ).applied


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
