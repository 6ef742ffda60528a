"""What the editor lends to the server: its models, and the keys in its secret storage."""

import asyncio

from tests.support import triage
from tests.support.cli import run
from tests.support.editor import connect


def lend(editor, reply, version=1):
    models = [{"id": f"maker/{name}@{version}", "name": name} for name in ("gemini-pro", "x-mini")]
    editor.client.protocol.notify("promptassay/editorModels", {"models": models})
    editor.answer = "Allow"
    if reply:
        editor.client.feature("promptassay/chat")(reply)


async def test_replies_are_kept_by_the_models_version_and_a_cut_one_is_an_error(work, triage_file):
    asked = []

    def reply(params):
        asked.append(params.model)
        is_long = "parcel" in params.messages[-1].content
        return {"text": "billing", "outputTokens": params.options.max_tokens if is_long else 1}

    async with connect(work, settings={"model": "editor"}) as editor:
        lend(editor, reply)
        first = await editor.command("evaluate", uri := editor.open(triage_file))
        assert first["metadata"]["model"] == "editor:x-mini"
        assert any("hit the token limit" in message for message in editor.messages)
        assert set(asked) == {"maker/x-mini@1"}
        lend(editor, None, version=2)
        await editor.command("evaluate", uri)
    assert asked.count("maker/x-mini@2") >= len(triage.CASES)


async def test_a_cancelled_run_cancels_the_editors_calls(work, triage_file):
    started, stopped = asyncio.Queue(), asyncio.Queue()

    async def reply(params):
        started.put_nowait(params)
        try:
            await asyncio.Future()
        finally:
            stopped.put_nowait(params)

    async def all_cases_in(queue):
        for _ in triage.CASES:
            await asyncio.wait_for(queue.get(), 30)

    async with connect(work, settings={"model": "editor:gemini-pro"}) as editor:
        lend(editor, reply)
        editor.save(uri := editor.open(triage_file))
        await all_cases_in(started)
        assert await editor.command("cancel", uri) == 1
        await all_cases_in(stopped)


def test_outside_the_editor_it_is_named_as_missing(work, triage_file):
    result = run("eval", triage_file, "--model", "editor")
    assert (result.status, "`editor` is a model of VS Code's" in result.err) == (2, True)


async def test_a_base_url_does_not_take_the_editors_calls(work, serve, triage_file):
    other = serve(**triage.SCRIPT)
    async with connect(work, "--base-url", other.url, settings={"model": "editor"}) as editor:
        lend(editor, lambda _: {"text": "billing", "outputTokens": 1})
        result = await editor.command("evaluate", editor.open(triage_file))
    assert (result["score"]["overall"], other.calls) == (50, [])


async def test_a_stored_key_makes_its_provider_usable_until_it_is_removed(work, triage_file):
    async with connect(work) as editor:
        for keys in ([{"variable": "OPENAI_API_KEY", "value": "stored-value"}], []):
            editor.client.protocol.notify("promptassay/keys", {"keys": keys})
            offered = await editor.command("models", triage_file.as_uri())
            assert any(model["name"].startswith("openai/") for model in offered) == bool(keys)
