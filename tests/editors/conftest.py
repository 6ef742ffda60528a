import os
from pathlib import Path

import pytest

from tests.conftest import COMMAND
from tests.editors import neovim
from tests.support import tools


@pytest.fixture
def on_path(work, endpoint):
    """An environment in which an editor finds the server."""
    return os.environ | {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture(params=["nvim-0.11", "nvim-0.12"])
def program(request):
    return tools.fetched(request.param) / "bin" / "nvim"


@pytest.fixture
def nvim(program, tmp_path, on_path):
    with neovim.start(program, tmp_path / "nvim", on_path) as nvim:
        yield nvim


@pytest.fixture(scope="session")
def node_modules():
    lock = tools.EXTENSION / "package-lock.json"
    installed = tools.EXTENSION / "node_modules" / ".package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < lock.stat().st_mtime:
        result = tools.npm("ci")
        if result.returncode:
            tools.missing(f"`npm ci` failed in editors/vscode: {result.stdout[-500:]}")
