"""The plugin in real Neovim, with the real server."""

import os
import shutil

import pytest

from tests.editors import neovim, samples
from tests.support import triage
from tests.support.tools import COMMAND

pytestmark = pytest.mark.editor

PASSING = "6/6 pass · better than v1 (6 fixed, 0 broke) · score 100 · mock | Compare"
FAILING = f"{samples.LENS} | Rewrite from evaluation | Compare"


@pytest.mark.parametrize("sample", [samples.PLAIN, samples.CRLF_AND_CHINESE], ids=["lf", "crlf"])
def test_save_fix_rewrite_and_restore(nvim, endpoint, triage_file, sample):
    sample.install(triage_file, endpoint)
    nvim.open(triage_file)
    nvim.sees_lens("Evaluate")
    assert endpoint.calls == []

    nvim.keys(":write<CR>")
    nvim.sees_lens(FAILING)
    [found] = nvim.get("vim.diagnostic.get(0)")
    assert found["message"].startswith(samples.FINDING)
    first_line = sample(triage.PROMPT).splitlines()[0].encode()
    assert (found["lnum"], found["end_lnum"], found["end_col"]) == (0, 0, len(first_line))

    nvim.keys("K")
    nvim.sees("That is one for the billing team.")

    nvim.keys("0gra")
    nvim.choose(samples.FIX)
    nvim.has_text(sample(triage.FIXED))
    nvim.sees_lens(PASSING)
    nvim.keys("u")
    nvim.has_text(sample(triage.PROMPT))

    nvim.keys(":Promptassay rewrite<CR>")
    sides = [sample(text).replace("\r", "") for text in (triage.PROMPT, triage.REWRITTEN)]
    assert nvim.answers_diff("a") == sides
    nvim.has_text(sample(triage.REWRITTEN))
    nvim.is_told("6 fixed, 0 broke")
    assert len(nvim.messages) == 1
    nvim.keys("u")
    nvim.has_text(sample(triage.PROMPT))

    nvim.keys(":Promptassay history<CR>")
    versions = nvim.choose("v2  fix  6/6 pass")
    assert [label.split("  ")[0] for label in versions] == ["v3", "v2", "v1 (current)"]
    nvim.has_text(sample(triage.FIXED))
    nvim.keys(":write<CR>")
    nvim.sees_lens(PASSING)
    nvim.wait("#vim.diagnostic.get(0) == 0 and not vim.bo.modified")
    assert triage_file.read_bytes().decode() == sample(triage.FIXED)

    assert nvim.get("vim.fn.getcompletion('Promptassay restore ', 'cmdline')") == ["v3", "v1"]
    nvim.keys(":Promptassay restore v3<CR>")
    nvim.has_text(sample(triage.REWRITTEN))


def test_iterate_takes_the_finding_under_the_cursor(nvim, endpoint, work):
    nvim.open(samples.two_findings(work, endpoint))
    nvim.keys(":Promptassay evaluate<CR>")
    nvim.wait("#vim.diagnostic.get(0) == 2")
    [on_line_5] = nvim.get("vim.diagnostic.get(0, { lnum = 4 })")

    nvim.keys("5G:Promptassay iterate<CR>")
    nvim.answers_diff("a")
    nvim.has_text(samples.LETTER_ITERATED)
    [request] = endpoint.of("rewrite")
    assert on_line_5["message"] in request.text
    assert "Regards" not in request.text


def test_evaluate_and_rewrite_take_a_focus(nvim, endpoint, triage_file):
    endpoint.script["criteria"] = {"reason": "It is curt.", "pass": False}
    triage_file.write_bytes(triage.FIXED.encode())
    nvim.open(triage_file)

    nvim.keys(":Promptassay evaluate Is it polite?<CR>")
    nvim.wait("#vim.diagnostic.get(0) == 1")
    assert "Is it polite?" in endpoint.of("criteria")[0].text

    nvim.keys(":Promptassay rewrite Is it warm?<CR>")
    nvim.answers_diff("q")
    assert "Is it warm?" in endpoint.of("rewrite")[0].text


@pytest.mark.parametrize("keys", [":write<CR>", ":Promptassay rewrite<CR>"])
def test_cancel_stops_a_run(nvim, endpoint, triage_file, keys):
    samples.hold_replies(endpoint)
    nvim.open(triage_file)
    nvim.keys(keys)
    nvim.sees_lens("Evaluating…")
    nvim.keys(":Promptassay cancel<CR>")
    nvim.sees_lens("Evaluate")
    assert nvim.messages == ["Cancelled."]


def test_a_lens_can_be_run(nvim, triage_file):
    nvim.open(triage_file)
    nvim.sees_lens("Evaluate")
    nvim.keys(":lua vim.lsp.codelens.run()<CR>")
    nvim.choose("Evaluate")
    nvim.sees_lens(FAILING)


def test_outside_git_a_prompt_shares_its_client_with_its_tests(nvim, work, triage_file):
    shutil.rmtree(work / ".git")
    for other in ("main.py", "pyproject.toml"):
        nvim.keys(f":edit {other}<CR>")
    names = ["triage.prompt", "a.md", "a.txt", "a.tests.yaml", "b.tests.yml", "promptassay.toml"]
    for name in [*names, "triage.tests.csv"]:
        nvim.open(name)
    assert nvim.get("#vim.lsp.get_clients()") == 1
    attached = nvim.get(
        "vim.tbl_map(vim.fn.bufname, vim.tbl_keys(vim.lsp.get_clients()[1].attached_buffers))"
    )
    assert sorted(attached) == sorted([*names, "triage.tests.csv"])

    nvim.keys(":write<CR>")
    nvim.wait("#vim.diagnostic.get(0) == 6")
    nvim.keys(":buffer triage.prompt<CR>")
    nvim.sees_lens(FAILING)


def test_the_command_completes_and_explains_itself(nvim, triage_file):
    complete = "vim.fn.getcompletion(a[1], 'cmdline')"
    assert nvim.get(complete, "Promptassay re") == ["report", "restore", "results", "rewrite"]
    assert nvim.get(complete, "Promptassay rewrite re") == []

    nvim.keys(":Promptassay<CR>")
    nvim.is_told(
        "Usage: :Promptassay blame|cancel|compare|draft|evaluate|history|iterate|optimize|preview|report|restore|results|rewrite|shorten|status"
    )
    nvim.keys(":Promptassay evaluate<CR>")
    nvim.is_told("promptassay is not attached here")
    nvim.open(triage_file)
    nvim.keys(":Promptassay history<CR>")
    nvim.is_told("no stored versions")
    nvim.keys(":Promptassay restore 9<CR>")
    nvim.is_told("has no version 9")


def test_a_missing_server_is_reported_once(program, tmp_path, work, triage_file):
    with neovim.start(program, tmp_path / "nvim", os.environ | {"PATH": str(work)}) as nvim:
        nvim.keys(":edit triage.prompt<CR>:edit triage.tests.csv<CR>")
        nvim.is_told("Cannot find `promptassay`. Put it on PATH")
        assert len(nvim.messages) == 1


def test_the_program_and_settings_can_be_given(program, tmp_path, work, endpoint, triage_file):
    config = {"cmd": [COMMAND, "serve"], "settings": {"promptassay": {"maxCallsPerSave": 1}}}
    with neovim.start(program, tmp_path / "nvim", os.environ | {"PATH": str(work)}) as nvim:
        nvim.get("vim.lsp.config('promptassay', a[1])", config)
        nvim.open(triage_file)
        nvim.keys(":write<CR>")
        nvim.sees("Evaluate (")
        assert (nvim.messages, endpoint.calls) == ([], [])


def test_every_format_reaches_the_server(nvim, work):
    samples.write_all(work, samples.FAULTY)
    for name in samples.FAULTY:
        nvim.open(name)
        nvim.wait("#vim.diagnostic.get(0, { severity = 'ERROR' }) > 0")


def test_completion_definition_and_preview(nvim, work, triage_file):
    (work / "_sign.prompt").write_text("Thank you.\n")
    nvim.open(triage_file)
    nvim.sees_lens("Evaluate")
    for typed, done in (("{{me", "{{message}}"), ("{{> ", "{{> sign}}")):
        nvim.keys(f"Go{typed}<C-X><C-O>")
        nvim.wait("vim.api.nvim_get_current_line() == a[1]", done)
        nvim.keys("<Esc>")

    for line, name in ((5, "_sign.prompt"), (4, "triage.tests.csv")):
        nvim.keys(f":buffer triage.prompt<CR>{line}G05|:lua vim.lsp.buf.definition()<CR>")
        nvim.wait("vim.fn.expand('%:t') == a[1]", name)

    nvim.wait("#vim.lsp.get_clients({ bufnr = 0 }) == 1")
    nvim.keys("3G:Promptassay preview<CR>")
    nvim.sees("triage.prompt · case 2 · about")
    nvim.sees("where has my parcel got to\nThank you.")
    nvim.keys(":buffer triage.tests.csv<CR>4Ggra")
    nvim.choose("Preview “case 3”")
    nvim.sees("Message: please resend the March invoice")


@pytest.mark.parametrize("before", ["", samples.SETTINGS], ids=["new", "existing"])
def test_dismissals_are_saved(nvim, endpoint, work, before):
    settings = work / "promptassay.toml"
    if before:
        settings.write_bytes(before.encode())
    nvim.open(samples.two_findings(work, endpoint))
    nvim.keys(":write<CR>")
    nvim.wait("#vim.diagnostic.get(0) == 2")
    for number, line in enumerate((1, 5), 1):
        nvim.keys(f"{line}Ggra")
        nvim.choose("Dismiss")
        nvim.wait("#vim.diagnostic.get(0) == a[1]", 2 - number)
        nvim.wait("#vim.fn.getbufinfo({ bufmodified = 1 }) == 0")
        samples.assert_dismissed(settings, number, before)
    assert nvim.messages == []


@pytest.mark.parametrize("how", ["command", "lens"])
def test_drafted_tests_are_saved_and_run(nvim, endpoint, work, how):
    nvim.open(samples.without_tests(work, endpoint))
    nvim.sees_lens("Evaluate | Draft tests")
    if how == "lens":
        nvim.keys(":lua vim.lsp.codelens.run()<CR>")
        nvim.choose("Draft tests")
    else:
        nvim.keys(":Promptassay draft<CR>")
    nvim.sees("# Model-written")
    nvim.wait("#vim.diagnostic.get(0) == 6 and not vim.bo.modified")
    nvim.keys(":buffer triage.prompt<CR>")
    nvim.sees_lens(FAILING)
    samples.assert_drafted_and_run_once(work, endpoint)


def test_a_fix_inside_a_yaml_string(nvim, work):
    (path := work / "triage.prompt.yml").write_text(samples.IN_YAML)
    nvim.open(path)
    nvim.keys(":write<CR>")
    nvim.sees_lens(FAILING)
    nvim.keys("3Ggra")
    nvim.choose(samples.FIX)
    nvim.has_text(samples.IN_YAML_FIXED)


def test_the_verdict_on_save_its_revert_and_a_comparison(nvim, triage_file):
    triage_file.write_text(triage.FIXED)
    nvim.open(triage_file)
    nvim.keys(":write<CR>")
    nvim.sees("6/6 pass")
    nvim.keys(":%s/billing, shipping/money, parcels/<CR>:write<CR>")
    nvim.sees("worse than v1 (0 fixed, 6 broke)")
    nvim.keys(":Promptassay compare<CR>")
    nvim.choose("v1")
    nvim.choose("Compare")
    nvim.is_told("workspace is worse than v1")
    nvim.keys("<CR>3Ggra")
    nvim.choose("Revert this change")
    nvim.has_text(triage.FIXED)


def test_optimise_then_blame_and_remove_what_hurts(nvim, work, endpoint):
    nvim.open(samples.loud_and_tactless(work, endpoint))
    better = samples.TACTFUL
    nvim.keys(":Promptassay optimize 1<CR>")
    nvim.answers_diff("a")
    nvim.has_text(better)
    nvim.sees("held-out cases (better)")
    nvim.keys(":Promptassay blame<CR>")
    nvim.is_told("1 harmful")
    nvim.keys("<CR>")
    nvim.sees("Use tact. 18 cases depend on this")
    nvim.sees("Be loud. hurts: 1 case passes without this")
    nvim.keys("3Ggra")
    nvim.choose("Remove “Be loud.” (fixes 1, breaks 0)")
    nvim.has_text(better.replace("\nBe loud.", ""))
