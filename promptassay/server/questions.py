"""Questions to the user: as messages, or as code actions once the editor has refused those."""

import asyncio
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException, JsonRpcMethodNotFound
from pygls.lsp.server import LanguageServer

from promptassay.text.prose import printable


def as_message(text: str) -> str:
    """VS Code turns Markdown links in a message into buttons, and messages quote users' files."""
    return printable(text).replace("](", "] (")


@dataclass
class Question:
    text: str
    options: list[str]
    answer: asyncio.Future[str | None] = field(default_factory=asyncio.Future)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    askers: int = 0
    request: asyncio.Task[None] | None = None
    """While it is on screen as a message, which only the user can close."""

    def settle(self, answer: str | None) -> None:
        self.answer.set_result(answer if answer in self.options else None)


class Questions:
    def __init__(self, editor: LanguageServer) -> None:
        self._editor, self._refused = editor, False
        self._open: dict[object, Question] = {}

    async def ask(self, text: str, options: list[str], shared_in: Path | None = None) -> str | None:
        """With `shared_in`, one answer serves all who ask the same in that workspace meanwhile."""
        key = (shared_in, text, *options) if shared_in else object()
        if (question := self._open.get(key)) is None or question.answer.done():
            question = self._open[key] = Question(text, options)
            question.request = None if self._refused else asyncio.create_task(self._show(question))
        question.askers += 1
        self.remind()
        try:
            return await asyncio.shield(question.answer)
        finally:
            question.askers -= 1
            self._open = {k: q for k, q in self._open.items() if q.askers or q.request}
            self.remind()

    @property
    def in_menu(self) -> Question | None:
        """The one that has waited longest for an answer among the code actions."""
        waiting = (q for q in self._open.values() if q.askers and not q.request)
        return next((question for question in waiting if not question.answer.done()), None)

    def remind(self) -> None:
        if question := self.in_menu:
            message = as_message(f"Answer in the code actions: {question.text}")
            self._editor.window_show_message(
                lsp.ShowMessageParams(lsp.MessageType.Warning, message)
            )

    async def _show(self, question: Question) -> None:
        actions = [lsp.MessageActionItem(option) for option in question.options]
        asked = lsp.ShowMessageRequestParams(
            lsp.MessageType.Info, as_message(question.text), actions
        )
        try:
            chosen = await self._editor.window_show_message_request_async(asked)
            question.settle(chosen.title if chosen else None)
        except JsonRpcMethodNotFound:
            self._refused = True
        except JsonRpcException:
            question.settle(None)
        question.request = None
        self.remind()
