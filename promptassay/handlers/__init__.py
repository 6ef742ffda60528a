"""LSP features and commands, a file each: convert, call a workflow, convert back."""

import asyncio
from pkgutil import resolve_name
from typing import Any

from promptassay.handlers import (
    code_actions,
    code_lens,
    completion,
    definition,
    disk,
    hover,
    inlay_hints,
    lifecycle,
    models,
    sync,
)
from promptassay.protocol import commands
from promptassay.server.app import Command, PromptServer

_FEATURES = (
    *(lifecycle, sync, disk, models),
    *(code_actions, code_lens, hover, completion, definition, inlay_hints),
)
_COMMANDS = {
    commands.EVALUATE: "evaluate:command",
    commands.COMPARE: "compare:command",
    commands.REWRITE: "rewrite:command",
    commands.ITERATE: "rewrite:iterate",
    commands.OPTIMIZE: "optimize:command",
    commands.BLAME: "blame:command",
    commands.DRAFT_TESTS: "draft_tests:command",
    commands.DISMISS: "dismiss:command",
    commands.HISTORY: "history:command",
    commands.RESTORE: "history:restore_version",
    commands.PREVIEW: "preview:command",
    commands.SHOW_REPORT: "report:command",
    commands.SHOW_RESULTS: "results:command",
    commands.PANEL: "panel:command",
    commands.APPLY_PATCH: "apply_patch:command",
    commands.CANCEL: "cancel:command",
    commands.MODELS: "models:command",
    commands.ANSWER: "answers:command",
}


def register_all(server: PromptServer) -> None:
    for feature in _FEATURES:
        feature.register(server)
    for name, place in _COMMANDS.items():
        server.add_command(name, _on_first_use(f"{__name__}.{place}"))


def _on_first_use(place: str) -> Command:
    """Neither the first diagnostics nor the loop should wait for a command's imports."""
    loaded: Command | None = None

    async def command(*arguments: Any) -> Any:
        nonlocal loaded
        loaded = found = loaded or await asyncio.to_thread(resolve_name, place)
        return await found(*arguments)

    return command
