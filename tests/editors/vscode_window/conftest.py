"""A window takes long to start, so these tests share one. Each has a repository of its own in it."""

import os
import secrets
from unittest.mock import patch

import pytest
from playwright.sync_api import expect

from tests.editors import vscode
from tests.support.tools import COMMAND


@pytest.fixture(scope="package")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("window").resolve()
    for name in ("home", "root/.vscode"):
        (folder / name).mkdir(parents=True)
    (folder / "root" / ".vscode" / "settings.json").write_text("{}")
    (folder / "root" / "first.prompt").write_text("Hello.\n")
    return folder


@pytest.fixture(scope="package")
def window(extensions, base):
    own = {"PROMPTASSAY_HOME": str(base / "home"), "PROMPTASSAY_CACHE": str(base / "models")}
    first, settings = base / "root" / "first.prompt", {"promptassay.server.path": COMMAND}
    with (
        patch.dict(os.environ, own | {"HF_HUB_OFFLINE": "1"}),
        vscode.start(base / "vscode", extensions, first, settings) as code,
    ):
        expect(code.status).to_be_visible()
        yield code


@pytest.fixture
def home(home, base, monkeypatch):
    monkeypatch.setenv("PROMPTASSAY_HOME", str(base / "home"))
    return base / "home"


@pytest.fixture
def work(base):
    (folder := base / "root" / secrets.token_hex(3)).joinpath(".git").mkdir(parents=True)
    return folder


@pytest.fixture
def show(window, endpoint, tmp_path):
    def open_alone(path):
        window.clear()
        window.open(path)
        expect(window.page.locator(".editor-group-container")).to_have_count(1)
        return window

    yield open_alone
    window.keep_picture(tmp_path)
