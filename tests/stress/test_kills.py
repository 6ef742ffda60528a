"""SIGKILL at a random moment of a command that measures or writes."""

import random
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import psutil
import pytest

from tests.support import desk
from tests.support.cli import measure
from tests.support.tools import COMMAND

COMMANDS = [["eval"], ["rewrite", "--write"], ["optimize", "--write"]]


def versions(home):
    """And the proof that both files are sound."""
    found = set()
    for name in ("cache", "history"):
        if (home / f"{name}.sqlite").exists():
            with closing(sqlite3.connect(home / f"{name}.sqlite")) as database:
                assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                with suppress(sqlite3.OperationalError):  # killed before its tables were made
                    found = set(database.execute("SELECT number, text FROM versions"))
    return found


def survivors(home):
    def is_ours(process):
        with suppress(psutil.Error):
            mark = process.environ().get("PROMPTASSAY_HOME")
            return mark == str(home) and process.pid != psutil.Process().pid
        return False

    return psutil.wait_procs(list(filter(is_ours, psutil.process_iter())), timeout=5)[1]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_kill_damages_nothing_loses_nothing_and_leaves_nothing_running(
    work, home, endpoint, size, command
):
    chance, kills, written, kept, number = random.Random(command[0]), 0, 0, set(), 0
    busy = None
    while kills < size(3, 67):
        old = f"Case {(number := number + 1)}. {desk.PROMPT}"
        new = old.replace("well.", "well. Use tact.")
        script = {"rewrite": new, "patches": desk.adding("Use tact.")}
        path = desk.desk(work, endpoint, *["tact"] * 18, prompt=old, **script)
        path = path.rename(
            path.with_suffix(".prompt")
        )  # Handlebars, so that there is a child process
        endpoint.called.clear()
        with subprocess.Popen(
            [COMMAND, *command, path], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            # Most kills come after the first call, when there is something to lose.
            if early := bool(busy and chance.random() < 0.1):
                time.sleep(chance.uniform(0, 0.8))
            else:
                assert endpoint.called.wait(60)
            started = time.monotonic()
            try:
                process.wait(0 if early else chance.uniform(0, busy) if busy else 60)
                busy = time.monotonic() - started
            except subprocess.TimeoutExpired:
                process.kill()
                kills += 1
        now = versions(home)
        assert path.read_text() in (old, new)
        assert kept <= now
        if path.read_text() == new:
            assert {old, new} <= {text for _, text in now}
            written += process.returncode < 0
        assert survivors(home) == []
        kept = now
    assert measure(path).status in (0, 1)
    assert [file.name for file in home.glob("*damaged*")] == []
    print(
        f"{command[0]}: {kills} kills, {written} of them after the file was written; {len(kept)} versions"
    )
