"""What the plugin adds to Neovim's own client: results, diffs, questions, status, health, help."""

import os
import re
import shutil
import subprocess

import pytest

from tests.editors import neovim, samples
from tests.support import tools, triage

pytestmark = pytest.mark.editor

PLUGIN = tools.ROOT / "editors" / "nvim"
STATUS = "vim.api.nvim_eval_statusline(\"%{v:lua.require'promptassay'.statusline()}\", {}).str"
CURSOR = "{ vim.fn.expand('%:t'), vim.fn.line('.') }"


def test_the_results_lead_to_their_lines_and_have_three_actions(nvim, endpoint, triage_file):
    def prompt_is(text):
        nvim.has_text(text, "^triage.prompt$")

    def undo():
        nvim.keys("<C-W>ku<C-W>j")
        prompt_is(triage.PROMPT)
        nvim.sees(f"fix: {samples.FIX}")

    nvim.open(triage_file.name)
    nvim.keys(":Promptassay results<CR>")
    nvim.sees("triage.prompt has no result yet")
    nvim.keys("a")
    nvim.is_told("There is no fix to apply.")
    nvim.keys(":Promptassay evaluate<CR>")
    nvim.sees(f"fix: {samples.FIX}")
    assert nvim.get("vim.fn.getline(1)").startswith("triage.prompt: 0 passed, 6 failed on mock")
    styles = "vim.inspect_pos(0, vim.fn.search('+Reply', 'n') - 1, 5).extmarks[1].opts.hl_group"
    assert nvim.get(styles) == "PromptassayAdded"

    nvim.keys("/parcel<CR><CR>")
    nvim.wait(f"vim.deep_equal({CURSOR}, a[1])", ["triage.tests.csv", 3])
    nvim.keys("<C-W>j/warning<CR><CR>")
    nvim.wait(f"vim.deep_equal({CURSOR}, a[1])", ["triage.prompt", 1])

    nvim.keys("<C-W>ja")
    prompt_is(triage.FIXED)
    nvim.sees("6 passed, 0 failed")
    undo()

    nvim.keys("ggi")
    nvim.choose(f"Iterate on “{samples.FINDING}")
    assert nvim.answers_diff("q") == [triage.PROMPT, triage.REWRITTEN]
    nvim.is_told("v3 was not applied")
    prompt_is(triage.PROMPT)

    nvim.keys("r")
    nvim.answers_diff("a")
    prompt_is(triage.REWRITTEN)
    nvim.sees("6 passed, 0 failed")
    nvim.keys("q")
    nvim.wait("vim.fn.winnr('$') == 1")

    nvim.keys("ggI\u200b<Esc>:write<CR>")  # a rule's finding has its fix there too
    nvim.wait("#vim.diagnostic.get(0) == 1")
    nvim.keys("gra")
    nvim.choose("Show the results")
    nvim.sees("[invisible-character]")
    nvim.keys("/invisible<CR>a")
    prompt_is(triage.REWRITTEN)


def test_a_diff_waits_for_typing_to_end_and_closing_it_discards(nvim, endpoint, triage_file):
    nvim.open(triage_file)
    nvim.keys(":Promptassay rewrite<CR>i")
    nvim.wait(f"{STATUS} ~= '' and require('promptassay').status().state == 'fail'")  # it is over
    assert nvim.get("vim.fn.tabpagenr('$')") == 1
    nvim.keys("<Esc>")
    nvim.answers_diff(":quit<CR>")
    nvim.is_told("v2 was not applied")
    nvim.has_text(triage.PROMPT)
    assert "promptassay://" not in nvim.get("vim.fn.execute('buffers!')")

    nvim.keys(":Promptassay rewrite<CR>")
    nvim.sees("a accept")
    nvim.keys("gTA Now.<Esc>gta")  # at once, before Neovim has told the server of the change
    nvim.is_told("from the history.")
    nvim.has_text(triage.PROMPT.replace("team.", "team. Now."))


def test_compare_asks_for_roles_blocks_a_conflict_and_waits_for_review(
    nvim, endpoint, second_model, triage_file
):
    nvim.open(triage_file)
    nvim.keys(":write<CR>")
    nvim.sees_lens(f"{samples.LENS} | Rewrite from evaluation | Compare")
    nvim.keys("gra")
    nvim.choose(samples.FIX)
    nvim.wait(f"{STATUS} == '6/6 pass · better'")
    complete = "vim.fn.getcompletion(a[1], 'cmdline')"
    assert nvim.get(complete, "Promptassay compare HEAD v") == ["v1"]
    assert nvim.get(complete, "Promptassay compare v1=b") == ["v1=baseline"]

    nvim.keys(":Promptassay compare v1=baseline model:big=baseline<CR>")
    nvim.is_told("are both the baseline. Only one can be.")
    assert second_model.calls == []

    nvim.keys(":Promptassay compare<CR>")
    nvim.choose("On big")
    nvim.is_asked("model:big on big is the reference (auto)")
    nvim.choose("Change a role")
    nvim.choose("model:big")
    nvim.choose("baseline")
    nvim.is_asked("model:big on big is the baseline (manual)")
    nvim.choose("Compare")
    nvim.wait("screen():find('model:big +big +baseline %(manual%)') ~= nil")
    assert len(second_model.of("target")) == 6

    nvim.keys("A Be quick.<Esc>:Promptassay compare model:big<CR>")
    nvim.is_asked("The prompt has changed since you chose these roles")
    assert len(second_model.of("target")) == 6
    nvim.choose("Infer them again")
    nvim.wait("screen():find('model:big +big +reference %(auto%)') ~= nil")


def test_optimise_shows_its_rounds_and_can_be_cancelled(nvim, endpoint, work):
    path = samples.loud_and_tactless(work, endpoint)
    before = path.read_text()

    def held_once(call):
        endpoint.script["patches"] = {"patches": []}
        samples.hold_replies(endpoint)
        return endpoint.script["patches"]

    endpoint.script["patches"] = held_once
    nvim.open(path)
    nvim.wait(f"{STATUS} == 'Not evaluated'")
    nvim.keys(":Promptassay optimize<CR>")
    nvim.sees("start: 0/")
    nvim.sees("Optimising · 0 rounds played")
    nvim.wait(f"{STATUS} == 'Optimising, round 1'")
    nvim.keys(":Promptassay cancel<CR>")
    nvim.sees("(cancelled). Run it again")
    nvim.has_text(before)

    endpoint.gate.set()
    nvim.keys(":Promptassay optimize 1<CR>")
    assert nvim.answers_diff("a") == [before, samples.TACTFUL]
    nvim.has_text(samples.TACTFUL)
    nvim.wait("screen():find('round 1: .-: accepted') ~= nil")
    nvim.sees("held-out cases (better)")
    nvim.sees("+Use tact.")


def test_status_health_and_help(nvim, endpoint, triage_file):
    assert nvim.get(STATUS) == ""
    nvim.open(triage_file.name)
    nvim.keys(":write<CR>")
    nvim.wait(f"{STATUS} == '0/6 pass' and require('promptassay').status().state == 'fail'")
    nvim.keys(":Promptassay status<CR>")
    nvim.is_told(f"triage.prompt: {samples.LENS}")

    calls = len(endpoint.calls)
    nvim.keys(":checkhealth promptassay<CR>")
    for line in ("OK promptassay, version", "OK The server is running", "triage.prompt: 0/6 pass"):
        nvim.sees(line)
    assert (len(endpoint.calls), nvim.get(STATUS)) == (calls, "")

    nvim.keys(":help promptassay<CR>")
    nvim.wait("vim.fn.expand('%:t') == 'promptassay.txt'")
    names = nvim.get("require('promptassay.commands').names")
    tags = nvim.get("vim.fn.getcompletion(':Promptassay-', 'help')")
    assert sorted(tags) == [f":Promptassay-{name}" for name in names]


def test_health_says_what_is_missing(program, tmp_path, work):
    with neovim.start(program, tmp_path / "nvim", os.environ | {"PATH": str(work)}) as nvim:
        nvim.keys(":lua vim.lsp.enable('promptassay', false)<CR>:checkhealth promptassay<CR>")
        nvim.sees("ERROR Cannot find")
        nvim.sees("ERROR The server is not enabled")


def test_the_help_tags_are_current(program, tmp_path):
    doc = shutil.copytree(PLUGIN / "doc", tmp_path / "doc")
    subprocess.run([program, "--clean", "-es", f"+helptags {doc}", "+quit"], check=True)
    assert (doc / "tags").read_text() == (PLUGIN / "doc/tags").read_text(), "run `:helptags`"


def test_the_manuals_lines_for_vim_pack_install_it(tmp_path, on_path, triage_file):
    shutil.copytree(PLUGIN, (clone := tmp_path / "clone") / "editors" / "nvim")
    git = ["git", "-C", clone, "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "All"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    manual = (tools.ROOT / "docs" / "neovim.md").read_text()
    install = re.search(r"(?s)vim\.pack\.add.*?\n}\)", manual)[0].replace(
        "/path/to/clone", str(clone)
    )
    program = tools.fetched("nvim-0.12") / "bin" / "nvim"
    with neovim.start(program, tmp_path / "nvim", on_path, install) as nvim:
        nvim.open(triage_file)
        nvim.keys(":Promptassay evaluate<CR>")
        nvim.sees(samples.LENS)
