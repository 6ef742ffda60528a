"""Opening, changing, saving and closing. Only a save may call a model."""

from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from lsprotocol import types as lsp

from promptassay.config import WORKSPACE_FILE
from promptassay.errors import AssayError
from promptassay.handlers.diagnostics import forget_if_closed, recheck, recheck_all
from promptassay.handlers.edits import follow_up_if_ours, other_file
from promptassay.handlers.evaluate import on_save
from promptassay.prompt.formats import could_be_prompt
from promptassay.protocol.assessment import digest
from promptassay.server.app import PromptServer
from promptassay.server.documents import Document, path_of

_PAUSE_AFTER_AUTOSAVE = 2.0
_SUFFIXES = {"prompt": ".prompt", "dotprompt": ".prompt", "prompty": ".prompty"}


def register(server: PromptServer) -> None:
    autosaving: set[Path] = set()

    @server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: lsp.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        if path := path_of(item.uri) or _stand_in(server, item):
            server.documents[path] = Document(
                item.uri, path, item.text, item.version, server.encoding
            )
            recheck(server, path, at_once=True)

    @server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: lsp.DidChangeTextDocumentParams) -> None:
        if document := server.document(params.text_document.uri):
            server.documents[document.path] = document.changed(
                params.content_changes, params.text_document.version
            )
            follow_up_if_ours(server, server.documents[document.path])
            server.cancel(("pause", document.path))
            recheck(server, document.path)

    @server.feature(lsp.TEXT_DOCUMENT_WILL_SAVE)
    def will_save(params: lsp.WillSaveTextDocumentParams) -> None:
        if document := server.document(params.text_document.uri):
            timed = params.reason == lsp.TextDocumentSaveReason.AfterDelay
            (autosaving.add if timed else autosaving.discard)(document.path)

    @server.feature(lsp.TEXT_DOCUMENT_DID_SAVE, lsp.SaveOptions(include_text=False))
    def saved(params: lsp.DidSaveTextDocumentParams) -> None:
        if path := path_of(params.text_document.uri):
            if path.name == WORKSPACE_FILE:
                server.edited.pop(path, None)
                recheck_all(server)
            pause = _PAUSE_AFTER_AUTOSAVE if path in autosaving else 0
            autosaving.discard(path)
            if _is_as_drafted(server, path):
                return
            server.start(
                ("pause", path) if pause else ("saved", path), on_save(server, path, pause)
            )

    @server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: lsp.DidCloseTextDocumentParams) -> None:
        if document := server.document(params.text_document.uri):
            del server.documents[document.path]
            server.untitled.pop(document.uri, None)
            server.edited.pop(document.path, None)
            server.cancel(("check", document.path))
            forget_if_closed(server, document.path)


def _stand_in(server: PromptServer, item: lsp.TextDocumentItem) -> Path | None:
    """An untitled text is a prompt if its name or its language says so. It is never run."""
    scheme, _, name = item.uri.partition(":")
    name = PurePosixPath(unquote(name)).name
    suffix = "" if could_be_prompt(Path(name)) else _SUFFIXES.get(str(item.language_id))
    if scheme != "untitled" or suffix is None:
        return None
    folder = path_of(server.workspace.root_uri or "") or Path.home()
    server.untitled[item.uri] = path = (
        folder.resolve() / f"untitled-{digest(item.uri)[:6]}-{name}{suffix}"
    )
    return path


def _is_as_drafted(server: PromptServer, path: Path) -> bool:
    """The first save of drafted tests must neither cancel nor repeat the run that they have."""
    try:
        return path in server.drafted and server.drafted.pop(path) == other_file(server, path).text
    except AssayError:
        return False
