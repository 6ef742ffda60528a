"""LSP features, a file each: convert, call a workflow, convert back."""

from promptassay.handlers import (
    code_actions,
    code_lens,
    dismiss,
    draft_tests,
    evaluate,
    history,
    hover,
    lifecycle,
    rewrite,
    sync,
)
from promptassay.server.app import PromptServer

_COMMANDS = (evaluate, rewrite, draft_tests, dismiss, history)
_FEATURES = (lifecycle, sync, code_actions, code_lens, hover)


def register_all(server: PromptServer) -> None:
    for feature in (*_FEATURES, *_COMMANDS):
        feature.register(server)
