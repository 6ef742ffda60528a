import json
import sqlite3
from contextlib import closing

from tests.support import triage
from tests.support.cli import measure, run, run_json, write
from tests.support.endpoint import Answer


def test_eval_reads_like_a_compiler(endpoint, triage_file):
    result = run("eval", triage_file)
    lines = result.out.splitlines()
    assert result.status == 1
    assert lines[0].startswith("warning[unlisted-label]: In 6 of 6 cases")
    assert lines[1].startswith("   --> triage.prompt:1:1")
    assert lines[2:8] == [
        "  1 | 🚚 Route the customer's message to a team.",
        "    | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^",
        "    = case 1 (triage.tests.csv:2)",
        "         input  I was charged twice this month",
        "      expected  billing",
        "        actual  That is one for the billing team.",
    ]
    assert f"    +{triage.LABELS_LINE}" in lines
    assert lines[-2].startswith(
        "triage.prompt: 0 passed, 6 failed on mock (95% interval 0% to 39%)"
    )


def test_the_json_has_the_documented_shape(endpoint, triage_file):
    report = run_json("eval", triage_file).report
    assert report.keys() == {"path", "format", "findings", "evaluation", "cases", "usage"}
    assert report["findings"][0].keys() == {"id", "code", "severity", "message", "range"}
    assert report["usage"].keys() == {"calls", "cached", "inputTokens", "outputTokens", "cost"}
    evaluation = report["evaluation"]
    assert evaluation.keys() == {
        "type",
        "summary",
        "improvements",
        "patchPlan",
        "score",
        "metadata",
    }
    assert evaluation["improvements"][0].keys() == {
        "id",
        "message",
        "range",
        "evidence",
        "dimension",
        "sampleSpecific",
    }
    assert evaluation["patchPlan"][0]["improvementId"] == report["findings"][0]["id"]
    assert evaluation["metadata"]["validationReport"] == {
        "pass": False,
        "score": 0.0,
        "reason": "0/6 pass",
    }


def test_a_folder_runs_its_prompts_and_the_worst_status_wins(work, endpoint, triage_file):
    write(work, "# About {{x}}", name="README.md")
    write(work, triage.FIXED, triage.TESTS, "good.txt", "csv")
    assert run("eval", "good.tests.csv").status == 0
    result = measure(work)
    assert ([r["path"] for r in json.loads(result.out)], result.status) == (
        ["good.txt", "triage.prompt"],
        1,
    )

    write(work, "{{#if", name="broken.prompt")
    assert measure(work).status == 2
    (work / "promptassay.toml").write_text('exclude = ["*.prompt"]')
    assert measure(work).status == 0


def test_other_tests_can_be_named_and_two_beside_a_prompt_are_refused(work, endpoint, triage_file):
    (work / "few.jsonl").write_text('{"message": "hello", "expected": "x"}')
    assert measure(triage_file, "--tests", "few.jsonl").statuses == ["fail"]
    (work / "triage.tests.yaml").write_text("[]")
    assert "Keep one" in measure(triage_file).err


def test_a_fault_in_the_tests_is_shown_on_its_line_before_any_call(work, endpoint):
    result = run("eval", write(work, "{{city}}", "town\nLyon\n", kind="csv"))
    assert (result.status, endpoint.calls) == (2, [])
    assert "error[missing-variable]: This case has no `city`" in result.out
    assert "--> a.tests.csv:2:1" in result.out


def test_a_variable_that_every_case_lacks_is_one_error(triage_file):
    triage_file.write_text("{{topic}}")
    findings = run_json("check", triage_file).report["findings"]
    [message] = [f["message"] for f in findings if f["code"] == "missing-variable"]
    assert message.endswith("The other 5 lack it too.")


def test_a_reply_cannot_steer_the_terminal(endpoint, triage_file):
    endpoint.script["target"] = "\x1b]0;title\x07[bold]"
    assert "\ufffd]0;title\ufffd[bold]" in run("eval", triage_file, "--no-fixes").out


def test_history_lists_and_restores_and_loses_nothing(endpoint, triage_file):
    run("rewrite", triage_file, "--write")
    assert run("history", triage_file).out.startswith("* v2")
    triage_file.write_text("never evaluated")
    assert "+🚚 Route" in run("history", triage_file, "--restore", "v1").out
    assert triage_file.read_text() == "never evaluated"

    run("history", triage_file, "--restore", "v1", "--write")
    assert triage_file.read_text() == triage.PROMPT
    triage_file.unlink()
    assert run("history", triage_file, "--show", "v3").out == "never evaluated"
    assert "has no version v9" in run("history", triage_file, "--show", "v9").err


def test_a_newer_store_is_refused_and_left_alone(home, endpoint, triage_file):
    with closing(sqlite3.connect(home / "history.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    before = (home / "history.sqlite").read_bytes()
    assert "newer promptassay" in run("eval", triage_file).err
    assert (home / "history.sqlite").read_bytes() == before


def test_models_says_what_is_set_and_whether_it_answers(work, endpoint):
    result = run("models", "--writer", "local")
    assert result.status == 0
    assert f"mock at {endpoint.url}\n       It answers." in result.out
    assert "Not downloaded yet" in result.out
    assert len(endpoint.calls) == 1

    endpoint.script["target"] = Answer(status=404)
    result = run_json("models", "--judge", "openai/gpt-5.4-mini")
    target, judge, _ = json.loads(result.out)
    assert (result.status, target["ok"], judge["ok"]) == (2, False, False)
    assert "Set OPENAI_API_KEY" in judge["status"]


def test_a_model_that_cannot_be_downloaded_gives_one_message(triage_file, tmp_path):
    result = run("eval", triage_file)  # the tests' hub is offline
    [message] = result.err.splitlines()
    assert (result.status, "Cannot get" in message) == (2, True)
    assert not list((tmp_path / "models").glob("*.gguf"))
