import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from scripts import vsix
from tests.editors import neovim, vscode
from tests.support import tools
from tests.support.tools import COMMAND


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
    tools.fetched("node")
    vsix.install_packages()


@pytest.fixture(scope="session")
def extensions(node_modules, tmp_path_factory):
    tools.chromium()
    return vscode.install(vsix.package(), tmp_path_factory.mktemp("vscode"))


@pytest.fixture
def open_in_vscode(extensions, tmp_path, endpoint):
    with ExitStack() as stack:

        def start(path, program=COMMAND, extensions=extensions, **options):
            settings = {"promptassay.server.path": program} if program else {}
            window = vscode.start(tmp_path / "vscode", extensions, path, settings, **options)
            return stack.enter_context(window)

        yield start
