import os
from pathlib import Path

import pytest
from hypothesis import settings

from promptassay.config import models_folder
from tests.support import triage
from tests.support.editor import connect
from tests.support.endpoint import Endpoint

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=150, database=None
)
settings.load_profile("seeded")

MODELS = models_folder()
SHARED = Path(__file__).parents[2] / "shared"


def pytest_addoption(parser):
    parser.addoption("--stress", action="store_true", help="run tests/stress at full size")
    parser.addoption(
        "--fuzz-seconds", type=float, default=600, help="for each parser, under --stress"
    )


@pytest.fixture
def size(request):
    """Picks the slice that CI runs, or the full size under --stress."""
    return lambda small, full: full if request.config.getoption("stress") else small


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, request):
    """Each test has its own config and store, no keys, and no model unless it asks for the real one."""
    for name in list(os.environ):
        if name.startswith("PROMPTASSAY_") or name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL")):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("PROMPTASSAY_HOME", str(folder))
    if request.node.get_closest_marker("real_model"):
        monkeypatch.setenv("PROMPTASSAY_CACHE", str(MODELS))
    else:
        monkeypatch.setenv("PROMPTASSAY_CACHE", str(tmp_path / "models"))
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return folder


@pytest.fixture
def work(tmp_path, monkeypatch):
    """An empty workspace, which is also the working directory."""
    folder = (tmp_path / "work").resolve()
    (folder / ".git").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def serve():
    """Starts scripted endpoints, and stops them after the test."""
    started = []

    def start(**script):
        started.append(Endpoint(**script))
        return started[-1]

    yield start
    for endpoint in started:
        endpoint.close()


@pytest.fixture
def endpoint(serve, home):
    """The user's default model: scripted for the triage prompt, and trusted as a judge."""
    endpoint = serve(**triage.SCRIPT)
    (home / "config.toml").write_text(
        f'model = "mock"\nretries = 1\n[models.mock]\nbaseUrl = "{endpoint.url}"\ntrusted = true\n'
    )
    return endpoint


@pytest.fixture
async def editor(work, endpoint):
    async with connect(work) as editor:
        yield editor


@pytest.fixture
def triage_file(work):
    (work / "triage.tests.csv").write_text(triage.TESTS)
    (path := work / "triage.prompt").write_bytes(triage.PROMPT.encode())
    return path


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("there is no folder `shared` with real files beside the checkout")
    return SHARED


@pytest.fixture
def second_model(serve, home):
    other = serve(**triage.SCRIPT)
    with (home / "config.toml").open("a") as config:
        config.write(f'[models.big]\nbaseUrl = "{other.url}"\n')
    return other
