"""The main job, against the real server process."""

import asyncio
import os
import threading

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from promptassay.errors import AssayError
from promptassay.workflows.dismiss import with_dismissed
from tests.editors import samples
from tests.support import triage
from tests.support.editor import connect
from tests.support.endpoint import Answer


@pytest.fixture
async def editor(work, endpoint):
    async with connect(work) as editor:
        yield editor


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


async def test_an_applied_fix_is_a_version_and_keeps_its_word(editor, endpoint, triage_file):
    uri = editor.open(triage_file)
    await editor.evaluated(uri)
    fix = (await editor.fixes(uri))[0]
    calls = len(endpoint.calls)
    editor.apply(fix.edit)
    assert await editor.fixes(uri) == []
    assert [
        (v["version"], v["origin"], v["current"]) for v in await editor.command("history", uri)
    ] == [
        (2, "fix", True),
        (1, "evaluated", False),
    ]

    await editor.until(lambda: not any(editor.diagnostics.values()))  # known without a save
    assert (await editor.lenses(uri))[0].startswith("6/6 pass")
    assert (await editor.evaluated(uri)).score.overall == 100
    assert len(endpoint.calls) == calls

    editor.replace(uri, triage.FIXED, triage.PROMPT)  # undo
    await editor.until(lambda: editor.diagnostics[uri])
    assert (await editor.fixes(uri))[0].title == fix.title


async def test_rewrite_is_applied_and_can_be_restored(editor, triage_file):
    uri = editor.open(triage_file)
    result = await editor.command("rewriteFromEvaluation", uri)
    assert (result["version"], result["applied"]) == (2, True)
    assert "6 fixed, 0 broke (better)" in result["summary"]
    assert editor.texts[uri] == triage.REWRITTEN
    assert triage_file.read_text() == triage.PROMPT

    assert (await editor.command("restoreVersion", uri, version="v1"))["applied"]
    assert editor.texts[uri] == triage.PROMPT
    editor.answer = "v2: 6/6 pass · mock"
    await editor.command("restoreVersion", uri)
    assert editor.texts[uri] == triage.REWRITTEN


async def test_with_apply_false_the_edit_is_only_returned(editor, triage_file):
    uri = editor.open(triage_file)
    result = await editor.command("rewriteFromEvaluation", uri, apply=False)
    assert not result["applied"]
    assert editor.texts[uri] == triage.PROMPT
    assert editor.apply(result["edit"])
    assert editor.texts[uri] == triage.REWRITTEN


async def test_iterate_briefs_the_writer_on_one_improvement(editor, endpoint, work):
    (work / "a.tests.yaml").write_text(
        "defaultTest: {assert: [{type: contains, value: Dear}, {type: contains, value: Regards}]}\n"
        "tests: [{vars: {topic: rent}}, {vars: {topic: noise}}]\n"
    )
    (path := work / "a.md").write_text("Write a letter about {{topic}}.\n")
    endpoint.script |= {
        "target": "Hello",
        "rewrite": "Write a letter about {{topic}}. Open with Dear.",
    }
    uri = editor.open(path)
    await editor.evaluated(uri)

    action = next(
        a for a in await editor.actions(uri) if a.title.startswith("Iterate") and "Dear" in a.title
    )
    assert (await editor.command("iterate", **action.command.arguments[0]))["applied"]
    assert editor.texts[uri] == "Write a letter about {{topic}}. Open with Dear.\n"
    [request] = endpoint.of("rewrite")
    assert "Dear" in request.text
    assert "Regards" not in request.text


async def test_a_rewrite_for_older_text_is_stored_and_not_applied(editor, endpoint, triage_file):
    uri = editor.open(triage_file)
    await editor.evaluated(uri)
    endpoint.gate, endpoint.called = threading.Event(), threading.Event()
    rewriting = asyncio.create_task(editor.command("rewriteFromEvaluation", uri))
    await asyncio.to_thread(endpoint.called.wait)
    editor.replace(uri, "Route", "Send")
    editor.save(uri)  # a save cancels only an earlier save
    await editor.lenses(uri)
    endpoint.gate.set()

    result = await rewriting
    assert (result["applied"], result["edit"]) == (False, None)
    assert "Send" in editor.texts[uri]
    await editor.command("restoreVersion", uri, version=result["version"])
    assert editor.texts[uri] == triage.REWRITTEN
    assert len(await editor.command("history", uri)) == 3  # what was typed is kept as well


async def test_a_fix_is_tied_to_its_version_and_made_anew_after_an_edit(editor, triage_file):
    uri = editor.open(triage_file)
    await editor.evaluated(uri)
    old = (await editor.fixes(uri))[0]
    editor.replace(uri, "🚚", "Be calm.\n🚚")
    assert not editor.apply(old.edit)

    new = (await editor.fixes(uri))[0]
    assert new.title.endswith("(untested)")
    assert editor.apply(new.edit)
    assert editor.texts[uri] == f"Be calm.\n{triage.FIXED}"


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


@pytest.mark.parametrize(
    ("encoding", "columns"), [("utf-8", (14, 18)), ("utf-16", (11, 15)), ("utf-32", (10, 14))]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
async def test_ranges_and_edits_are_exact(work, endpoint, encoding, columns, line_end):
    text = "请总结：{{x}} 👩‍👩‍👧\u2028\x0c\n🚚 Réponds vite.\n𠮷野家。\n".replace("\n", line_end)
    (path := work / "a.md").write_bytes(text.encode())
    patch = {
        "finding": 1,
        "instruction": "Swap",
        "op": "replace",
        "oldText": "vite",
        "newText": "bien",
    }
    endpoint.script |= {
        "review": lambda call: [
            {"reason": "r", "pass": n != 7 or "vite" not in call.text, "quote": "vite"}
            for n in range(1, 10)
        ],
        "patches": {"patches": [patch]},
        "rewrite": "请用中文总结：{{x}} 👩‍👩‍👧\u2028\x0c\n🚚 Réponds bien.\n𠮷野家。\n请保持简短。",
    }
    async with connect(
        work, encoding=encoding, settings={"rules": {"invisible-character": "off"}}
    ) as editor:
        assert editor.initialized.capabilities.position_encoding == encoding
        uri = editor.open(path)
        editor.replace(uri, "野", "田")  # past characters that some libraries take for line ends
        editor.replace(uri, "田", "野")
        evaluation = await editor.evaluated(uri)
        expected = lsp.Range(lsp.Position(1, columns[0]), lsp.Position(1, columns[1]))
        assert editor.diagnostics[uri][0].range == expected
        assert evaluation.improvements[0].range.start.character == columns[0]

        editor.apply((await editor.fixes(uri))[0].edit)
        assert editor.texts[uri] == text.replace("vite", "bien")
        editor.replace(uri, "bien", "vite")
        await editor.command("rewriteFromEvaluation", uri)
        assert editor.texts[uri] == f"{endpoint.script['rewrite']}\n".replace("\n", line_end)


async def test_uris_come_back_as_the_client_spelled_them(editor, work, triage_file):
    uri = editor.open(
        triage_file, triage_file.as_uri().replace("triage", "%74riage"), f"Unsaved. {triage.PROMPT}"
    )
    result = await editor.command("rewriteFromEvaluation", triage_file.as_uri(), apply=False)
    assert result["edit"]["documentChanges"][0]["textDocument"]["uri"] == uri
    assert editor.marked(uri, editor.diagnostics[uri][0].range).startswith("Unsaved.")
    assert triage_file.as_uri() not in editor.diagnostics


async def test_a_client_without_capabilities_gets_the_main_job(work, endpoint, triage_file):
    async with connect(work, able={}) as editor:
        uri = editor.open(triage_file)
        await editor.evaluated(uri)
        assert "```" not in await editor.hover(uri, lsp.Position(0, 5))
        assert editor.apply((await editor.fixes(uri))[0].edit)
        assert editor.texts[uri] == triage.FIXED
        assert editor.progress == []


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


@pytest.mark.parametrize(("second", "offered"), [("Again {{x}}.", False), ("Be nice.", True)])
async def test_fixes_are_offered_together_only_if_that_is_safe(
    editor, endpoint, work, second, offered
):
    (path := work / "a.md").write_text("Read {{x}}. Be nice. Again {{x}}.")
    faults = {3: "Read {{x}}.", 5: second}
    endpoint.script["review"] = [
        {"reason": f"r{n}", "pass": n not in faults, "quote": faults.get(n)} for n in range(1, 10)
    ]
    endpoint.script["patches"] = [
        {"finding": n, "instruction": f"Drop {n}", "op": "delete", "oldText": old}
        for n, old in enumerate(faults.values(), 1)
    ]
    uri = editor.open(path)
    await editor.evaluated(uri)
    first, _, *together = await editor.fixes(uri)
    assert len(together) == offered
    editor.apply(first.edit)
    assert len(await editor.fixes(uri)) == offered


@pytest.mark.parametrize("before", ["", samples.SETTINGS], ids=["new", "existing"])
@pytest.mark.parametrize("saves_each", [True, False])
async def test_dismissals_add_up_in_the_settings(editor, endpoint, work, before, saves_each):
    settings = work / "promptassay.toml"
    if before:
        settings.write_bytes(before.encode())
    uri = editor.open(samples.two_findings(work, endpoint))
    await editor.evaluated(uri)
    for left in (1, 0):
        action = next(a for a in await editor.actions(uri) if a.title.startswith("Dismiss"))
        result = await editor.command("dismiss", **action.command.arguments[0])
        assert (result["applied"], result["uri"]) == (True, settings.as_uri())
        if saves_each or not left:
            editor.write(result["uri"])
        await editor.until(lambda left=left: len(editor.diagnostics[uri]) == left)
    samples.assert_dismissed(settings, 2, before)

    editor.replace(result["uri"], editor.texts[result["uri"]], before)
    editor.write(result["uri"])
    await editor.until(lambda: len(editor.diagnostics[uri]) == 2)


def test_a_dismissal_goes_after_the_last_value_and_needs_a_list():
    listed = 'dismissed = [\n    "id", # why\n]\n'
    assert with_dismissed("a = [\n[1]]", "id", "why") == f"a = [\n[1]]\n{listed}"
    assert with_dismissed(listed, "id", "again") == listed
    with pytest.raises(AssayError, match="must be a list"):
        with_dismissed("dismissed = 1", "id", "why")


async def test_saving_drafted_tests_leaves_their_first_run_alone(work, endpoint):
    held, path = threading.Event(), samples.without_tests(work, endpoint)
    endpoint.script["target"] = lambda call: held.wait(30) and triage.target(call)
    async with connect(work, settings={"maxCallsPerSave": 1}) as editor:
        uri = editor.open(path)
        result = await editor.command("draftTests", uri)
        assert result["applied"]
        assert await editor.until(lambda: editor.shown) == [result["uri"]]
        await editor.until(lambda: len(editor.progress) > 3)
        editor.write(result["uri"])
        await editor.command("preview", uri)  # takes longer than a save needs to cancel a run
        held.set()
        await editor.until(lambda: len(editor.evaluations) == 2)
        await editor.idle()
        assert (await editor.lenses(uri))[0] == samples.LENS
        assert sum(value["kind"] == "begin" for _, value in editor.progress) == 2
        samples.assert_drafted_and_run_once(work, endpoint)

        await editor.evaluated(result["uri"])  # a later save counts


async def test_tests_are_drafted_in_an_editor_that_cannot_create_files(work, endpoint):
    async with connect(work, able={"workspace": {"applyEdit": True}}) as editor:
        result = await editor.command(
            "draftTests", editor.open(samples.without_tests(work, endpoint))
        )
        await editor.until(lambda: len(editor.evaluations) == 2)
        editor.write(result["uri"])
        samples.assert_drafted_and_run_once(work, endpoint)
