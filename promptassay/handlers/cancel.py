"""`promptassay.cancel`, for a client that cannot cancel a progress report."""

from typing import Any

from promptassay.handlers.runs import prompt_at
from promptassay.handlers.without_lenses import tell_instead
from promptassay.protocol.commands import Arguments
from promptassay.server.app import PromptServer


async def command(server: PromptServer, arguments: Arguments, _: object) -> Any:
    state = server.states.get(prompt_at(server, arguments.uri))
    stopped = sum(task.cancel() for task in state.runs) if state else 0
    tell_instead(server, "Cancelled." if stopped else "Nothing is running.")
    return stopped
