"""The server: its documents, settings and tasks, and the life of its process."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any, NoReturn

from lsprotocol import types as lsp
from pydantic import ValidationError
from pygls.exceptions import JsonRpcInvalidParams
from pygls.io_ import StdoutWriter, run_async
from pygls.lsp.server import LanguageServer

from promptassay import __version__
from promptassay.config import WORKSPACE_FILE, Flags, Lent, find_root, load_config
from promptassay.errors import AssayError
from promptassay.protocol.commands import Arguments, Status
from promptassay.server.documents import Document, path_of
from promptassay.server.editor_model import EditorModel
from promptassay.server.protocol import Protocol
from promptassay.server.questions import Questions, as_message
from promptassay.server.state import PromptState
from promptassay.server.stdin import Stdin
from promptassay.text.files import read_text
from promptassay.text.lines import Encoding
from promptassay.worker import claim_stdout
from promptassay.workflows.engine import Engine
from promptassay.workflows.workspace import Workspace

log = logging.getLogger("promptassay")

Command = Callable[["PromptServer", Arguments, lsp.ProgressToken | None], Awaitable[Any]]


def on_disk(path: Path) -> str:
    return read_text(path) if path.is_file() else ""


class PromptServer(LanguageServer):
    def __init__(self, flags: Flags) -> None:
        super().__init__("promptassay", __version__, protocol_cls=Protocol)
        self.flags, self.engine = flags, Engine()
        self.engine.pool.editor = partial(EditorModel, self.protocol)
        self.lent = Lent()
        self.documents: dict[Path, Document] = {}
        self.states: dict[Path, PromptState] = {}
        self.marked: dict[Path, str] = {}
        """The URI under which each file now has diagnostics."""
        self.statuses: dict[str, Status] = {}
        """As they were last sent, by URI."""
        self.edited: dict[Path, tuple[str, str]] = {}
        """Files that the editor changed for us and may not have saved: the old and new text."""
        self.drafted: dict[Path, str] = {}
        """New tests files whose first run has been started, until they are saved."""
        self.settings: dict[str, Any] = {}
        self.folder_settings: dict[Path, dict[str, Any]] = {}
        """In place of `settings`, where several folders are open."""
        self.untitled: dict[str, Path] = {}
        """For each text that has no file, a path that stands for it."""
        self.settings_known = asyncio.Event()
        self.questions = Questions(self)
        self.declined: set[tuple[Path, str]] = set()
        self._told: set[str] = set()
        self._tasks: dict[Hashable, asyncio.Task[Any]] = {}

    def run(self) -> NoReturn:
        logging.basicConfig(level=logging.WARNING, format="%(name)s: %(message)s")
        self.protocol.set_writer(StdoutWriter(claim_stdout()))
        with suppress(BrokenPipeError, KeyboardInterrupt, SystemExit, EOFError):
            asyncio.run(self._listen())
        os._exit(0 if self.protocol._shutdown else 1)  # the workers end when their pipes close

    async def _listen(self) -> None:
        await run_async(Event(), Stdin(), self.protocol, log, self.report_server_error)

    def supports(self, capability: str) -> Any:
        """A client capability by its dotted path, or None."""
        found: Any = self.client_capabilities
        for name in capability.split("."):
            found = getattr(found, name, None)
        return found

    def opts_into(self, extension: str) -> bool:
        """Whether the client has declared one of our own extensions to the protocol."""
        declared = self.supports("experimental")
        ours = declared.get("promptassay") if isinstance(declared, dict) else None
        return isinstance(ours, dict) and ours.get(extension) is True

    @property
    def encoding(self) -> Encoding:
        negotiated = self.workspace.position_encoding or "utf-16"
        return lsp.PositionEncodingKind(negotiated).value

    def document(self, uri: str) -> Document | None:
        path = self.untitled.get(uri) or path_of(uri)
        return self.documents.get(path) if path else None

    def workspace_of(self, path: Path) -> Workspace:
        """A snapshot of the settings and the open files. Raises if a setting is invalid."""
        uris = [
            self.workspace.root_uri,
            *(folder.uri for folder in self.workspace.folders.values()),
        ]
        opened = [folder.resolve() for uri in uris if uri and (folder := path_of(uri))]
        root = find_root(path.parent, opened)
        self.edited = {p: texts for p, texts in self.edited.items() if on_disk(p) == texts[0]}
        edited = {file: new for file, (_, new) in self.edited.items()}
        own = (self.folder_settings[f] for f in path.parents if f in self.folder_settings)
        config = load_config(
            root, self.flags, next(own, self.settings), edited.get(root / WORKSPACE_FILE)
        )
        texts = edited | {p: document.text for p, document in self.documents.items()}
        return Workspace(replace(config, lent=self.lent), texts)

    def add_command(self, name: str, command: Command) -> None:
        async def handle(params: lsp.ExecuteCommandParams) -> Any:
            given = (params.arguments or [{}])[0]
            try:
                arguments = Arguments.model_validate(given)
            except ValidationError as error:
                first = error.errors()[0]
                problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
                raise JsonRpcInvalidParams(
                    f"{name} takes one object with `uri` ({problem})."
                ) from None
            try:
                return await command(self, arguments, params.work_done_token)
            except AssayError as error:
                self.tell(str(error))
                return None
            finally:
                self.tell_of_the_store()

        self.command(name)(handle)

    def start(self, key: Hashable, work: Coroutine[Any, Any, Any]) -> None:
        """Run in the background, in place of the task that has the same key."""
        self.cancel(key)
        self._tasks[key] = task = asyncio.create_task(work)

        def finished(_: object) -> None:
            if self._tasks.get(key) is task:
                del self._tasks[key]
            if not task.cancelled() and (error := task.exception()):
                log.error("A background task failed", exc_info=error)
                self.tell(
                    f"promptassay hit a bug: {error!r}. The server's log has the details.",
                    once=True,
                )

        task.add_done_callback(finished)

    def cancel(self, key: Hashable) -> None:
        if task := self._tasks.pop(key, None):
            task.cancel()

    def tell(
        self, message: str, kind: lsp.MessageType = lsp.MessageType.Error, *, once: bool = False
    ) -> None:
        """With `once`, a message that each save would repeat is shown only the first time."""
        if not (once and message in self._told):
            self.window_show_message(lsp.ShowMessageParams(kind, as_message(message)))
        if once:
            self._told.add(message)

    def tell_of_the_store(self) -> None:
        for notice in self.engine.take_notices():
            self.tell(notice, lsp.MessageType.Warning, once=True)

    def show(self, uri: str, *, external: bool = False) -> bool:
        """Open a file in the editor, or in the browser. False if the editor cannot be asked to."""
        if able := bool(self.supports("window.show_document.support")):
            self.window_show_document(
                lsp.ShowDocumentParams(uri, external or None, take_focus=True)
            )
        return able

    def retract(self, messages: list[str]) -> None:
        """These troubles are over, so they are news if they come back."""
        self._told.difference_update(messages)
