"""Start-up, settings, and leaving when the editor has."""

import asyncio
import contextlib
import os
import sys
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from promptassay.handlers.diagnostics import recheck_all
from promptassay.server.app import PromptServer

_SECTION = "promptassay"
_CLIENTS_OWN = ("server", "trace")


def register(server: PromptServer) -> None:
    initial: dict[str, Any] = {}

    def adopt(settings: Any) -> None:
        given = {key: value for key, value in _section(settings).items() if value not in (None, "")}
        server.settings = initial | given
        recheck_all(server)

    async def pull() -> None:
        try:
            if server.supports("workspace.configuration"):
                wanted = lsp.ConfigurationParams([lsp.ConfigurationItem(section=_SECTION)])
                with contextlib.suppress(JsonRpcException, TimeoutError):
                    answer = await asyncio.wait_for(server.workspace_configuration_async(wanted), 5)
                    adopt(answer[0] if answer else None)
        finally:
            server.settings_known.set()

    @server.feature(lsp.INITIALIZE)
    def initialize(params: lsp.InitializeParams) -> None:
        initial.update(_section(params.initialization_options))
        server.settings = dict(initial)
        if params.process_id and sys.platform != "win32" and _is_running(params.process_id):
            server.start("watch the editor", _leave_with(params.process_id))

    @server.feature(lsp.INITIALIZED)
    def initialized(_: lsp.InitializedParams) -> None:
        server.start("settings", pull())

    @server.feature(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def changed(params: lsp.DidChangeConfigurationParams) -> None:
        if isinstance(params.settings, dict) and _SECTION in params.settings:
            server.cancel("settings")
            adopt(params.settings)
            server.settings_known.set()
        else:
            server.start("settings", pull())


def _section(settings: Any) -> dict[str, Any]:
    section = settings.get(_SECTION, settings) if isinstance(settings, dict) else None
    return (
        {k: v for k, v in section.items() if k not in _CLIENTS_OWN}
        if isinstance(section, dict)
        else {}
    )


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


async def _leave_with(editor: int) -> None:
    """Standard input closing is not enough: another child of the editor may hold it open."""
    while _is_running(editor):
        await asyncio.sleep(2)
    os._exit(1)
