"""The real server: missing models, consent and caps."""

import asyncio
import threading

from lsprotocol import types as lsp

from tests.support import triage
from tests.support.editor import connect


async def test_an_unreachable_model_gives_one_message_and_no_score(editor, endpoint, triage_file):
    endpoint.close()
    uri = editor.open(triage_file)
    for _ in range(2):
        assert (await editor.evaluated(uri)).score.overall is None
    await editor.idle()
    [message] = editor.messages
    assert f"Cannot reach {endpoint.url}" in message
    assert editor.diagnostics[uri] == []
    assert (await editor.lenses(uri))[0].startswith("Not scored: Cannot reach")


async def test_without_a_key_another_model_is_offered_and_the_choice_is_remembered(
    work, endpoint, triage_file
):
    settings = {"model": "anthropic/claude-haiku-4-5"}
    async with connect(work, settings=settings) as editor:
        editor.answer = "mock"
        assert (await editor.evaluated(editor.open(triage_file))).metadata.model == "mock"
        [question] = editor.questions
        assert "ANTHROPIC_API_KEY" in question.message
        assert [action.title for action in question.actions] == ["mock", "local"]
    async with connect(work, settings=settings) as editor:
        await editor.evaluated(editor.open(triage_file))
        await editor.until(
            lambda: (
                "mock stands in for anthropic/claude-haiku-4-5, as you chose." in editor.messages
            )
        )
        assert editor.questions == []


async def test_text_leaves_the_machine_only_with_consent(
    work, home, serve, triage_file, monkeypatch
):
    proxy = serve(**triage.SCRIPT)  # receives what would have left
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    (home / "config.toml").write_text(
        'model = "far"\n[models.far]\nbaseUrl = "http://models.invalid"\nprice = {input = 1, output = 5}\n'
    )
    async with connect(work) as editor:
        editor.answer = "Not now"
        uri = editor.open(triage_file)
        for _ in range(2):
            await editor.evaluated(uri)
        [question] = editor.questions
        assert (
            "far at http://models.invalid? This run takes 6 calls, about $0.006" in question.message
        )
        assert (proxy.calls, editor.messages) == ([], [])

        editor.answer = "Allow"
        assert (await editor.command("evaluate", uri))["score"]["overall"] == 0
    async with connect(work) as editor:
        uri = editor.open(triage_file, text=triage.REWRITTEN)
        assert (await editor.evaluated(uri)).score.overall == 100
        assert editor.questions == []


async def test_the_local_model_is_not_downloaded_unasked(work, triage_file, tmp_path):
    async with connect(work) as editor:
        await editor.evaluated(editor.open(triage_file))
        assert "huggingface.co" in editor.questions[0].message
    assert not (tmp_path / "models").exists()


async def test_work_over_the_save_cap_waits_behind_a_lens(work, endpoint, triage_file):
    async with connect(work, settings={"maxCallsPerSave": 7}) as editor:
        uri = editor.open(triage_file)
        await editor.evaluated(uri)
        assert len(endpoint.calls) == 7
        assert "Try fixes (10 calls at an unknown price)" in await editor.lenses(uri)
        assert (await editor.fixes(uri))[0].title.endswith("(untested)")

        await editor.command("evaluate", uri)
        assert (await editor.fixes(uri))[0].title.endswith("(fixes 6, breaks 0)")


async def test_a_client_without_capabilities_gets_the_main_job(work, endpoint, triage_file):
    async with connect(work, able={}) as editor:
        uri = editor.open(triage_file)
        await editor.evaluated(uri)
        assert "```" not in await editor.hover(uri, lsp.Position(0, 5))
        assert editor.apply((await editor.fixes(uri))[0].edit)
        assert editor.texts[uri] == triage.FIXED
        assert editor.progress == []


async def test_a_commands_result_outlives_a_save_over_the_cap_and_a_reopened_file(
    work, endpoint, triage_file
):
    async with connect(work, settings={"maxCallsPerSave": 1}) as editor:
        endpoint.gate = threading.Event()
        uri = editor.open(triage_file)
        evaluating = asyncio.create_task(editor.command("evaluate", uri))
        await asyncio.to_thread(endpoint.called.wait)
        editor.save(uri)
        await editor.until(lambda: editor.messages)
        editor.close(uri)
        editor.open(triage_file)
        await editor.lenses(uri)
        endpoint.gate.set()
        await evaluating
        assert len(editor.diagnostics[uri]) == 1
        assert (await editor.lenses(uri))[0].startswith("0/6 pass")
