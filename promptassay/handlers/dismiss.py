"""`promptassay.dismiss`: hides a finding, here and in CI."""

from typing import Any

from lsprotocol import types as lsp

from promptassay.config import WORKSPACE_FILE
from promptassay.errors import AssayError
from promptassay.handlers.diagnostics import recheck_all
from promptassay.handlers.edits import change_other_file, no_change, other_file
from promptassay.handlers.runs import prompt_at
from promptassay.protocol.commands import Arguments
from promptassay.server.app import PromptServer
from promptassay.workflows.dismiss import with_dismissed


async def command(server: PromptServer, arguments: Arguments, _: object) -> Any:
    try:
        wanted, prompt = arguments.improvement_id or "", prompt_at(server, arguments.uri)
        config = server.workspace_of(prompt).config
        notes = {
            mark.id: f"{mark.code} in {config.relative(path)}"
            for path, state in server.states.items()
            for mark in [
                *(p for _, p in state.problems),
                *(state.shown.findings if state.shown else ()),
            ]
        }
        if wanted not in notes:
            raise AssayError(f"{prompt.name} has no finding `{wanted}`.")
        settings = other_file(server, config.root / WORKSPACE_FILE)
        text = with_dismissed(settings.text, wanted, notes[wanted])
        summary = f"Dismissed in {WORKSPACE_FILE}."
        change = await change_other_file(
            server, settings.path, text, summary, apply=arguments.apply
        )
    except AssayError as error:
        return no_change(server, str(error), lsp.MessageType.Error)
    recheck_all(server)
    return change.wire()
