"""`promptassay.applyPatch`: what a quick fix does, for a client's own view of the results."""

from typing import Any

from lsprotocol import types as lsp

from promptassay.errors import AssayError
from promptassay.handlers.edits import change_to, no_change
from promptassay.handlers.runs import prompt_at, snapshot
from promptassay.protocol.commands import Arguments
from promptassay.server.app import PromptServer
from promptassay.text.spans import apply


async def command(server: PromptServer, arguments: Arguments, _: object) -> Any:
    try:
        document = snapshot(server, path := prompt_at(server, arguments.uri))
        patches = server.states[path].patches(document.text) if path in server.states else []
        if not (patch := next((p for p in patches if p.id == arguments.patch_id), None)):
            raise AssayError(f"That fix no longer fits {path.name}. Save it to get new ones.")
        text, history = apply(document.text, [patch.edit]), server.engine.history
        history.record(path, document.text, "before fix")
        version = history.record(path, text, "fix", patch.title)
    except AssayError as error:
        return no_change(server, str(error), lsp.MessageType.Warning)
    summary = f"v{version}: {patch.title}."
    return await change_to(server, document, text, version, summary, apply=arguments.apply)
