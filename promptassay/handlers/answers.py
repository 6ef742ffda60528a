"""Questions as code actions, for an editor that refuses `window/showMessageRequest`."""

import asyncio
import textwrap
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcMethodNotFound

from promptassay.config import Flags
from promptassay.protocol.commands import ANSWER, Arguments
from promptassay.server.app import PromptServer, as_message

_MENU_WIDTH = 72


@dataclass
class _Question:
    text: str
    options: list[str]
    answer: asyncio.Future[str | None]
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    askers: int = 0


class AskingServer(PromptServer):
    """Once the editor has refused a question, each waits in its menu of code actions."""

    def __init__(self, flags: Flags) -> None:
        super().__init__(flags)
        self.waiting: dict[str, _Question] = {}
        self._refused = False

    def window_show_message_request(
        self,
        params: lsp.ShowMessageRequestParams,
        callback: Callable[[lsp.MessageActionItem | None], None] | None = None,
    ) -> Future[lsp.MessageActionItem | None]:
        def note(asked: Future[lsp.MessageActionItem | None]) -> None:
            if not asked.cancelled() and isinstance(asked.exception(), JsonRpcMethodNotFound):
                self._refused = True

        asked = super().window_show_message_request(params, callback)
        asked.add_done_callback(note)
        return asked

    async def ask(self, question: str, options: list[str]) -> str | None:
        answer = None if self._refused else await super().ask(question, options)
        if not self._refused:
            return answer
        held = self.waiting.setdefault(question, _Question(question, options, asyncio.Future()))
        held.askers += 1
        self.remind()
        try:
            return await asyncio.shield(held.answer)
        finally:
            held.askers -= 1
            if not held.askers:
                del self.waiting[question]
                self.remind()

    @property
    def question(self) -> _Question | None:
        """The one that has waited longest."""
        return next((held for held in self.waiting.values() if not held.answer.done()), None)

    def remind(self) -> None:
        if held := self.question:
            self.tell(f"Answer in the code actions: {held.text}", lsp.MessageType.Warning)


def register(server: AskingServer) -> None:
    async def answer(_: PromptServer, arguments: Arguments, __: object) -> None:
        held = server.question
        if held and held.id == arguments.question:
            held.answer.set_result(arguments.answer if arguments.answer in held.options else None)
        else:
            server.remind()

    server.add_command(ANSWER, answer)


def menu(server: AskingServer, uri: str) -> Iterator[lsp.CodeAction]:
    """The whole question comes first: a message is cut short, and goes at the next key.

    Its lines answer nothing, so that accepting the first entry by habit consents to nothing.
    """
    if not (held := server.question):
        return

    def entry(title: str, **more: str) -> lsp.CodeAction:
        command = lsp.Command(as_message(title), ANSWER, arguments=[{"uri": uri, **more}])
        return lsp.CodeAction(command.title, lsp.CodeActionKind.QuickFix, command=command)

    yield from map(entry, textwrap.wrap(held.text, _MENU_WIDTH, break_on_hyphens=False))
    yield from (entry(f"→ {option}", question=held.id, answer=option) for option in held.options)
    yield entry("→ Close this question", question=held.id)
