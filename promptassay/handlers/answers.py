"""Questions as code actions, for an editor that refuses `window/showMessageRequest`."""

import textwrap
from collections.abc import Iterator

from lsprotocol import types as lsp

from promptassay.protocol.commands import ANSWER, Arguments
from promptassay.server.app import PromptServer
from promptassay.server.questions import as_message

_MENU_WIDTH = 72


async def command(server: PromptServer, arguments: Arguments, _: object) -> None:
    question = server.questions.in_menu
    if question and question.id == arguments.question:
        question.settle(arguments.answer)
    else:
        server.questions.remind()


def menu(server: PromptServer, uri: str) -> Iterator[lsp.CodeAction]:
    """The whole question comes first: a message is cut short, and goes at the next key.

    Its lines answer nothing, so that accepting the first entry by habit consents to nothing.
    """
    if not (held := server.questions.in_menu):
        return

    def entry(title: str, **more: str) -> lsp.CodeAction:
        chosen = lsp.Command(as_message(title), ANSWER, arguments=[{"uri": uri, **more}])
        return lsp.CodeAction(chosen.title, lsp.CodeActionKind.QuickFix, command=chosen)

    yield from map(entry, textwrap.wrap(held.text, _MENU_WIDTH, break_on_hyphens=False))
    yield from (entry(f"→ {option}", question=held.id, answer=option) for option in held.options)
    yield entry("→ Close this question", question=held.id)
