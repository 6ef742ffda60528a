import pytest

from tests.support import tools


@pytest.fixture(scope="session")
def node_modules():
    lock = tools.EXTENSION / "package-lock.json"
    installed = tools.EXTENSION / "node_modules" / ".package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < lock.stat().st_mtime:
        result = tools.npm("ci")
        if result.returncode:
            tools.missing(f"`npm ci` failed in editors/vscode: {result.stdout[-500:]}")
