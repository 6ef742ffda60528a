"""The life of the embedded model's process and files, with the smallest real model."""

import asyncio
import subprocess
import time

import psutil
import pytest

from tests.support.cli import measure, write
from tests.support.editor import connect
from tests.support.tools import COMMAND

pytestmark = pytest.mark.real_model

MODEL = ("--model", "local:HuggingFaceTB/SmolLM2-135M-Instruct")
ASK, TESTS = (
    "---\nmax_tokens: 24\n---\nWhat is the capital of {{x}}?",
    "x,__expected\nFrance,contains: Paris\n",
)


def model_process(parent):
    children = psutil.Process(parent.pid).children()
    return next((c for c in children if any(".gguf" in m.path for m in c.memory_maps())), None)


async def test_it_restarts_after_a_crash_unloads_when_idle_and_dies_with_its_parent(work, home):
    async with connect(work, *MODEL, "--no-cache") as editor:
        editor.answer, uri = "Allow", editor.open(write(work, ASK, TESTS, kind="csv"))

        async def passes():
            return (await editor.command("evaluate", uri))["score"]["overall"] == 100

        assert await passes()
        model_process(editor.process).kill()
        assert await passes()
        await editor.until(lambda: editor.messages)
        assert editor.messages == ["The local model crashed with status -9, and was restarted."]

        (home / "config.toml").write_text("unloadAfter = 1\n")
        loaded = model_process(editor.process)
        assert await passes()
        await asyncio.to_thread(loaded.wait, 20)
        (home / "config.toml").unlink()
        assert (await passes(), len(editor.messages)) == (True, 1)

        loaded = model_process(editor.process)
        editor.process.kill()
        await asyncio.to_thread(loaded.wait, 5)


def test_a_kill_in_the_download_or_the_conversion_leaves_no_model_file(work, tmp_path, monkeypatch):
    monkeypatch.setenv("PROMPTASSAY_CACHE", str(models := tmp_path / "models"))
    path = write(work, ASK, TESTS, kind="csv")
    for begun in ("**/config.json", "**/converted"):
        with subprocess.Popen([COMMAND, "eval", path, *MODEL]) as process:
            while not any(models.glob(begun)):
                assert process.poll() is None
                time.sleep(0.01)
            children = psutil.Process(process.pid).children()
            process.kill()
        assert (psutil.wait_procs(children, 5)[1], list(models.glob("*.gguf"))) == ([], [])
    assert measure(path, *MODEL).statuses == ["pass"]
    assert sorted(file.suffix for file in models.iterdir()) == [".gguf", ".lock"]
