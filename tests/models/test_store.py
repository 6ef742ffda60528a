"""The store, when it is damaged, full, shared or large."""

import resource
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from promptassay.errors import AssayError
from promptassay.store.cache import Cache
from promptassay.store.history import History
from tests.support import triage
from tests.support.cli import measure, run
from tests.support.tools import COMMAND

FILE = Path("/nowhere/a.prompt")


def overwrite(file):
    file.write_bytes(b"not a database" * 500)


def truncate(file):
    file.write_bytes(file.read_bytes()[:5000])


def drop_tables(file):
    with closing(sqlite3.connect(file)) as database:
        for (name,) in database.execute(
            "SELECT name FROM sqlite_schema WHERE type = 'table'"
        ).fetchall():
            database.execute(f"DROP TABLE {name}")


@pytest.mark.parametrize("damage", [overwrite, truncate, drop_tables])
def test_a_damaged_cache_is_rebuilt_and_damaged_history_is_set_aside(
    home, endpoint, triage_file, damage
):
    measure(triage_file)
    for name in ("cache", "history"):
        damage(home / f"{name}.sqlite")
    damaged = (home / "history.sqlite").read_bytes()
    result = measure(triage_file)
    [aside] = home.glob("*.damaged-*.sqlite")
    assert (result.statuses, aside.read_bytes()) == (["fail"] * 6, damaged)
    assert ("is being rebuilt" in result.err, aside.name in result.err) == (True, True)
    again = measure(triage_file)
    assert (again.err, again.report["usage"]["calls"]) == ("", 0)


def test_what_can_be_read_of_damaged_history_is_kept(home):
    with closing(History(home)) as history:
        for number in range(300):
            history.record(FILE, f"text {number} " * 30, "evaluated")
    data = bytearray((file := home / "history.sqlite").read_bytes())
    at = data.index(b"text 150 ") // 4096 * 4096
    data[at : at + 4096] = b"\xff" * 4096
    file.write_bytes(data)
    with closing(History(home)) as history:
        kept = history.versions(FILE)
        assert 280 < len(kept) < 300
        assert all(version.text == f"text {version.number - 1} " * 30 for version in kept)
        assert history.record(FILE, "new", "evaluated") == 301


def test_a_damaged_reply_is_asked_for_again(home, endpoint, triage_file):
    measure(triage_file)
    with closing(sqlite3.connect(home / "cache.sqlite")) as database, database:
        database.execute("UPDATE entries SET value = '{\"te' WHERE rowid = 1")
    assert measure(triage_file).report["usage"]["calls"] == 1


def test_a_process_follows_a_file_that_was_deleted_under_it(home):
    with closing(Cache(home)) as one, closing(Cache(home)) as other:
        one.put("a", "1")
        (home / "cache.sqlite").unlink()
        other.put("b", "2")
        one.put("c", "3")
        assert [other.get(key) for key in "abc"] == [None, "2", "3"]
        assert one.notices + other.notices == []


def test_a_newer_cache_is_refused_and_left_alone(home, endpoint, triage_file):
    with closing(sqlite3.connect(file := home / "cache.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    before = file.read_bytes()
    assert "newer promptassay" in run("eval", triage_file).err
    assert (file.read_bytes(), endpoint.calls) == (before, [])


def test_the_cache_stops_growing_and_keeps_the_newest(home):
    with closing(Cache(home)) as cache:
        cache.limit = 1e6
        for number in range(3000):
            cache.put(str(number), "x" * 1000)
        assert (cache.get("0"), cache.get("2700")) == (None, "x" * 1000)
    assert 0.5e6 < (home / "cache.sqlite").stat().st_size <= 1e6


def test_processes_that_start_together_lose_no_version(home):
    program = (
        "import sys, pathlib; from promptassay.store.history import History\n"
        "history = History(pathlib.Path(sys.argv[1]))\n"
        "for n in range(25): history.record(pathlib.Path(sys.argv[2]), f'{sys.argv[3]} {n}', 'fix')"
    )
    writers = [
        subprocess.Popen([sys.executable, "-c", program, home, FILE, name]) for name in "abc"
    ]
    assert [writer.wait(60) for writer in writers] == [0] * 3
    with closing(History(home)) as history:
        found = history.versions(FILE)
    assert ([v.number for v in found], len({v.text for v in found})) == ([*range(75, 0, -1)], 75)


@pytest.mark.parametrize("room", [0, 40_000, 70_000, 140_000])
def test_when_the_disk_fills_nothing_is_lost_or_written_without_its_versions(
    home, endpoint, triage_file, room
):
    """A limit on the size of files fails a write as a full disk does."""
    measure(triage_file)
    endpoint.calls.clear()
    limit = (resource.RLIMIT_FSIZE, (room, room))
    full = subprocess.run(
        [COMMAND, "rewrite", triage_file, "--write"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(*limit),
    )
    assert ("Cannot use" in full.stderr, "Traceback" in full.stderr) == (True, False)
    with closing(History(home)) as history:
        texts = [version.text for version in history.versions(triage_file)]
        assert (triage_file.read_text() in texts, triage.PROMPT in texts, history.notices) == (
            True,
            True,
            [],
        )
        assert history.spent(str(date.today()))[0] >= 6 + len(endpoint.calls)
    assert run("rewrite", triage_file, "--write").status == 0


def test_versions_follow_a_renamed_folder_and_join_those_of_the_new_name(home):
    with closing(History(home)) as history:
        for path, text in [
            ("/w/a/p", "one"),
            ("/w/a/p", "two"),
            ("/w/b/p", "there"),
            ("/w/ab/p", "other"),
        ]:
            history.record(Path(path), text, "evaluated")
        history.follow_rename(Path("/w/a"), Path("/w/b"))
        assert [v.text for v in history.versions(Path("/w/b/p"))] == ["two", "one", "there"]
        assert [len(history.versions(Path(p))) for p in ("/w/a/p", "/w/ab/p")] == [0, 1]


def test_a_running_process_refuses_a_file_that_a_newer_one_has_migrated(home):
    with closing(History(home)) as history:
        history.record(FILE, "one", "evaluated")
        with closing(sqlite3.connect(home / "history.sqlite")) as newer:
            newer.executescript("ALTER TABLE versions RENAME text TO body; PRAGMA user_version = 2")
        with pytest.raises(AssayError, match="newer promptassay"):
            history.record(FILE, "two", "evaluated")
    assert list(home.glob("*damaged*")) == []


def test_processes_that_meet_damage_together_set_it_aside_once_and_lose_nothing(home):
    with closing(History(home)) as history:
        history.record(FILE, "old", "evaluated")
    with closing(sqlite3.connect(home / "history.sqlite")) as database:
        database.execute("DROP TABLE roles")
    program = (
        "import sys, pathlib; from promptassay.store.history import History\n"
        "history, file = History(pathlib.Path(sys.argv[1])), pathlib.Path(sys.argv[2])\n"
        "print(flush=True); input(); history.roles(file); history.record(file, sys.argv[3], 'fix')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    writers = [
        subprocess.Popen([sys.executable, "-c", program, home, FILE, n], **pipes) for n in "abc"
    ]
    assert all(writer.stdout.readline() for writer in writers)
    for writer in writers:
        writer.stdin.write(b"\n")
    assert [writer.wait(60) for writer in writers] == [0] * 3
    with closing(History(home)) as history:
        assert sorted(version.text for version in history.versions(FILE)) == ["a", "b", "c", "old"]
    assert len(list(home.glob("*.damaged-*.sqlite"))) == 1


def test_history_that_lost_its_end_keeps_its_versions(home):
    with closing(History(home)) as history:
        history.record(FILE, "one", "evaluated")
    (file := home / "history.sqlite").write_bytes(file.read_bytes()[:-4096])
    with closing(History(home)) as history:
        assert ([v.text for v in history.versions(FILE)], len(history.notices)) == (["one"], 1)
