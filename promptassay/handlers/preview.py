"""`promptassay.preview`: the messages that a case sends. No model is called."""

import asyncio
from typing import Any

from lsprotocol import types as lsp

from promptassay.assist.preview import case_at, preview_case, write
from promptassay.assist.target import quiet_job
from promptassay.handlers.runs import prompt_at
from promptassay.protocol.assessment import Source
from promptassay.protocol.commands import Arguments
from promptassay.server.app import PromptServer
from promptassay.workflows.workspace import Subject


async def command(server: PromptServer, arguments: Arguments, _: object) -> Any:
    await server.settings_known.wait()
    path = prompt_at(server, arguments.uri)
    workspace = server.workspace_of(path)
    subject = await asyncio.to_thread(workspace.subject, path)
    which = _at_cursor(server, subject, arguments) if arguments.case is None else arguments.case
    preview = await preview_case(quiet_job(server.engine, workspace), subject, which)
    file = await asyncio.to_thread(write, path, preview)
    if not server.show(file.as_uri()):
        server.tell(f"The preview is in {file}.", lsp.MessageType.Info)
    return preview.model_copy(update={"uri": file.as_uri()}).wire()


def _at_cursor(server: PromptServer, subject: Subject, arguments: Arguments) -> int | None:
    document, cursor = server.document(arguments.uri), arguments.position
    if not (document and cursor):
        return None
    offset = document.lines.offset(max(cursor.line, 0), 0)
    return case_at(subject.suite, Source(path=document.path, text=document.text), offset)
