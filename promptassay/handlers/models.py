"""The models and keys that the editor lends, and `promptassay.models`: all that would work here."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from promptassay.models.endpoints import alternatives
from promptassay.protocol.commands import EDITOR_MODELS_NOTIFICATION, KEYS_NOTIFICATION, Arguments
from promptassay.server.app import PromptServer
from promptassay.server.documents import path_of

_SMALL = {"mini", "haiku", "flash"}


def register(server: PromptServer) -> None:
    @server.feature(EDITOR_MODELS_NOTIFICATION)
    def lent(params: Any) -> None:
        # The default is a small one, as a large one may count against a quota at each call.
        models = sorted(params.models, key=lambda model: _SMALL.isdisjoint(model.name.split("-")))
        by_name = {model.name: model.id for model in models}
        server.lent = replace(server.lent, models=by_name)

    @server.feature(KEYS_NOTIFICATION)
    def stored(params: Any) -> None:
        server.lent = replace(server.lent, keys={key.variable: key.value for key in params.keys})


async def command(server: PromptServer, arguments: Arguments, _: object) -> Any:
    await server.settings_known.wait()
    config = server.workspace_of(path_of(arguments.uri) or Path.home()).config
    notes = {
        "local": "A small model on this machine. No key. It is downloaded once.",
        "editor": f"The editor's {next(iter(config.lent.models), '')}. No key.",
        **dict.fromkeys(config.user.models, "From your config."),
    }
    found = [(name, notes.get(name, "With your key.")) for name in alternatives(config)]
    found += [(f"editor:{name}", "The editor's. No key.") for name in config.lent.models]
    return [{"name": name, "detail": detail} for name, detail in found]
