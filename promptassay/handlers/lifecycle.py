"""Start-up, settings, and leaving when the editor has."""

import asyncio
import contextlib
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from promptassay.handlers import helix
from promptassay.handlers.diagnostics import recheck_all
from promptassay.handlers.disk import watch
from promptassay.server.app import PromptServer
from promptassay.server.documents import path_of

_SECTION = "promptassay"
_CLIENTS_OWN = ("server", "trace", "previewRewrites")


def register(server: PromptServer) -> None:
    initial: dict[str, Any] = {}

    def given(settings: Any) -> dict[str, Any]:
        return initial | {k: v for k, v in _section(settings).items() if v not in (None, "")}

    def adopt(settings: Any, by_folder: Mapping[Path, Any] | None = None) -> None:
        server.settings = given(settings)
        server.folder_settings = {f: given(own) for f, own in (by_folder or {}).items() if own}
        recheck_all(server)

    async def pull() -> None:
        try:
            if server.supports("workspace.configuration"):
                uris = [*server.workspace.folders] if len(server.workspace.folders) > 1 else []
                items = [lsp.ConfigurationItem(uri, _SECTION) for uri in [None, *uris]]
                with contextlib.suppress(JsonRpcException, TimeoutError):
                    asked = server.workspace_configuration_async(lsp.ConfigurationParams(items))
                    common, *own = await asyncio.wait_for(asked, 5) or [None]
                    paths = zip(map(path_of, uris), own, strict=False)
                    adopt(common, {path.resolve(): found for path, found in paths if path})
        finally:
            if not ((task := asyncio.current_task()) and task.cancelling()):  # for a newer one
                server.settings_known.set()

    def pull_anew() -> None:
        server.settings_known.clear()  # or a save could run under settings that no longer hold
        server.start("settings", pull())

    @server.feature(lsp.INITIALIZE)
    def initialize(params: lsp.InitializeParams) -> None:
        helix.allow_for(server, params)
        initial.update(_section(params.initialization_options))
        server.settings = dict(initial)
        if params.process_id and sys.platform != "win32" and _is_running(params.process_id):
            server.start("watch the editor", _leave_with(params.process_id))

    @server.feature(lsp.INITIALIZED)
    def initialized(_: lsp.InitializedParams) -> None:
        server.start("settings", pull())
        server.start("watch the disk", watch(server))

    @server.feature(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def folders_changed(_: lsp.DidChangeWorkspaceFoldersParams) -> None:
        recheck_all(server)
        pull_anew()

    @server.feature(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def changed(params: lsp.DidChangeConfigurationParams) -> None:
        is_whole = isinstance(params.settings, dict) and _SECTION in params.settings
        if is_whole and not server.folder_settings:
            server.cancel("settings")
            adopt(params.settings)
            server.settings_known.set()
        else:
            pull_anew()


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
