"""The results panel, the dialogs and the status bar, in real VS Code."""

import subprocess
import threading

import pytest
from playwright.sync_api import expect

from tests.support import desk, triage
from tests.support.optimizing import BOTH, TACT
from tests.support.tools import COMMAND

pytestmark = pytest.mark.vscode


def test_the_three_actions(show, endpoint, triage_file):
    code = show(triage_file)
    expect(code.status).to_have_text("Not evaluated")
    code.status.click()
    code.press("Evaluate")
    expect(code.status).to_have_text("0/6 pass")
    expect(code.panel.locator("ins")).to_have_text(triage.LABELS_LINE)
    code.look("results")

    code.press("Apply patch")
    code.has_text(triage.FIXED)
    expect(code.status).to_have_text("6/6 pass · better")
    expect(code.panel.locator(".lead")).to_contain_text("6 passed")
    code.undo()

    code.press("Iterate on this")
    expect(code.diff).to_contain_text("Answer with one of")
    code.look("diff")
    code.page.get_by_role("button", name="Discard the Rewrite").click()
    code.is_told("was not applied")
    code.has_text(triage.PROMPT)

    code.press("Rewrite from evaluation")
    code.page.get_by_role("button", name="Apply the Rewrite").click()
    code.has_text(triage.REWRITTEN)
    expect(code.diff).to_have_count(0)


def test_the_compare_dialog(show, endpoint, second_model, triage_file):
    for text in (triage.PROMPT, triage.REWRITTEN, triage.FIXED):
        triage_file.write_text(text)
        subprocess.run([COMMAND, "eval", triage_file, "--no-fixes"], capture_output=True)
    code = show(triage_file)
    code.lens("Compare").wait_for()
    calls, panel = len(endpoint.calls), code.panel
    code.run("promptassay: Compare With…")
    run = panel.get_by_role("button", name="Run the comparison")
    expect(panel.get_by_role("listitem")).to_have_text(["workspace against v2"])

    panel.get_by_label("v1: 0/6 pass").check()
    panel.get_by_label("Role of v1").select_option("baseline")
    expect(panel.get_by_role("listitem")).to_have_text(["workspace against v1"])
    panel.get_by_label("Role of v2").select_option("baseline")
    expect(panel.get_by_role("alert")).to_contain_text("v2 and v1 are both the baseline")
    expect(run).to_be_disabled()
    code.look("compare-blocked")

    panel.get_by_label("v2: 6/6 pass").uncheck()
    panel.get_by_label("Another slot").fill("model:big")
    code.keys.press("Enter")
    expect(panel.get_by_role("listitem")).to_have_text(
        ["workspace against v1", "workspace against model:big"]
    )
    expect(panel.locator(".source-of")).to_have_text(["auto", "manual", "auto"])
    expect(panel.get_by_label("Mode Automatic")).to_contain_text("Automatic: structured")
    assert (len(endpoint.calls), second_model.calls) == (calls, [])
    run.click()
    expect(panel.locator(".lead")).to_contain_text("Better than v1")
    expect(panel.get_by_role("row", name="v1 mock baseline manual")).to_be_attached()
    code.look("compare-result")

    code.go_to(line=1)
    code.keys.type("!")
    code.press("Compare again…")
    panel.get_by_label("v1: 0/6 pass").check()
    expect(panel.get_by_role("alert")).to_contain_text("Pending review")
    expect(run).to_be_disabled()
    code.look("compare-pending")
    code.press("Keep these roles")
    expect(run).to_be_enabled()


def test_optimise_cancel_and_apply(show, endpoint, work):
    second_round, drafts = threading.Event(), iter([TACT])

    def writer(call):
        return next(drafts, None) or (second_round.wait(60) and BOTH)

    code = show(desk.desk(work, endpoint, *["tact", "tact care"] * 9, rewrite=writer))
    expect(code.status).to_be_visible()
    code.run("promptassay: Optimise…")
    code.panel.get_by_label("Rounds").fill("4")
    expect(code.panel.locator("form")).to_contain_text("6 are held out")
    code.look("optimize-dialog")
    assert endpoint.calls == []

    code.press("Start")
    expect(code.panel.get_by_role("status")).to_contain_text("Round 2 of 4")
    expect(code.panel.locator("summary")).to_contain_text("Round 1:")
    expect(code.status).to_have_text("Optimising, round 2")
    code.look("optimize-running")
    code.press("Cancel")
    expect(code.panel.locator(".lead")).to_contain_text("Halted after 1 round (cancelled)")
    expect(code.panel.get_by_role("button", name="Replace the text with v2")).to_be_visible()
    code.has_text(desk.PROMPT)
    code.look("optimize-cancelled")

    second_round.set()
    code.press("Optimise again…")
    code.press("Start")
    expect(code.panel.locator(".lead")).to_contain_text("held-out cases (better)")
    expect(code.panel.locator(".added")).to_contain_text("Show care.")
    code.look("optimize-result")
    code.press("Apply v")
    code.has_text(BOTH)
    expect(code.panel.locator(".actions")).to_contain_text("is applied")
