"""The server when files and folders change around it."""

from lsprotocol import types as lsp

from tests.support import triage
from tests.support.cli import tree
from tests.support.editor import capabilities, connect


def is_stale(editor, uri):
    return any("earlier run" in found.message for found in editor.diagnostics.get(uri, []))


async def test_a_branch_switch_marks_the_findings_stale_and_calls_no_model(
    work, endpoint, triage_file
):
    tests = work / "triage.tests.csv"
    async with connect(work) as editor:
        await editor.evaluated(uri := editor.open(triage_file))
        calls = len(endpoint.calls)
        tests.write_text(triage.TESTS + "a new case for this branch,billing\n")
        await editor.until(lambda: is_stale(editor, uri))
        assert all("(untested)" in fix.title for fix in await editor.fixes(uri))
        tests.write_text(triage.TESTS)
        await editor.until(lambda: editor.diagnostics[uri] and not is_stale(editor, uri))
        tests.unlink()
        await editor.until(lambda: is_stale(editor, uri) and not editor.diagnostics[tests.as_uri()])
    assert len(endpoint.calls) == calls


async def test_a_prompt_that_changes_on_disk_while_only_its_tests_are_open(
    work, endpoint, triage_file
):
    async with connect(work) as editor:
        await editor.evaluated(uri := editor.open(work / "triage.tests.csv"))
        triage_file.write_text(triage.FIXED.replace("Route", "Send"))
        await editor.until(lambda: is_stale(editor, uri))
        triage_file.unlink()
        await editor.until(lambda: not editor.diagnostics[uri])
        assert editor.messages == []


async def test_settings_that_change_on_disk_take_effect(work, endpoint):
    path = tree(work, {"a.prompt": "Be\u200b kind."})
    async with connect(work) as editor:
        uri = editor.open(path)
        await editor.until(lambda: editor.diagnostics.get(uri))
        (work / "promptassay.toml").write_text('rules = {invisible-character = "off"}')
        await editor.until(lambda: not editor.diagnostics[uri])


async def test_versions_follow_a_rename_and_nothing_is_paid_for_twice(work, endpoint, triage_file):
    async with connect(work) as editor:
        await editor.evaluated(old := editor.open(triage_file))
        calls = len(endpoint.of("target"))
        (work / "triage.tests.csv").rename(work / "route.tests.csv")
        new = triage_file.rename(work / "route.prompt")
        editor.client.workspace_did_rename_files(
            lsp.RenameFilesParams([lsp.FileRename(old, new.as_uri())])
        )
        editor.close(old)
        [version] = await editor.command("history", uri := editor.open(new))
        assert (version["version"], version["current"]) == (1, True)
        await editor.evaluated(uri)
        assert (editor.diagnostics[old], len(endpoint.of("target")), editor.messages) == (
            [],
            calls,
            [],
        )


async def test_an_untitled_prompt_gets_the_rules_and_their_fixes_and_is_never_run(work, endpoint):
    text = "---\ninput:\n  schema: {name: string}\n---\nHi {{nmae}}"
    async with connect(work) as editor:
        other = editor.open(None, "untitled:Untitled-2", text)
        uri = editor.open(None, "untitled:Untitled-1", text, language="prompt")
        await editor.until(lambda: editor.diagnostics.get(uri))
        actions = await editor.actions(uri)
        assert all(action.edit for action in actions)
        editor.apply(actions[0].edit)
        await editor.until(lambda: not editor.diagnostics[uri])
        editor.save(uri)
        assert await editor.command("evaluate", uri) is None
        assert (editor.messages, other in editor.diagnostics) == (
            ["Save this text as a file first."],
            False,
        )
    assert (endpoint.calls, [file.name for file in work.iterdir()]) == ([], [".git"])


async def test_each_folder_has_its_own_settings_and_cannot_read_the_other(
    tmp_path, endpoint, second_model
):
    one, other = folders = [tmp_path.resolve() / name for name in ("one", "other")]
    paths = [tree(f, {"t.prompt": triage.PROMPT, "t.tests.csv": triage.TESTS}) for f in folders]
    prying = tree(
        one, {"p.prompt": "{{message}}", "p.tests.yaml": "tests: file://../other/t.tests.csv"}
    )
    able = capabilities("utf-16")
    able["workspace"] |= {"configuration": True, "workspaceFolders": True}
    async with connect(one, able=able, folders=folders) as editor:
        editor.settings[other.as_uri()] = {"model": "big"}
        editor.client.workspace_did_change_configuration(lsp.DidChangeConfigurationParams(None))
        assert [(await editor.evaluated(editor.open(path))).metadata.model for path in paths] == [
            "mock",
            "big",
        ]
        await editor.command("evaluate", editor.open(prying))
        assert "outside the workspace" in editor.messages[-1]

        gone = lsp.WorkspaceFoldersChangeEvent([], [lsp.WorkspaceFolder(other.as_uri(), "other")])
        editor.client.workspace_did_change_workspace_folders(
            lsp.DidChangeWorkspaceFoldersParams(gone)
        )
        await editor.lenses(paths[1].as_uri())
        assert (await editor.evaluated(paths[1].as_uri())).metadata.model == "mock"


async def test_a_partial_that_comes_back_and_another_model_are_noticed(
    work, endpoint, second_model, triage_file
):
    partial = tree(work, {"_tone.prompt": "Be kind."})
    triage_file.write_text("{{> tone}}\n" + triage.PROMPT)
    async with connect(work) as editor:
        await editor.evaluated(uri := editor.open(triage_file))
        partial.unlink()
        await editor.until(lambda: any(d.code == "missing-file" for d in editor.diagnostics[uri]))
        partial.write_text("Be kind.")
        await editor.until(lambda: len(editor.diagnostics[uri]) == 1 and not is_stale(editor, uri))
        (work / "promptassay.toml").write_text('model = "big"')
        await editor.until(lambda: is_stale(editor, uri))
    assert second_model.calls == []
