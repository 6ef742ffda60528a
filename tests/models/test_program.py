"""A model that is a command."""

import json
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.support.cli import measure, write
from tests.support.editor import connect
from tests.support.tools import COMMAND

ECHO = "import json, os, sys; print(json.dumps([sys.stdin.read(), os.listdir()]))"


def use(home, *command):
    (home / "config.toml").write_text(
        f'model = "p"\nretries = 0\ntimeout = 2\n[models.p]\ncommand = {json.dumps(command)}'
    )


def test_it_reads_the_turns_and_the_schema_in_an_empty_folder_and_is_cached(work, home):
    use(home, sys.executable, "-c", ECHO)
    text = '---\noutput: {schema: {n: integer}}\n---\n{{role "system"}}Be kind.{{role "user"}}{{x}}'
    path = write(work, text, "[{x: '$(id) 🚚', expected: a}]", "a.prompt")
    given, files = json.loads(measure(path).report["cases"][0]["output"])
    assert given.startswith(
        "[system]\nBe kind.\n\n[user]\n$(id) 🚚\n\nReply with JSON only that fits"
    )
    assert (files, measure(path).report["usage"]["calls"]) == ([], 0)


@pytest.mark.parametrize(
    ("command", "says"),
    [
        (["no-such-program"], "Cannot run no-such-program"),
        (["sh", "-c", "echo red; echo Please log in >&2; exit 3"], "status 3: Please log in"),
        (["true"], "it printed nothing"),
        (["sh", "-c", "sleep 600 & wait"], "no reply in time"),
    ],
)
def test_a_program_that_fails_is_an_error(work, home, command, says):
    use(home, *command)
    result = measure(write(work, "{{x}}", "[{x: a, expected: red}]"))
    assert (result.statuses, says in result.err) == (["error"], True)


def test_neither_the_program_nor_what_it_leaves_running_outlives_its_call(work, home):
    use(home, "sh", "-c", "sleep 600 & echo $!")
    path = write(work, "{{x}}", "[{x: a, expected: red}]")
    assert has_ended(int(measure(path).report["cases"][0]["output"]))

    use(home, "sh", "-c", f"echo $$ > {work}/pid; kill -9 $PPID; exec sleep 600")
    subprocess.run([COMMAND, "eval", path], timeout=60)
    assert has_ended(int((work / "pid").read_text()))


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        return not psutil.wait_procs([process], 5)[1] or process.status() == psutil.STATUS_ZOMBIE
    return True


async def test_the_editor_asks_first_and_a_repository_cannot_name_a_command(work, home):
    use(home, "echo", "red")
    (work / "promptassay.toml").write_text(f'[models.p]\ncommand = "touch {work}/ran"')
    async with connect(work) as editor:
        editor.answer = "Allow"
        result = await editor.evaluated(
            editor.open(write(work, "Say {{x}}", "[{x: a, expected: red}]"))
        )
    assert (result.score.overall, (work / "ran").exists()) == (100, False)
    assert "the program echo" in editor.questions[0].message
