"""`promptassay.history` and `promptassay.restoreVersion`."""

from typing import Any

from lsprotocol import types as lsp

from promptassay.errors import AssayError
from promptassay.handlers.edits import change_to, no_change
from promptassay.handlers.runs import prompt_at, snapshot
from promptassay.protocol.assessment import Source, digest
from promptassay.protocol.commands import Arguments
from promptassay.server.app import PromptServer
from promptassay.workflows.versions import list_versions, restore

_VERSIONS_OFFERED = 5


def _current(server: PromptServer, uri: str) -> Source:
    document = snapshot(server, prompt_at(server, uri))
    return Source(path=document.path, text=document.text)


async def command(server: PromptServer, arguments: Arguments, _: object) -> Any:
    versions = list_versions(server.engine.history, _current(server, arguments.uri))
    return [version.wire() for version in versions]


async def restore_version(server: PromptServer, arguments: Arguments, _: object) -> Any:
    try:
        wanted = arguments.version or await _pick(server, _current(server, arguments.uri))
        document = snapshot(server, prompt_at(server, arguments.uri))
        if arguments.base not in (None, digest(document.text)):
            raise AssayError(f"{document.path.name} has just changed, so nothing was replaced.")
        number, text = restore(
            server.engine.history, Source(path=document.path, text=document.text), wanted
        )
    except AssayError as error:
        return no_change(server, str(error), lsp.MessageType.Warning)
    if text == document.text:
        return no_change(server, f"The text already is v{number}.", lsp.MessageType.Info, number)
    summary = f"{'Applied' if arguments.base else 'Restored'} v{number}."
    return await change_to(server, document, text, number, summary, apply=arguments.apply)


async def _pick(server: PromptServer, current: Source) -> int:
    others = [
        version for version in list_versions(server.engine.history, current) if not version.current
    ]
    options = {
        f"v{v.version}: {v.summary or v.origin}": v.version for v in others[:_VERSIONS_OFFERED]
    }
    if not options:
        raise AssayError(f"{current.path.name} has no other version.")
    if answer := await server.questions.ask(
        f"Restore which version of {current.path.name}?", list(options)
    ):
        return options[answer]
    raise AssayError("No version was chosen, so nothing was restored.")
