"""`promptassay.showResults`, through the real server."""

from lsprotocol import types as lsp

from promptassay.server.documents import path_of
from tests.support import desk, triage
from tests.support.editor import CONVERTER, connect
from tests.support.endpoint import Answer
from tests.support.optimizing import saying


async def results(editor, uri):
    """Each line by its text."""
    found = CONVERTER.unstructure(await editor.command("showResults", uri, show=False))
    return {"".join(part["text"] for part in line["parts"]): line for line in found["lines"]}


def starting(lines, start):
    return next(line for text, line in lines.items() if text.lstrip().startswith(start))


async def test_places_and_actions_follow_the_text(work, endpoint, triage_file):
    async with connect(work) as editor:
        await editor.evaluated(uri := editor.open(triage_file))
        editor.replace(uri, "🚚", "Hello.\n\n🚚")
        lines = await results(editor, uri)
        assert next(iter(lines)).startswith("triage.prompt: From an earlier run")
        warning = starting(lines, "warning[")
        where = CONVERTER.structure(warning["location"], lsp.Location).range
        assert editor.marked(uri, where) == triage.PROMPT.splitlines()[0]
        assert warning["actions"]["apply"]["title"].endswith("(untested)")

        editor.replace(uri, triage.PROMPT.splitlines()[0], "Something else.")
        assert starting(await results(editor, uri), "warning[").keys() == {"parts"}
        assert editor.shown == []


async def test_a_reply_stays_text_and_a_secret_stays_hidden(work, endpoint, triage_file):
    key = "sk-ant-api03-" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7" * 3
    endpoint.script["target"] = f"\x1b[31mred\u2028{key}"
    async with connect(work) as editor:
        await editor.evaluated(uri := editor.open(triage_file))
        actual = starting(await results(editor, uri), "actual")["parts"][-1]
        assert "[31mred" in actual["text"] and "style" not in actual

        await editor.command("showResults", uri)
        await editor.until(lambda: editor.shown)
        text = path_of(editor.shown[0]).read_text()
        assert "[31mred" in text and "\x1b" not in text and key[20:] not in text


async def test_they_hold_the_whole_of_an_error(work, endpoint, triage_file):
    endpoint.script["target"] = Answer(status=401)
    async with connect(work) as editor:
        editor.save(uri := editor.open(triage_file))
        [message] = await editor.until(lambda: editor.messages)
        assert f"error: {message}" in await results(editor, uri)

        await editor.command("showResults", uri)
        await editor.until(lambda: editor.shown)
        text = path_of(editor.shown[0]).read_text()
        assert message not in text and message in " ".join(text.split())


async def test_they_hold_a_blame(work, endpoint):
    path = desk.desk(work, endpoint, "tact", "tact", prompt=saying("Use tact."))
    async with connect(work) as editor:
        await editor.command("blame", uri := editor.open(path))
        assert "Show the results" in [action.title for action in await editor.actions(uri)]
        assert "2 cases depend on this" in "".join(await results(editor, uri))
