"""LSP features, a file each: convert, call a workflow, convert back.

A workflow that needs the judge or the writer is imported where it is called, so that the first
diagnostics do not wait for those.
"""

from promptassay.handlers import (
    answers,
    apply_patch,
    blame,
    cancel,
    code_actions,
    code_lens,
    compare,
    completion,
    definition,
    disk,
    dismiss,
    draft_tests,
    evaluate,
    history,
    hover,
    lifecycle,
    models,
    optimize,
    panel,
    preview,
    report,
    results,
    rewrite,
    sync,
)

_COMMANDS = (
    evaluate,
    compare,
    rewrite,
    optimize,
    blame,
    draft_tests,
    dismiss,
    history,
    preview,
    report,
    results,
    apply_patch,
    cancel,
    models,
    panel,
)
_FEATURES = (lifecycle, sync, disk, code_actions, code_lens, hover, completion, definition)


def register_all(server: answers.AskingServer) -> None:
    answers.register(server)
    for feature in (*_FEATURES, *_COMMANDS):
        feature.register(server)
