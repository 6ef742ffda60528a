"""What a process need not import or keep. That decides its start and its size, without a clock."""

import subprocess
import sys

import pytest
from lsprotocol import types as lsp

from promptassay.config import Flags
from promptassay.server.app import PromptServer


@pytest.mark.parametrize(
    ("modules", "spared"),
    [
        (
            "promptassay.cli.serve, promptassay.handlers",
            ["promptassay.judge", "promptassay.writer", "httpx2", "jinja2", "pathspec", "rich"],
        ),
        ("promptassay.cli.eval", ["promptassay.writer", "lsprotocol", "jinja2", "rich"]),
        (
            "promptassay.worker, promptassay.prompt.engines.jinja, promptassay.prompt.engines.handlebars",
            ["pydantic", "yaml"],
        ),
    ],
    ids=["server", "eval", "sandbox"],
)
def test_a_start_imports_only_what_it_needs(modules, spared):
    code = f"import sys, {modules}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(spared) & set(imported)


def test_the_server_keeps_nothing_of_a_notification():
    protocol = PromptServer(Flags()).protocol
    protocol.handle_message(lsp.SetTraceNotification(lsp.SetTraceParams(lsp.TraceValue.Verbose)))
    assert protocol.trace == lsp.TraceValue.Verbose
    assert not protocol._request_futures
