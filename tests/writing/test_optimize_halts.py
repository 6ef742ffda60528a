"""The optimisation loop when calls fail, money runs out or the user cancels."""

import asyncio
import json
import signal
import subprocess
import threading

from lsprotocol import types as lsp

from tests.support import desk as scripted
from tests.support.cli import run, run_json, write
from tests.support.desk import PROMPT, desk, drafts
from tests.support.editor import connect
from tests.support.endpoint import Answer
from tests.support.optimizing import BOTH, TACT, optimize, outcomes
from tests.support.tools import COMMAND


def test_a_candidate_that_met_a_failed_call_is_tried_again(work, endpoint):
    path, faults = desk(work, endpoint, *["tact"] * 18, rewrite=TACT), [Answer(status=400)]
    endpoint.script["target"] = lambda call: (
        faults.pop() if faults and "Use tact" in call.text else scripted.target(call)
    )
    assert outcomes(optimize(path)[1]) == [[("add", "error")], [("add", "accepted")]]


def test_a_later_rounds_failure_does_not_lose_an_earlier_gain(work, endpoint):
    path = desk(work, endpoint, *["tact", "tact care"] * 15, rewrite=drafts(TACT, BOTH))
    endpoint.script["target"] = lambda call: (
        Answer(status=400) if "Show" in call.text else scripted.target(call)
    )
    result, state = optimize(path)
    assert (result.status, state["reason"], result.report["rewritten"]) == (2, "error", TACT)


def test_a_reference_that_does_not_answer_confirms_nothing(work, endpoint, second_model):
    second_model.script["target"] = Answer(status=400)
    result, state = optimize(
        desk(work, endpoint, *["tact"] * 18, rewrite=TACT), "--reference", "big"
    )
    assert (result.status, state["reason"], "rewritten" in result.report) == (2, "error", False)


def test_a_cap_too_low_for_one_round_spends_nothing(work, endpoint):
    result, state = optimize(desk(work, endpoint, *["tact"] * 30), "--max-calls", 70)
    assert (result.status, state["reason"], endpoint.calls) == (2, "budget_exhausted", [])


def test_a_cap_holds_with_a_writer_that_never_gives_a_usable_reply(work, endpoint):
    path = desk(work, endpoint, *["tact"] * 6, rewrite="Sure! No.", patches="no")
    result, state = optimize(path, "--max-calls", 20, "--jobs", 4, "--rounds", 50)
    assert (len(endpoint.calls) <= 20, state["reason"]) == (True, "converged")
    assert "nothing improved" in result.report["summary"]


def test_room_is_kept_for_the_last_verdict_when_the_calls_run_out(work, endpoint):
    path = desk(work, endpoint, *["tact", "tact care"] * 15, rewrite=drafts(TACT, BOTH))
    result, state = optimize(path, "--max-calls", 104)
    assert (state["reason"], result.report["rewritten"]) == ("budget_exhausted", TACT)
    assert (result.report["verdict"]["losses"], len(endpoint.calls) <= 104) == (0, True)
    assert "--max-calls" in result.report["summary"]


def test_a_failing_server_halts_it_and_nothing_is_scored_or_written(work, endpoint):
    path = desk(work, endpoint, *["tact"] * 18, rewrite=TACT)
    endpoint.script["target"] = lambda call: (
        Answer(status=401) if "Use tact" in call.text else "sorry"
    )
    result, state = optimize(path, "--write")
    assert (result.status, state["reason"], path.read_text()) == (2, "error", PROMPT)
    assert state["rounds"][0]["attempts"][0]["score"] is None


def held_in_round_two(endpoint):
    """A writer that answers its first request, and holds the second until it is released."""
    reached, release = threading.Event(), threading.Event()

    def writer(call):
        if "Use tact." not in call.text:
            return TACT
        reached.set()
        release.wait(30)
        return BOTH

    endpoint.script["rewrite"] = writer
    return reached, release


def test_ctrl_c_keeps_the_best_so_far_and_a_rerun_repeats_no_call(work, endpoint):
    path = desk(work, endpoint, *["tact", "tact care"] * 15)
    reached, release = held_in_round_two(endpoint)
    command = [COMMAND, "optimize", path, "--write", "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert reached.wait(60)
        process.send_signal(signal.SIGINT)
        [report] = json.loads(process.communicate(timeout=30)[0])
    release.set()
    assert (process.returncode, report["optimization"]["reason"], path.read_text()) == (
        2,
        "cancelled",
        PROMPT,
    )
    assert run("history", path, "--show", report["version"]).out == TACT

    assert optimize(path)[0].report["rewritten"] == BOTH
    said = [call.text for call in endpoint.of("target")]
    assert len(said) == len(set(said))


async def test_in_the_editor_it_shows_its_rounds_and_ends_with_one_edit(work, endpoint):
    path = desk(work, endpoint, *["tact", "tact care"] * 15)
    reached, release = held_in_round_two(endpoint)
    async with connect(work) as editor:
        uri = editor.open(path)
        first = asyncio.create_task(editor.command("optimize", uri))
        await asyncio.to_thread(reached.wait, 60)
        await editor.until(
            lambda: editor.optimizations and getattr(editor.optimizations[-1], "rounds", None)
        )
        assert (await editor.lenses(uri))[0].startswith(
            "Optimising · 1 round played · best so far: "
        )
        assert "already being optimised" in (await editor.command("optimize", uri))["summary"]
        token = next(
            t for t, news in editor.progress if "Round 2 of 3 · best" in news.get("message", "")
        )
        editor.client.window_work_done_progress_cancel(lsp.WorkDoneProgressCancelParams(token))
        cancelled = await first
        assert (cancelled["optimization"]["reason"], cancelled["version"], cancelled["edit"]) == (
            "cancelled",
            2,
            None,
        )

        release.set()
        change = await editor.command("optimize", uri)
        assert (change["applied"], editor.texts[uri], editor.versions[uri]) == (True, BOTH, 2)
        assert change["optimization"]["verdict"]["outcome"] == "better"
    assert path.read_text() == PROMPT


def test_a_dry_run_calls_nothing_and_a_prompt_without_cases_is_refused(work, endpoint):
    path = desk(work, endpoint, *["tact"] * 18)
    assert run_json("optimize", path, "--dry-run").report["estimate"]["calls"] > 18
    refused = run("optimize", write(work, "Hello {{x}}", name="b.prompt"))
    assert (refused.status, "no test cases" in refused.err, endpoint.calls) == (2, True, [])
