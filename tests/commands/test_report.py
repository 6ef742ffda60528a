"""The page, in a real browser."""

import asyncio
import os
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from promptassay.server.documents import path_of
from tests.editors.vscode import OFFLINE
from tests.support import desk, tools, triage
from tests.support.cli import measure, run, write
from tests.support.editor import connect
from tests.support.optimizing import BOTH, TACT

MARKUP = '<script>document.title = "ran"</script><img src="http://localhost/x">'


@contextmanager
def opened(folder, text):
    (file := folder / "report.html").write_text(text)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=tools.chromium(), args=OFFLINE).new_page()
        trouble = []
        page.on("console", lambda message: trouble.append(message.text))
        page.on(
            "request", lambda request: request.url == file.as_uri() or trouble.append(request.url)
        )
        page.goto(file.as_uri())
        yield page
        assert trouble == []


def is_accessible(page, name):
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page).response["violations"]
        assert [v["id"] for v in found if v["impact"] in ("serious", "critical")] == []
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{scheme}.png", full_page=True)


@pytest.mark.editor
def test_a_comparison_shows_its_roles_and_marks_differences_and_replies_stay_text(
    work, endpoint, second_model, triage_file
):
    endpoint.script["target"] = lambda call: (
        MARKUP if "declined" in call.last else triage.target(call)
    )
    for text in (triage.PROMPT, triage.FIXED):
        triage_file.write_text(text)
        measure(triage_file)
    text = run(
        "compare", triage_file, "--against=v1", "--against=model:big", "--format", "html"
    ).out
    with opened(work, text) as page:
        expect(page.get_by_role("row", name="v1 mock baseline")).to_be_visible()
        expect(page.get_by_role("img")).to_have_count(2)
        is_accessible(page, "compare")
        expect(page.locator(".cases details[open] .output").first).to_have_text(MARKUP)
        parcel = page.locator(".cases details", has_text="parcel")
        parcel.locator("summary").focus()
        page.keyboard.press("Enter")
        expect(parcel.locator("mark:visible")).to_have_text(["That is one for the ", " team."])
        assert page.title() == "triage.prompt · promptassay"


@pytest.mark.editor
def test_an_optimisation_shows_its_rounds(work, endpoint):
    path = desk.desk(work, endpoint, *["tact", "tact care"] * 9, rewrite=desk.drafts(TACT, BOTH))
    with opened(work, run("optimize", path, "--format", "html").out) as page:
        expect(page.get_by_role("img", name="score by round")).to_be_visible()
        changed = page.locator(".removed code, .added code")
        expect(changed).to_have_text([text.splitlines()[0] for text in (desk.PROMPT, BOTH)])
        is_accessible(page, "optimize")


@pytest.mark.editor
def test_a_long_prompt_is_folded_around_its_finding(work):
    lines = [f"Rule {n} is about item {n}." for n in range(1, 80)]
    lines[39] = "TODO: add examples"
    path = write(work, "\n".join(lines), name="a.prompt")
    with opened(work, run("check", path, "--format", "html").out) as page:
        expect(page.locator(".source summary")).to_have_text(["Lines 1 to 37", "Lines 43 to 79"])
        expect(page.locator(".source .note")).to_be_in_viewport()


@pytest.mark.editor
def test_two_thousand_cases_are_filtered_down_to_the_one_that_fails(work, endpoint):
    endpoint.script["target"] = "red"
    rows = "x,expected\n" + "".join(f"{n},{'blue' if n == 1234 else 'red'}\n" for n in range(2000))
    text = run("eval", write(work, "{{x}}", rows, kind="csv"), "--no-fixes", "--format", "html").out
    with opened(work, text) as page:
        expect(page.locator(".cases details")).to_have_count(2000)
        print(page.evaluate("performance.getEntriesByType('navigation')[0].duration"), "ms to load")
        page.get_by_label("Only those that fail").check()
        expect(page.locator(".cases details:visible summary")).to_have_text(
            ["case 1235 1234✗ fail"]
        )


@pytest.mark.editor
def test_the_panels_views_are_accessible(work, endpoint, triage_file):
    async def views():
        async with connect(work) as editor:
            await editor.evaluated(uri := editor.open(triage_file))
            forms = {"results": {}, "compare": {"against": ["replica"]}, "optimize": {}}
            return [await editor.command("panel", uri, view=v, **forms[v]) for v in forms]

    # What VS Code's default themes give a panel.
    theme = "--vscode-editor-background: light-dark(#fff, #1f1f1f); --vscode-button-background: #005fb8; --vscode-button-foreground: #fff"
    for view in asyncio.run(views()):
        shell = (
            f'<html lang="en" style="{theme}"><title>Panel</title><link rel="icon" href="data:,">'
        )
        with opened(work, f"{shell}<style>{view['style']}</style><main>{view['body']}") as page:
            expect(page.locator("button.primary").first).to_be_enabled()
            is_accessible(page, "panel")


async def test_the_editor_gets_the_last_result_without_a_call(work, endpoint, triage_file):
    async with connect(work) as editor:
        uri = editor.open(triage_file)
        assert await editor.command("showReport", uri) is None
        await editor.evaluated(uri)
        calls = len(endpoint.calls)
        editor.replace(uri, "Route", "Send")
        made = await editor.command("showReport", uri)
        await editor.until(lambda: editor.shown == [made["uri"]])
    page = path_of(made["uri"]).read_text()
    assert ("From an earlier run: 0 passed" in page, "(fixes 6, breaks 0)" in page) == (True, True)
    assert len(endpoint.calls) == calls
