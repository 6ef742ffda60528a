"""What the first lens shows, as messages, for an editor that has no lenses."""

from pathlib import Path

from lsprotocol import types as lsp

from promptassay.handlers.status import headline
from promptassay.server.app import PromptServer


def tell_instead(server: PromptServer, message: str) -> None:
    lenses = server.supports("text_document.code_lens") or server.supports("workspace.code_lens")
    if not (lenses or server.opts_into("status")):
        server.tell(message, lsp.MessageType.Info)


def tell_standing(server: PromptServer, prompt: Path) -> None:
    if (state := server.states.get(prompt)) and (state.assessment or state.obstacle):
        text = server.documents.get(prompt, state.subject.source).text
        tell_instead(server, f"{prompt.name}: {headline(state, text)}")
