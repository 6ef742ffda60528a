"""The packaged extension in real VS Code, with the real server."""

import pytest
from playwright.sync_api import expect

from tests.editors import samples
from tests.support import triage

pytestmark = pytest.mark.vscode

UNDO, SAVE = "ControlOrMeta+z", "ControlOrMeta+s"


@pytest.mark.parametrize("sample", [samples.PLAIN, samples.CRLF_AND_CHINESE], ids=["lf", "crlf"])
def test_save_fix_rewrite_and_restore(show, endpoint, triage_file, sample):
    sample.install(triage_file, endpoint)
    code = show(triage_file)
    expect(code.lens("Evaluate")).to_be_visible()
    assert endpoint.calls == []

    code.go_to(line=1)
    code.keys.press(SAVE)
    expect(code.lens(samples.LENS)).to_be_visible()
    expect(code.warnings).to_have_count(1)

    code.run("Show or Focus Hover")
    hover = code.page.locator(".monaco-hover:not(.workbench-hover):visible")
    expect(hover).to_contain_text(samples.FINDING)
    expect(hover).to_contain_text("actual    That is one for the billing team.")
    code.keys.press("Escape")

    code.keys.press("Home")
    code.list_actions(samples.FIX)
    expect(code.page.locator(".action-widget .monaco-list-row.focused")).to_have_text(samples.FIX)
    code.keys.press("Enter")
    code.has_text(sample(triage.FIXED))
    expect(
        code.lens("6/6 pass · better than v1 (6 fixed, 0 broke) · score 100 · mock")
    ).to_be_visible()
    code.keys.press(UNDO)
    code.has_text(sample(triage.PROMPT))

    code.run("promptassay: Rewrite from Evaluation")
    expect(code.diff).to_be_visible()
    code.notifications.get_by_role("button", name="Apply").click()
    code.has_text(sample(triage.REWRITTEN))
    code.is_told("6 fixed, 0 broke")
    expect(code.notifications).to_have_count(1)
    code.keys.press(UNDO)
    code.has_text(sample(triage.PROMPT))

    code.run("promptassay: History…")
    expect(
        code.picks.locator(".label-name:visible").filter(has_text="v1 (current)")
    ).to_be_visible()
    code.picks.filter(has_text="v2").filter(has_text="6/6 pass").click()
    code.has_text(sample(triage.FIXED))
    expect(code.page.locator(".tab.dirty")).to_have_count(1)
    code.keys.press(SAVE)
    expect(code.page.locator(".tab.dirty")).to_have_count(0)
    expect(code.page.locator(".codelens-decoration")).to_contain_text("6/6 pass")
    expect(code.warnings).to_have_count(0)
    assert triage_file.read_bytes().decode() == sample(triage.FIXED)


def test_cancel_evaluate_iterate_focus_restart_and_settings(show, endpoint, work):
    code = show(samples.two_findings(work, endpoint))
    samples.hold_replies(endpoint)
    code.run_lens("Evaluate", until=code.notifications)
    code.is_told("Evaluating letter.md")
    expect(code.lens("Evaluating…")).to_be_visible()
    code.notifications.get_by_role("button", name="Cancel").click()
    expect(code.lens("Evaluate")).to_be_visible()
    expect(code.notifications).to_have_count(0)
    endpoint.gate.set()

    code.run("promptassay: Evaluate")
    expect(code.warnings).to_have_count(2)
    code.go_to(line=5)
    code.run("promptassay: Iterate on the Finding at the Cursor")
    expect(code.diff).to_be_visible()
    code.run("promptassay: Apply the Rewrite")
    code.has_text(samples.LETTER_ITERATED)
    [request] = endpoint.of("rewrite")
    assert request.text.count("3 words") > 1
    assert "Regards" not in request.text

    endpoint.script |= {"target": "Regards", "criteria": {"reason": "It is curt.", "pass": False}}
    code.go_to(line=1)
    code.keys.type("!")  # replies to the earlier text are cached
    code.run("promptassay: Evaluate with a Focus…")
    code.page.get_by_placeholder("For example").fill("Is it polite?")
    code.keys.press("Enter")
    expect(code.page.locator(".editor-instance .squiggly-info")).to_have_count(1)
    assert "Is it polite?" in endpoint.of("criteria")[0].text

    code.keys.type("!")  # a new server has nothing stored for this text
    code.run("promptassay: Restart Server")
    expect(code.lens("Evaluate")).to_be_visible()

    (work.parent / ".vscode" / "settings.json").write_text('{"promptassay.exclude": ["letter.md"]}')
    expect(code.lens("Evaluate")).to_have_count(0)
    (work.parent / ".vscode" / "settings.json").write_text("{}")


def test_every_format_reaches_the_server(show, work):
    samples.write_all(work, samples.FAULTY)
    code = show(work / "g.prompt.md")  # it has a language id of its own
    expect(code.lens("Evaluate")).to_be_visible()
    for name in samples.FAULTY:
        code.open(work / name)
        code.sees(samples.FAULTY[name])
        code.has_own_problem()
        code.run("View: Close All Editors")


def test_completion_hover_definition_and_preview(show, work, triage_file):
    (work / "_sign.prompt").write_text("Thank you.\n")
    code = show(triage_file)
    expect(code.lens("about 25 tokens")).to_be_visible()
    code.go_to(line=3)
    code.keys.press("ControlOrMeta+End")
    for typed, label in (("{{me", "message"), (" {{> ", "sign")):
        code.keys.type(typed, delay=50)
        expect(code.suggestions.first).to_contain_text(label)
        code.keys.press("Tab")
        code.keys.press("End")
    code.has_text(triage.PROMPT + "{{message}} {{> sign}}")

    code.keys.press("ArrowLeft")
    code.keys.press("F12")
    expect(code.tab).to_contain_text("_sign.prompt")
    code.open(triage_file)
    code.go_to(line=3)
    code.keys.press("ArrowLeft")
    code.run("Show or Focus Hover")
    expect(code.page.locator(".monaco-hover:not(.workbench-hover):visible")).to_contain_text(
        "case 2  where has my"
    )
    code.keys.press("Escape")
    code.keys.press("F12")
    expect(code.tab).to_contain_text("triage.tests.csv")

    code.go_to(line=3)
    code.run("promptassay: Preview")
    code.sees("triage.prompt · case 2 · about")
    code.open(triage_file)
    code.run_lens("about 36 tokens", until=code.tab.filter(has_text=".preview"))
    code.sees("I was charged twice this month Thank you.")


@pytest.mark.parametrize("before", ["", samples.SETTINGS], ids=["new", "existing"])
def test_dismissals_are_saved(show, endpoint, work, before):
    settings = work / "promptassay.toml"
    if before:
        settings.write_bytes(before.encode())
    code = show(samples.two_findings(work, endpoint))
    code.run_lens("Evaluate", until=code.warnings)
    expect(code.warnings).to_have_count(2)
    for number, line in enumerate((1, 5), 1):
        code.go_to(line=line)
        code.quick_fix("Dismiss")
        expect(code.warnings).to_have_count(2 - number)
        code.has_saved(settings, lambda text, number=number: text.count("letter.md") == number)
        samples.assert_dismissed(settings, number, before)
    expect(code.unsaved).to_have_count(0)


def test_drafted_tests_are_saved_and_run(show, endpoint, work):
    code = show(path := samples.without_tests(work, endpoint))
    expect(code.lens("Draft tests")).to_be_visible()
    code.run("promptassay: Draft Tests")
    code.sees("# Model-written")
    code.has_saved(work / "triage.tests.yaml", bool)
    code.open(path)
    expect(code.lens(samples.LENS)).to_be_visible()
    samples.assert_drafted_and_run_once(work, endpoint)


def test_a_fix_inside_a_yaml_string(show, work):
    (path := work / "triage.prompt.yml").write_text(samples.IN_YAML)
    code = show(path)
    code.run_lens("Evaluate", until=code.warnings)
    expect(code.lens(samples.LENS)).to_be_visible()
    code.go_to(line=3)
    code.quick_fix(samples.FIX)
    code.has_text(samples.IN_YAML_FIXED)


def test_the_verdict_on_save_and_its_revert(show, endpoint, triage_file):
    triage_file.write_text(triage.FIXED)
    code = show(triage_file)
    expect(code.lens("Evaluate")).to_be_visible()
    code.go_to(line=3)
    code.keys.press(SAVE)
    expect(code.page.locator(".codelens-decoration")).to_contain_text("6/6 pass")
    code.keys.press("End")
    for _ in "shipping.":
        code.keys.press("Backspace")
    code.keys.press(SAVE)
    expect(code.page.locator(".codelens-decoration")).to_contain_text(
        "worse than v1 (0 fixed, 6 broke)"
    )

    code.go_to(line=3)
    code.quick_fix("Revert this change, as in v1")
    code.has_text(triage.FIXED)


def test_blame_and_remove_what_hurts(show, endpoint, work):
    code = show(samples.loud_and_tactless(work, endpoint))
    expect(code.lens("Evaluate")).to_be_visible()
    code.run("promptassay: Optimise…")
    code.press("Start")
    code.press("Apply v")
    code.has_text(samples.TACTFUL)
    code.run("promptassay: Blame: Which Cases Depend on Each Instruction")
    code.sees("hurts: 1 case passes without this")
    code.go_to(line=3)
    code.quick_fix("Remove “Be loud.” (fixes 1, breaks 0)")
    code.sees("(earlier run)")
    expect(code.page.locator(".codelens-decoration")).to_contain_text("19/19 pass")
    code.run("promptassay: Show Report")
    expect(code.panel.locator(".lead")).to_contain_text("19 passed")
    expect(code.page.locator(".editor-instance .view-lines")).not_to_contain_text("loud")
