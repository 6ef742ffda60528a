"""The real server: opening, typing, saving and leaving."""

import asyncio
import os
import threading

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from tests.support import triage
from tests.support.editor import connect
from tests.support.endpoint import Answer


async def test_save_shows_the_finding_its_evidence_and_a_tested_fix(editor, triage_file):
    uri = editor.open(triage_file)
    await editor.evaluated(uri)

    [diagnostic] = editor.diagnostics[uri]
    assert diagnostic.severity == lsp.DiagnosticSeverity.Warning
    assert diagnostic.message.startswith(
        "In 6 of 6 cases, the reply is not exactly one of the labels"
    )
    assert editor.marked(uri, diagnostic.range) == "🚚 Route the customer's message to a team."
    tests_uri = triage_file.with_name("triage.tests.csv").as_uri()
    assert diagnostic.related_information[0].location == lsp.Location(
        tests_uri, editor.diagnostics[tests_uri][0].range
    )
    assert [d.range.start.line for d in editor.diagnostics[tests_uri]] == [1, 2, 3, 4, 5, 6]

    hover = await editor.hover(uri, lsp.Position(0, 5))
    assert "I was charged twice this month" in hover
    assert "That is one for the billing team." in hover
    assert await editor.hover(uri, lsp.Position(2, 2)) is None
    await editor.idle()
    assert await editor.lenses(uri) == [
        "0/6 pass · score 0 · mock",
        "Rewrite from evaluation",
        "Compare",
    ]

    fix = (await editor.fixes(uri))[0]
    assert fix.title == "Name the 2 labels seen in your tests (fixes 6, breaks 0)"
    assert fix.is_preferred
    assert editor.apply(fix.edit)
    assert editor.texts[uri] == triage.FIXED


async def test_findings_follow_edits_go_with_their_text_and_return_on_undo(editor, endpoint, work):
    (path := work / "a.md").write_text("Intro.\nBe brief.\n\nFiller.\nBe thorough about {{x}}.\n")
    faults = {5: "Be brief.", 7: "Be thorough"}
    endpoint.script["review"] = [
        {"reason": f"fault {n}", "pass": n not in faults, "quote": faults.get(n)}
        for n in range(1, 10)
    ]
    uri = editor.open(path)
    await editor.evaluated(uri)
    assert {d.severity for d in editor.diagnostics[uri]} == {lsp.DiagnosticSeverity.Information}
    calls = len(endpoint.calls)

    def shown():
        return [(d.range.start.line, d.message) for d in editor.diagnostics[uri]]

    editor.replace(uri, "Intro.", "New line.\nIntro.")
    editor.replace(uri, "brief", "short")
    await editor.until(lambda: shown() == [(5, "fault 7 (from an earlier run)")])
    editor.replace(uri, "short", "brief")
    editor.replace(uri, "New line.\n", "")
    await editor.until(lambda: shown() == [(1, "fault 5"), (4, "fault 7")])
    assert len(endpoint.calls) == calls


async def test_a_newer_save_cancels_the_older_run(work, endpoint, triage_file):
    async with connect(work, "--jobs", "1") as editor:
        endpoint.gate = held = threading.Event()
        uri = editor.open(triage_file)
        editor.save(uri)
        await asyncio.to_thread(endpoint.called.wait)
        endpoint.gate = None
        editor.replace(uri, triage.PROMPT, triage.FIXED)
        await editor.evaluated(uri)
        held.set()
        await editor.idle()
    assert [e.score.overall for e in editor.evaluations] == [100, 100]
    assert sum("billing, shipping" not in call.text for call in endpoint.calls) == 1


@pytest.mark.parametrize("how", ["progress", "request"])
async def test_cancelling_stops_the_calls(work, endpoint, triage_file, how):
    async with connect(work, "--jobs", "1") as editor:
        endpoint.gate = threading.Event()
        uri, protocol = editor.open(triage_file), editor.client.protocol
        params = lsp.ExecuteCommandParams("promptassay.evaluate", [{"uri": uri}])
        request = protocol.send_request_async(lsp.WORKSPACE_EXECUTE_COMMAND, params, msg_id="run")
        await asyncio.to_thread(endpoint.called.wait)
        [(token, begin), *_] = await editor.until(lambda: editor.progress)
        assert begin["cancellable"]
        if how == "progress":
            editor.client.window_work_done_progress_cancel(lsp.WorkDoneProgressCancelParams(token))
        else:
            editor.client.cancel_request(lsp.CancelParams("run"))
        with pytest.raises(JsonRpcException, match="cancel"):
            await request
        endpoint.gate.set()
        await editor.idle()
        assert await editor.lenses(uri) == ["Evaluate"]
    assert len(endpoint.calls) == 1


async def test_the_first_failure_is_shown_while_other_cases_still_run(
    editor, endpoint, triage_file
):
    rest = threading.Event()
    endpoint.script["target"] = lambda call: ("charged" in call.last or rest.wait(30)) and "Hm."
    uri = editor.open(triage_file)
    editor.save(uri)
    [diagnostic] = await editor.until(lambda: editor.diagnostics.get(uri))
    assert diagnostic.message.startswith("In 1 of 6 cases")
    assert await editor.lenses(uri) == ["Evaluating…"]
    rest.set()


async def test_saving_the_tests_file_evaluates_its_prompt(editor, triage_file):
    uri = editor.open(triage_file.with_name("triage.tests.csv"))
    editor.replace(uri, "I was charged twice this month,billing\n", "")
    await editor.evaluated(uri)
    assert editor.diagnostics[triage_file.as_uri()][0].message.startswith("In 5 of 5 cases")
    assert "That is one for the shipping team." in await editor.hover(uri, lsp.Position(1, 0))


async def test_opening_and_typing_call_nothing_and_bring_stored_findings_back(
    work, endpoint, triage_file
):
    async with connect(work) as editor:
        await editor.evaluated(editor.open(triage_file))
    endpoint.calls.clear()
    async with connect(work) as editor:
        uri = editor.open(triage_file)
        await editor.until(lambda: editor.diagnostics.get(uri))
        assert (await editor.fixes(uri))[0].title.endswith("(fixes 6, breaks 0)")
        editor.close(uri)
        await editor.until(lambda: not any(editor.diagnostics.values()))
    assert endpoint.calls == []


async def test_saving_again_calls_nothing_even_if_the_writer_is_useless(
    editor, endpoint, triage_file
):
    endpoint.script["patches"] = "I would rather not."
    uri = editor.open(triage_file)
    await editor.evaluated(uri)
    calls = len(endpoint.calls)
    for _ in range(2):
        await editor.evaluated(uri)
    await editor.idle()
    assert len(endpoint.calls) == calls
    assert len(editor.messages) == 1


async def test_a_half_typed_file_gets_a_diagnostic_and_the_server_carries_on(
    editor, endpoint, triage_file
):
    uri = editor.open(triage_file)
    editor.replace(uri, "{{message}}", "{{mess")
    [problem] = await editor.until(lambda: editor.diagnostics.get(uri))
    assert (problem.code, editor.marked(uri, problem.range)) == ("invalid-template", "{{mess")
    editor.save(uri)
    await editor.idle()
    assert (endpoint.calls, editor.messages) == ([], [])

    editor.replace(uri, "{{mess", "{{message}}")
    assert (await editor.evaluated(uri)).score.overall == 0


async def test_a_readme_is_not_a_prompt(editor, endpoint, work, triage_file):
    for name, text in {"README.md": "Use {{name}}.", "notes.md": "Write `{{name}}` there."}.items():
        (work / name).write_text(text)
        editor.save(uri := editor.open(work / name))
        assert not await editor.actions(uri)
    await editor.evaluated(editor.open(triage_file))
    assert not any("{{name}}" in call.text for call in endpoint.calls)


async def test_settings_change_while_it_runs(editor, endpoint, triage_file):
    def configure(**settings):
        editor.client.workspace_did_change_configuration(
            lsp.DidChangeConfigurationParams({"promptassay": settings})
        )

    uri = editor.open(triage_file)
    configure(maxCallsPerSave="many")
    await editor.until(lambda: any("`maxCallsPerSave`" in message for message in editor.messages))
    configure(maxCallsPerSave=2)
    editor.save(uri)
    await editor.idle()
    assert await editor.lenses(uri) == ["Evaluate (6 calls at an unknown price)"]
    assert endpoint.calls == []


async def test_a_focus_reaches_the_judge(editor, endpoint, triage_file):
    endpoint.script["criteria"] = {"reason": "It is curt.", "pass": False}
    uri = editor.open(triage_file, text=triage.FIXED)
    evaluation = await editor.command("evaluate", uri, focus="Is it polite?")
    assert evaluation["metadata"]["focus"] == "Is it polite?"
    assert "Is it polite?" in endpoint.of("criteria")[0].text
    assert [d.severity for d in editor.diagnostics[uri]] == [lsp.DiagnosticSeverity.Information]


async def test_uris_come_back_as_the_client_spelled_them(editor, work, triage_file):
    uri = editor.open(
        triage_file, triage_file.as_uri().replace("triage", "%74riage"), f"Unsaved. {triage.PROMPT}"
    )
    result = await editor.command("rewriteFromEvaluation", triage_file.as_uri(), apply=False)
    assert result["edit"]["documentChanges"][0]["textDocument"]["uri"] == uri
    assert editor.marked(uri, editor.diagnostics[uri][0].range).startswith("Unsaved.")
    assert triage_file.as_uri() not in editor.diagnostics


async def test_a_reply_stays_text_in_hovers_and_messages(editor, endpoint, triage_file):
    endpoint.script["target"] = "```\n[run](command:evil)"
    endpoint.script["patches"] = Answer(status=400, body={"error": "[run](command:evil)"})
    uri = editor.open(triage_file)
    await editor.evaluated(uri)
    hover = await editor.hover(uri, lsp.Position(0, 5))
    assert hover.startswith("````text\n")
    assert hover.endswith("\n````")
    [message] = await editor.until(lambda: editor.messages)
    assert "[run] (command:evil)" in message


async def test_a_command_without_a_uri_is_refused(editor):
    with pytest.raises(JsonRpcException, match="takes one object with `uri`"):
        await editor.client.workspace_execute_command_async(
            lsp.ExecuteCommandParams("promptassay.evaluate")
        )


async def test_the_server_and_its_children_end_with_the_editor(editor, endpoint, triage_file):
    endpoint.gate = threading.Event()
    editor.save(editor.open(triage_file))
    await asyncio.to_thread(endpoint.called.wait)
    listing = os.popen(f"pgrep -P {editor.process.pid}").read()
    assert listing.split()
    editor.process.stdin.close()
    # The children share the server's standard error, and `connect` waits for that to close.
    await asyncio.wait_for(editor.process.wait(), 5)
