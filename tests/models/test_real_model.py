"""The embedded model, for real. It is downloaded once, into the user's cache."""

import asyncio
import shutil

import pytest

from promptassay.cli.host import Terminal
from promptassay.config import Config, Flags
from promptassay.judge.pairwise import Pair, PairJudge
from promptassay.workflows.engine import Engine
from promptassay.workflows.workspace import Workspace
from tests.support.cli import measure, run_json, tree, write
from tests.support.editor import connect
from tests.support.tools import ROOT

pytestmark = pytest.mark.real_model

EXAMPLES = ROOT / "examples"


async def test_over_lsp_a_flawed_prompt_is_evaluated_and_rewritten_until_it_passes(work):
    shutil.copytree(EXAMPLES / "triage", work, dirs_exist_ok=True)
    async with connect(work) as editor:
        editor.answer = "Allow"
        uri = editor.open(work / "triage.prompt")
        before = await editor.evaluated(uri, seconds=1500)
        assert before.score.overall < 50
        assert editor.diagnostics[uri][0].code == "unlisted-label"
        assert any(
            "Loading the local model" in (v.get("message") or "") for _, v in editor.progress
        )

        result = await editor.command("rewriteFromEvaluation", uri)
        assert result["applied"]
        assert "(better)" in result["summary"]
        (work / "triage.prompt").write_text(editor.texts[uri])

    report = (await asyncio.to_thread(measure, work / "triage.prompt")).report
    counted = [case["status"] for case in report["cases"] if not case.get("quoted")]
    assert len(counted) >= 12
    assert counted.count("pass") >= 0.8 * len(counted)
    assert report["usage"]["calls"] == 0


def test_a_reply_that_was_ended_early_never_stands_in_for_a_whole_one(work):
    text = (
        "Say in one full sentence which city is the capital of {{x}}, and on which river it lies."
    )
    [early] = measure(write(work, text, "- {x: France, expected: Paris}")).report["cases"]
    assert (early["status"], early["stoppedEarly"]) == ("fail", True)

    [whole] = measure(
        write(work, text, "- {x: France, assert: [{type: contains, value: Paris}]}")
    ).report["cases"]
    assert (whole["status"], "stoppedEarly" in whole) == ("pass", False)
    assert len(whole["output"]) > len(early["output"])


def test_calls_in_a_row_need_no_retry(work):
    rows = "x,expected\n" + "".join(f"{n},{n}\n" for n in range(8))
    report = measure(
        write(work, "Repeat the digit, and nothing else: {{x}}", rows, kind="csv")
    ).report
    assert report["usage"]["calls"] == 8


async def test_it_passes_the_pairwise_exam_and_judges_four_slots_on_two_models(work):
    workspace = Workspace(Config(work, Flags(model="local")))
    async with Engine() as engine:
        job = engine.job(workspace, Terminal(), engine.budget(workspace, "command"))
        judge = PairJudge(await job.model("judge"))
        decision = await judge.decide(Pair("Name the capital.", "Italy", ("Madrid", "Rome")))
        assert job.context.budget.usage.calls == 22
    assert (decision.winner, "one-token" in decision.reason) == (1, True)

    vague, clear = "Tell me about {{x}}.", "Name the capital of {{x}}."
    capitals = {"France": "Paris", "Japan": "Tokyo", "Kenya": "Nairobi", "Peru": "Lima"}
    rows = "".join(f"{land},contains: {city}\n" for land, city in capitals.items())
    header = "---\nmax_tokens: 16\n---\n"
    tree(work, {"a.prompt": header + clear, "old.prompt": header + vague})
    tree(work, {"a.tests.csv": f"x,__expected\n{rows}"})
    other = "model:local:HuggingFaceTB/SmolLM2-135M-Instruct"
    slots = (f"--against={slot}" for slot in ("old.prompt", other, f"old.prompt,{other}"))
    result = await asyncio.to_thread(run_json, "compare", "a.prompt", *slots)
    found = result.report["evaluation"]["metadata"]
    assert (result.statuses, result.report.get("errors", [])) == (["pass"] * 4, [])
    assert [(j["kind"], j["verdict"]["errors"]) for j in found["compareJudgements"]] == [
        ("progress", 0),
        ("gap", 0),
        ("change", 0),
    ]
    assert found["compareStopSignals"]["targetVsBaseline"] == "improved"


def test_a_file_that_is_no_model_gives_one_message(work):
    (work / "broken.gguf").write_text("not a model")
    result = measure(
        write(work, "{{x}}", "[{x: a, expected: a}, {x: b, expected: b}]"),
        "--model",
        "local:broken.gguf",
    )
    [message] = result.err.splitlines()
    assert (result.status, "cannot load" in message) == (2, True)
