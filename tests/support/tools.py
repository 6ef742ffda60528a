"""The programs that the tests need. `make test` fetches all but Chromium into .tools/."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXTENSION = ROOT / "editors" / "vscode"
COMMAND = str(Path(sys.executable).with_name("promptassay"))
PATIENCE = 60
"""Seconds to wait for anything. Only a failing test waits that long."""


def missing(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def fetched(name):
    """The folder that a tool is installed in."""
    if not (ROOT / ".tools" / name / "fetched").is_file():
        missing(f"{name} is not in .tools/; `make tools` fetches it")
    return ROOT / ".tools" / name


def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None) or missing("Chromium is not on PATH")
