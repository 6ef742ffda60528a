"""What a process need not import. That decides how soon it starts, and no clock is needed."""

import subprocess
import sys

import pytest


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
