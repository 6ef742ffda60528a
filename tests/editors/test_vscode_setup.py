"""A first run, keys and the editor's own model, in real VS Code."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.editors import samples
from tests.support import triage
from tests.support.endpoint import Answer
from tests.support.tools import COMMAND

pytestmark = pytest.mark.vscode


def test_from_the_vsix_alone_to_a_tested_fix(open_in_vscode, triage_file, tmp_path, monkeypatch):
    uv, programs = Path(sys.executable).with_name("uv"), tmp_path / "bin"
    programs.mkdir()
    (programs / "uv").symlink_to(uv)
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    cache = subprocess.check_output([uv, "cache", "dir"], text=True).strip()
    for name, value in {"UV_CACHE_DIR": cache, "HOME": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("PATH", f"{programs}:/usr/bin:/bin")

    code = open_in_vscode(triage_file, program=None)
    code.is_told("promptassay needs its server")
    code.look("install")
    code.notifications.get_by_role("button", name="Install").click()
    expect(code.lens("Evaluate")).to_be_visible(timeout=400_000)
    code.go_to(line=1)
    code.keys.press("ControlOrMeta+s")
    expect(code.warnings).to_have_count(1)
    code.quick_fix(samples.FIX)
    code.has_text(triage.FIXED)

    code.run("Welcome: Open Walkthrough...")
    code.pick("Get Started with promptassay")
    code.page.get_by_text("Open a prompt", exact=True).click()
    code.page.get_by_role("button", name="Open the Example").click()
    code.sees("You work in the support team")
    expect(code.status).to_have_text("Not evaluated")
    code.look("walkthrough")


def test_a_stored_key_reaches_its_endpoint_and_no_file(
    open_in_vscode, endpoint, home, triage_file, tmp_path
):
    with (home / "config.toml").open("a") as config:
        config.write('apiKeyEnv = "TEAM_KEY"\n')
    code, key = open_in_vscode(triage_file), "kept-in-secret-storage"
    code.run_lens("Evaluate", until=code.notifications.filter(has_text="Set API Key"))
    code.look("no-key")
    code.run("promptassay: Cancel the Run")
    code.run("promptassay: Set API Key…")
    code.pick("Another variable…")
    for asked, typed in (("The variable's name", "TEAM_KEY"), ("Leave it empty", key)):
        expect(code.page.locator(".quick-input-message")).to_contain_text(asked)
        code.page.locator(".quick-input-box input").fill(typed)
        code.keys.press("Enter")
    code.is_told("TEAM_KEY is in")
    code.run("promptassay: Evaluate")
    expect(code.warnings).to_have_count(1)
    assert {call.headers["authorization"] for call in endpoint.calls} == {f"Bearer {key}"}
    assert [f for f in tmp_path.rglob("*") if f.is_file() and key.encode() in f.read_bytes()] == []


def test_the_editors_model(open_in_vscode, extensions, serve, triage_file, tmp_path, monkeypatch):
    lent = serve(**triage.SCRIPT)
    monkeypatch.setenv("LENDER_URL", lent.url)
    both = shutil.copytree(
        extensions, tmp_path / "extensions", ignore=shutil.ignore_patterns("extensions.json")
    )
    shutil.copytree(Path(__file__).with_name("lender"), both / "tests.lender-1.0.0")
    code = open_in_vscode(triage_file, extensions=both)
    expect(code.status).to_be_visible()
    code.run("promptassay: Choose Model…")
    code.look("choose-model")
    code.pick("The editor's lent-mini")
    code.pick("In this workspace")
    code.has_saved(triage_file.parent / ".vscode" / "settings.json", lambda text: "editor" in text)
    code.go_to(line=1)
    code.keys.press("ControlOrMeta+s")
    code.is_told("May promptassay send prompts and test cases from work to editor:lent-mini?")
    expect(code.status).to_have_text("Waiting for your answer")
    assert lent.calls == []
    code.notifications.get_by_role("button", name="Allow").click()
    expect(code.lens("0/6 pass · score 0 · editor:lent-mini")).to_be_visible()
    code.quick_fix(samples.FIX)
    code.has_text(triage.FIXED)
    assert {(c.body["model"], c.body["temperature"]) for c in lent.calls} == {("lent-mini", 0)}

    lent.script["target"] = Answer(status=429)
    code.keys.type("!")
    code.keys.press("ControlOrMeta+s")
    code.is_told("The editor refused its model: The quota is used up.")
    expect(code.status).to_have_text("Not scored")


def test_a_missing_server_is_reported_and_a_workspace_cannot_supply_one(
    open_in_vscode, work, triage_file
):
    (work / ".vscode").mkdir()
    (work / ".vscode" / "settings.json").write_text(
        json.dumps({"promptassay.server.path": COMMAND})
    )
    code = open_in_vscode(triage_file, program="no-such-program")
    code.is_told('Cannot find the program "no-such-program"')

    code.notifications.get_by_role("button", name="Open Setting").click()
    field = code.page.get_by_role("textbox", name="promptassay.server.path")
    field.fill(COMMAND)
    field.blur()
    expect(code.lens("Evaluate")).to_be_visible()


def test_it_starts_only_once_the_workspace_is_trusted(open_in_vscode, triage_file):
    code = open_in_vscode(triage_file, trusted=False)
    code.page.get_by_role("button", name="No, I don't trust the authors").click()
    code.has_text(triage.PROMPT)
    code.keys.press("F1")
    code.page.locator(".quick-input-box input").fill(">promptassay: Restart Server")
    expect(code.picks.filter(has_text="Restart").first).to_be_visible()
    expect(code.picks.filter(has_text="promptassay")).to_have_count(0)

    code.run("Workspaces: Manage Workspace Trust")
    code.page.get_by_role("button", name="Trust", exact=True).click()
    expect(code.lens("Evaluate")).to_be_visible()
