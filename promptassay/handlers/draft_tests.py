"""`promptassay.draftTests`: from no tests to a first run, in one action."""

from typing import Any

from lsprotocol import types as lsp

from promptassay.errors import AssayError
from promptassay.handlers.edits import change_other_file, no_change, other_file
from promptassay.handlers.evaluate import evaluate_now
from promptassay.handlers.runs import prompt_at, running
from promptassay.protocol.commands import Arguments
from promptassay.server.app import PromptServer
from promptassay.workflows.draft_tests import draft_tests


async def command(
    server: PromptServer, arguments: Arguments, token: lsp.ProgressToken | None
) -> Any:
    try:
        prompt = prompt_at(server, arguments.uri)
        async with running(server, prompt, "Drafting tests for", token) as run:
            tests = await draft_tests(run.job, run.subject)
        if server.workspace_of(prompt).files.exists(tests.path):
            raise AssayError(f"{tests.path.name} was made in the meantime, so it was left alone.")
        summary = f"{tests.path.name} is model-written. Review its cases."
        change = await change_other_file(
            server, tests.path, tests.text, summary, apply=arguments.apply
        )
    except AssayError as error:
        return no_change(server, str(error), lsp.MessageType.Error)
    if change.applied and change.uri:
        server.tell(summary, lsp.MessageType.Info)
        server.show(change.uri)
        server.drafted[tests.path] = other_file(server, tests.path).text
        # Under a save's key, so that saving a change replaces this run.
        server.start(("save", prompt), evaluate_now(server, prompt))
    return change.wire()
