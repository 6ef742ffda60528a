"""The real server: fixes, rewrites, dismissals and drafted tests, as edits."""

import asyncio
import threading

import pytest
from lsprotocol import types as lsp

from promptassay.errors import AssayError
from promptassay.workflows.dismiss import with_dismissed
from tests.editors import samples
from tests.support import triage
from tests.support.cli import tree
from tests.support.editor import connect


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


async def test_two_files_of_one_name_are_asked_about_apart(editor, work):
    uris = []
    for folder in ("a", "b"):
        uris.append(
            editor.open(
                tree(work / folder, {"x.prompt": "One", "x.tests.csv": "input,expected\nHi,x"})
            )
        )
        await editor.command("evaluate", uris[-1])
        editor.replace(uris[-1], "One", "Two")
    await asyncio.gather(*(editor.command("restoreVersion", uri) for uri in uris))
    assert len(editor.questions) == 2
