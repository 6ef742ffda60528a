"""Installed outside the checkout, the package does the main job."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support import triage
from tests.support.editor import connect
from tests.support.tools import ROOT

pytestmark = pytest.mark.install

UV = (sys.executable, "-m", "uv")


def call(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, **options)


def wheel(folder):
    call(*UV, "build", "--quiet", "--wheel", "--out-dir", folder, ROOT)
    [built] = folder.glob("*.whl")
    return built


def git_url(folder):
    """A repository of the working tree, so that what is not committed yet is tested too."""
    shutil.copytree(ROOT / "promptassay", folder / "promptassay")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com")
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "all", "--no-gpg-sign"]):
        call(*git, *step)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
async def test_the_installed_package_does_the_job(source, tmp_path, work, endpoint, triage_file):
    venv = tmp_path / "venv"
    call(*UV, "venv", "--quiet", "--python", sys.executable, venv)
    pinned = ("--constraints", ROOT / "requirements.txt")
    call(*UV, "pip", "install", "--quiet", "--python", venv, *pinned, source(tmp_path / "source"))
    command = venv / "bin/promptassay"

    async with connect(work, command=str(command)) as editor:
        uri = editor.open(triage_file)
        await editor.evaluated(uri)
        editor.apply((await editor.fixes(uri))[0].edit)
        assert editor.texts[uri] == triage.FIXED

    [report] = json.loads(
        call(command, "rewrite", triage_file, "--write", "--format", "json").stdout
    )
    assert report["verdict"]["outcome"] == "better"
    assert triage_file.read_text() == triage.REWRITTEN

    # What only the local model and the exam load must have been installed too.
    loads = "import promptassay.models.local.convert, xllamacpp; from promptassay.judge.exam_papers import papers; print(len(papers('review')))"
    assert call(venv / "bin/python", "-c", loads).stdout.strip() == b"4"
