"""What the server gives a client that has a panel, a status line or a diff of its own."""

import asyncio
import json
import threading
from html.parser import HTMLParser

import pytest
from pygls.exceptions import JsonRpcException

from tests.support import desk, triage
from tests.support.cli import measure
from tests.support.editor import capabilities, connect
from tests.support.optimizing import TACT

OPTED_IN = capabilities("utf-16") | {
    "experimental": {"promptassay": {"status": True, "confirmEdits": True}}
}


def buttons(page):
    """Each that can be pressed, as its command and arguments."""
    found = []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            own = dict(attributes)
            if "data-command" in own and "disabled" not in own:
                name = own["data-command"].removeprefix("promptassay.")
                found.append((name, json.loads(own["data-arguments"])))

    Reader().feed(page["body"])
    return dict(found)


async def test_a_patch_follows_an_edit_elsewhere_and_goes_with_its_passage(
    work, endpoint, triage_file
):
    async with connect(work) as editor:
        uri = editor.open(triage_file)
        await editor.evaluated(uri)
        patch = buttons(await editor.command("panel", uri))["applyPatch"]

        editor.replace(uri, "Route the customer's message to a team.", "Be brief.")
        assert "applyPatch" not in buttons(await editor.command("panel", uri))
        assert (await editor.command("applyPatch", uri, **patch))["edit"] is None

        editor.replace(uri, "Be brief.", "Route the customer's message to a team.")
        editor.replace(uri, "Message:", "Text:")
        change = await editor.command("applyPatch", uri, **patch)
        assert editor.texts[uri] == triage.FIXED.replace("Message:", "Text:")
        assert change["summary"].endswith("(untested).")


async def test_a_users_text_cannot_become_a_button(work, endpoint, triage_file):
    hostile = "\"'><button data-command=x data-arguments={}>"
    triage_file.write_text(hostile + triage.PROMPT)
    endpoint.script["target"] = hostile
    async with connect(work) as editor:
        await editor.evaluated(uri := editor.open(triage_file))
        form = {"against": [hostile], "focus": hostile}
        for view in ("results", "compare", "optimize"):
            page = await editor.command("panel", uri, view=view, **form)
            assert "&lt;button" in page["body"]
            assert "x" not in buttons(page)


async def test_the_dialog_stores_no_role_and_blocks_work_over_a_cap(work, endpoint, triage_file):
    for text in (triage.PROMPT, triage.REWRITTEN):
        triage_file.write_text(text)
        await asyncio.to_thread(measure, triage_file)
    form = {"view": "compare", "against": ["v1"], "roles": {"v1": "auxiliary", "gone": "baseline"}}
    async with connect(work, settings={"maxCallsPerCommand": 3}) as editor:
        uri = editor.open(triage_file)
        page = await editor.command("panel", uri, **form)
        assert buttons(page)["compare"] == {"ask": False, "roles": {"v1": "auxiliary"}}

        editor.replace(uri, "Route", "Send")
        for view in ("compare", "optimize"):
            page = await editor.command("panel", uri, **form | {"view": view})
            assert view not in buttons(page)
            assert "the cap of 3 calls a command" in page["body"]
        lineup = await editor.command("compare", uri, against=["v1"], dryRun=True)
    assert [(r["role"], r["source"]) for r in lineup["roles"]][1] == ("baseline", "auto")


async def test_the_status_has_the_verdict_and_the_spend(work, home, endpoint, triage_file):
    with (home / "config.toml").open("a") as config:
        config.write("price = {input = 20, output = 1}\n")
    async with connect(work, able=OPTED_IN) as editor:
        uri, tests = editor.open(triage_file), editor.open(work / "triage.tests.csv")

        async def status(state):
            await editor.until(
                lambda: uri in editor.statuses and editor.statuses[uri].state == state
            )
            return editor.statuses[uri]

        await editor.evaluated(uri)
        assert (await status("fail")).text.startswith("0/6 pass · $0.0")
        editor.replace(uri, "team.", "team: billing, shipping.")
        assert (await status("none")).text.endswith("earlier run")
        await editor.evaluated(uri)
        passed = await status("pass")
        assert passed.text.startswith("6/6 pass · better · $0.0")
        assert f"Today: {len(endpoint.calls)} calls, $0.0" in passed.detail
        await editor.until(lambda: editor.statuses[tests].text == passed.text)
        editor.close(uri)
        assert (await status("none")).text == ""


async def test_a_rewrite_is_not_applied_over_what_was_typed_during_its_preview(
    work, endpoint, triage_file
):
    async with connect(work, able=OPTED_IN) as editor:
        uri = editor.open(triage_file)

        @editor.client.feature("promptassay/confirmEdit")
        def confirm(draft):
            assert draft.text == triage.REWRITTEN
            editor.replace(uri, "Message", "Text")
            return True

        change = await editor.command("rewriteFromEvaluation", uri)
    assert "changed in the meantime" in change["summary"]
    assert editor.texts[uri] == triage.PROMPT.replace("Message", "Text")


async def test_a_run_is_cancelled_by_a_code_action(work, endpoint, triage_file):
    endpoint.gate = threading.Event()
    async with connect(work) as editor:
        uri = editor.open(triage_file)
        evaluating = asyncio.create_task(editor.command("evaluate", uri))
        await asyncio.to_thread(endpoint.called.wait, 30)
        assert "Cancel the run" in [action.title for action in await editor.actions(uri)]
        assert await editor.command("cancel", uri) == 1
        with pytest.raises(JsonRpcException, match="ancel"):
            await evaluating
        assert await editor.command("cancel", uri) == 0


async def test_an_old_result_says_so_hides_its_secret_and_replaces_only_the_text_it_saw(
    work, endpoint
):
    line = "Send Authorization: Bearer " + (key := "q7Zp2Lw9Xc4Vb8Nm1Kd5Rt3Y") + "\n"
    path = desk.desk(work, endpoint, *["tact"] * 18, prompt=line + desk.PROMPT, rewrite=line + TACT)
    async with connect(work) as editor:
        uri = editor.open(path)
        await editor.command("compare", uri, against=["replica"])
        await editor.command("optimize", uri, apply=False)
        restore = buttons(await editor.command("panel", uri, view="optimize"))["restoreVersion"]
        editor.replace(uri, line, "")
        assert (await editor.command("restoreVersion", uri, **restore))["edit"] is None
        await editor.command("evaluate", uri)
        for view, label in (("compare", "From an earlier run"), ("optimize", "has changed since")):
            body = (await editor.command("panel", uri, view=view))["body"]
            assert ("Bearer ****" in body, key in body, label in body) == (True, False, True)
    assert editor.texts[uri] == desk.PROMPT


async def test_a_closed_file_or_a_bad_setting_is_a_page_and_no_message(work, endpoint, triage_file):
    async with connect(work) as editor:
        assert "is closed" in (await editor.command("panel", triage_file.as_uri()))["body"]
        (work / "promptassay.toml").write_text("model = 3")
        assert "promptassay.toml" in (await editor.command("panel", triage_file.as_uri()))["body"]
    assert (editor.messages, editor.diagnostics) == ([], {})
