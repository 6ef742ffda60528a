"""LSP features, a file each: convert, call a workflow, convert back."""

from promptassay.handlers import (
    code_actions,
    code_lens,
    evaluate,
    history,
    hover,
    lifecycle,
    rewrite,
    sync,
)
from promptassay.server.app import PromptServer


def register_all(server: PromptServer) -> None:
    for feature in (lifecycle, sync, evaluate, rewrite, history, code_actions, code_lens, hover):
        feature.register(server)
