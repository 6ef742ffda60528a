"""A scripted editor, connected to the real server process. It keeps its own texts and positions."""

import asyncio
import re
from contextlib import asynccontextmanager

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient
from pygls.protocol import default_converter

from promptassay.server.documents import path_of
from tests.support.tools import COMMAND

CONVERTER = default_converter()
# lsprotocol would take every code action that has a command for a bare command.
CONVERTER.register_structure_hook(
    lsp.Command | lsp.CodeAction, lambda action, _: CONVERTER.structure(action, lsp.CodeAction)
)
UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def capabilities(encoding):
    return {
        "general": {"positionEncodings": [encoding]},
        "window": {"workDoneProgress": True, "showDocument": {"support": True}},
        "workspace": {
            "applyEdit": True,
            "workspaceEdit": {"documentChanges": True, "resourceOperations": ["create"]},
            "codeLens": {"refreshSupport": True},
        },
        "textDocument": {"hover": {"contentFormat": ["markdown"]}},
    }


class Editor:
    def __init__(self, encoding):
        self.encoding, self.client = (
            encoding,
            LanguageClient("test", "1", converter_factory=lambda: CONVERTER),
        )
        self.texts, self.versions, self.diagnostics = {}, {}, {}
        self.messages, self.questions, self.progress, self.evaluations = [], [], [], []
        self.shown, self.refreshes, self.optimizations = [], [], []
        self.answer, self.settings, self.statuses = None, {}, {}
        self._news = asyncio.Event()

        def on(method, record):
            def handle(params):
                self._news.set()
                return record(params)

            self.client.feature(method)(handle)

        on(
            lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS,
            lambda p: self.diagnostics.update({p.uri: list(p.diagnostics)}),
        )
        on(lsp.WINDOW_SHOW_MESSAGE, lambda p: self.messages.append(p.message))
        on(lsp.WINDOW_SHOW_MESSAGE_REQUEST, self._on_question)
        on(lsp.WINDOW_WORK_DONE_PROGRESS_CREATE, lambda p: None)
        on(lsp.PROGRESS, lambda p: self.progress.append((p.token, p.value)))
        on(lsp.WORKSPACE_APPLY_EDIT, lambda p: lsp.ApplyWorkspaceEditResult(self.apply(p.edit)))
        on(lsp.WINDOW_SHOW_DOCUMENT, self._on_show)
        on(lsp.WORKSPACE_CODE_LENS_REFRESH, self.refreshes.append)
        on(lsp.WORKSPACE_CONFIGURATION, lambda p: [self.settings.get(i.scope_uri) for i in p.items])
        on("promptassay/status", lambda p: self.statuses.update({p.uri: p}))
        on("promptassay/evaluation", lambda p: self.evaluations.append(p.evaluation))
        on("promptassay/optimization", lambda p: self.optimizations.append(p.optimization))

    def _on_show(self, params):
        self.shown.append(params.uri)
        return lsp.ShowDocumentResult(True)

    def _on_question(self, params):
        self.questions.append(params)
        answer = self.answer(params) if callable(self.answer) else self.answer
        return next((action for action in params.actions if action.title == answer), None)

    async def until(self, condition, seconds=30):
        async with asyncio.timeout(seconds):
            while not (result := condition()):
                self._news.clear()
                await self._news.wait()
        return result

    def open(self, path, uri=None, text=None, version=1, language="plaintext"):
        uri = uri or path.as_uri()
        self.texts[uri], self.versions[uri] = text or path.read_bytes().decode(), version
        item = lsp.TextDocumentItem(uri, language, version, self.texts[uri])
        self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        return uri

    def close(self, uri):
        self.client.text_document_did_close(
            lsp.DidCloseTextDocumentParams(lsp.TextDocumentIdentifier(uri))
        )

    def replace(self, uri, old, new):
        start = self.texts[uri].index(old)
        self._change(uri, [(start, start + len(old), new)])

    def _change(self, uri, edits):
        changes = []
        for start, end, new in edits:
            where = lsp.Range(self.position(uri, start), self.position(uri, end))
            changes.append(lsp.TextDocumentContentChangePartial(where, new))
            self.texts[uri] = self.texts[uri][:start] + new + self.texts[uri][end:]
        self.versions[uri] += 1
        document = lsp.VersionedTextDocumentIdentifier(self.versions[uri], uri)
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, changes))

    def save(self, uri):
        self.client.text_document_did_save(
            lsp.DidSaveTextDocumentParams(lsp.TextDocumentIdentifier(uri))
        )

    def write(self, uri):
        """Save, to disk as well."""
        path_of(uri).write_bytes(self.texts[uri].encode())
        self.save(uri)

    async def evaluated(self, uri, seconds=30):
        """Save, and wait until the fixes are out."""
        wanted = len(self.evaluations) + 2
        self.save(uri)
        await self.until(lambda: len(self.evaluations) >= wanted, seconds)
        return self.evaluations[-1]

    async def idle(self):
        """Wait until every piece of work that began has ended."""

        def ended():
            kinds = [value["kind"] for _, value in self.progress]
            return kinds and kinds.count("begin") == kinds.count("end")

        await self.until(ended)

    def _line_starts(self, uri):
        return [0, *(end.end() for end in re.finditer(r"\r\n|\r|\n", self.texts[uri]))]

    def position(self, uri, offset):
        (codec, unit), starts = UNITS[self.encoding], self._line_starts(uri)
        line = sum(start <= offset for start in starts) - 1
        return lsp.Position(line, len(self.texts[uri][starts[line] : offset].encode(codec)) // unit)

    def offset(self, uri, position):
        (codec, unit), starts = UNITS[self.encoding], self._line_starts(uri)
        start = starts[position.line] if position.line < len(starts) else len(self.texts[uri])
        return start + len(
            self.texts[uri][start:].encode(codec)[: position.character * unit].decode(codec)
        )

    def marked(self, uri, where):
        return self.texts[uri][self.offset(uri, where.start) : self.offset(uri, where.end)]

    def apply(self, edit):
        """Like an editor, it refuses an edit that was made for another version.

        It opens a file that is not open, and does not save it.
        """
        edit = CONVERTER.structure(edit, lsp.WorkspaceEdit) if isinstance(edit, dict) else edit
        if edit.changes:
            [(uri, edits)] = edit.changes.items()
        else:
            *creations, change = edit.document_changes
            for creation in creations:
                path_of(creation.uri).touch()
            uri, edits = change.text_document.uri, change.edits
            if change.text_document.version not in (None, self.versions.get(uri)):
                return False
        if uri not in self.texts:
            self.open(path_of(uri), uri)
        spans = [
            (self.offset(uri, e.range.start), self.offset(uri, e.range.end), e.new_text)
            for e in edits
        ]
        self._change(uri, spans[::-1])
        return True

    async def actions(self, uri, where=None, only=None):
        where = where or lsp.Range(lsp.Position(0, 0), self.position(uri, len(self.texts[uri])))
        context = lsp.CodeActionContext(self.diagnostics.get(uri, []), only)
        params = lsp.CodeActionParams(lsp.TextDocumentIdentifier(uri), where, context)
        return await self.client.text_document_code_action_async(params)

    async def fixes(self, uri):
        return [action for action in await self.actions(uri) if action.edit]

    async def _lenses(self, uri):
        found = await self.client.text_document_code_lens_async(
            lsp.CodeLensParams(lsp.TextDocumentIdentifier(uri))
        )
        return [lens.command for lens in found]

    async def lenses(self, uri):
        """Less the size of a call, which is measured in its own time."""
        return [c.title for c in await self._lenses(uri) if c.command != "promptassay.preview"]

    async def has_call_lens(self, uri, title):
        """Asks again whenever the server says that the lenses have changed."""
        while True:
            seen = len(self.refreshes)
            if title in (titles := [command.title for command in await self._lenses(uri)]):
                return
            print(titles)
            await self.until(lambda seen=seen: len(self.refreshes) > seen, 30)

    async def completions(self, uri, position):
        found = await self.client.text_document_completion_async(
            lsp.CompletionParams(lsp.TextDocumentIdentifier(uri), position)
        )
        return {item.label: item for item in found.items} if found else {}

    async def definitions(self, uri, position):
        params = lsp.DefinitionParams(lsp.TextDocumentIdentifier(uri), position)
        return list(await self.client.text_document_definition_async(params) or [])

    async def hover(self, uri, position):
        found = await self.client.text_document_hover_async(
            lsp.HoverParams(lsp.TextDocumentIdentifier(uri), position)
        )
        return found and found.contents.value

    async def hints(self, uri):
        whole = lsp.Range(lsp.Position(0, 0), self.position(uri, len(self.texts[uri])))
        params = lsp.InlayHintParams(lsp.TextDocumentIdentifier(uri), whole)
        return await self.client.text_document_inlay_hint_async(params)

    async def command(self, name, uri, **more):
        params = lsp.ExecuteCommandParams(f"promptassay.{name}", [{"uri": uri, **more}])
        return await self.client.workspace_execute_command_async(params)


@asynccontextmanager
async def connect(
    root, *flags, encoding="utf-16", settings=None, able=None, command=COMMAND, folders=()
):
    editor = Editor(encoding)
    await editor.client.start_io(command, "serve", "--stdio", *flags)
    process = editor.process = editor.client._server
    errors = asyncio.create_task(process.stderr.read())
    params = {
        "capabilities": capabilities(encoding) if able is None else able,
        "processId": None,
        "rootUri": root.as_uri(),
        "initializationOptions": settings,
        "workspaceFolders": [{"uri": folder.as_uri(), "name": folder.name} for folder in folders],
    }
    try:
        editor.initialized = await editor.client.initialize_async(
            CONVERTER.structure(params, lsp.InitializeParams)
        )
        editor.client.initialized(lsp.InitializedParams())
        yield editor
    finally:
        process.stdin.close()
        await asyncio.wait_for(editor.client.stop(), 10)
        log = (await asyncio.wait_for(errors, 10)).decode()
        print(log, end="")
    assert "Traceback" not in log or "JsonRpcInvalidParams" in log
