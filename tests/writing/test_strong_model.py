"""Replies that a strong model wrote, replayed over each back end. The judge sits its exam."""

import json
import shutil

import pytest

from tests.support.cli import run_json, tree
from tests.support.editor import connect
from tests.support.endpoint import Answer
from tests.support.tools import ROOT

REPLIES = json.loads((ROOT / "tests/fixtures/strong_model.json").read_bytes())["replies"]
CONTRADICTION = "Keep the notes to a single sentence."


def replay(call):
    for entry in REPLIES:
        if entry["kind"] == call.kind and all(text in call.text for text in entry["when"]):
            return entry["reply"]
    return Answer(status=400, body={"error": f"no recorded reply to this {call.kind} request"})


@pytest.fixture(params=["httpx", "openai/gpt-5.4-mini", "anthropic/claude-haiku-4-5"])
def flags(request, serve, monkeypatch, work):
    endpoint = serve(
        **dict.fromkeys(("target", "criteria", "review", "patches", "rewrite"), replay)
    )
    for example in ("review", "reply"):
        shutil.copytree(ROOT / "examples" / example, work, dirs_exist_ok=True)
    if request.param == "httpx":
        return "--model", "strong", "--base-url", endpoint.url
    provider = request.param.split("/")[0].upper()
    monkeypatch.setenv(f"{provider}_API_KEY", "test-key")
    monkeypatch.setenv(f"{provider}_API_BASE", endpoint.url)
    return "--model", request.param


async def test_a_prompt_without_cases_is_reviewed_fixed_and_rewritten(work, flags):
    async with connect(work, *flags) as editor:
        uri = editor.open(work / "release-notes.prompt.md")
        evaluation = await editor.evaluated(uri, seconds=120)
        assert (evaluation.type, evaluation.score.overall) == ("prompt-only", 75)
        contradiction, missing = (editor.marked(uri, d.range) for d in editor.diagnostics[uri])
        assert contradiction.startswith(CONTRADICTION)
        assert missing == "Follow the house style."
        assert [fix.title for fix in await editor.fixes(uri)] == [
            "Apply the one-sentence limit to each change (untested)"
        ]

        result = await editor.command("rewriteFromEvaluation", uri)
        assert "The review goes from 75 to 90" in result["summary"]
        assert CONTRADICTION not in editor.texts[uri]
        assert editor.texts[uri].endswith(
            "Never mention internal ticket numbers.\n\n{{pull_requests}}\n"
        )


def test_a_failed_criterion_lands_on_its_cause_and_the_rewrite_removes_it(work, flags):
    result = run_json("rewrite", "reply.prompt", "--write", *flags)
    report = result.report
    assert (result.status, result.statuses) == (0, ["fail", "fail", "pass"])
    [patch] = report["evaluation"]["patchPlan"]
    assert patch["trial"] == {"fixes": 2, "breaks": 0}
    assert report["findings"][0]["range"]["start"] == {"line": 6, "character": 58}
    assert (report["verdict"]["wins"], report["verdict"]["outcome"]) == (2, "inconclusive")
    assert "whatever it takes" not in (work / "reply.prompt").read_text()
    assert (report["usage"]["cost"] is None) == ("--base-url" in flags)


EXPLANATIONS = {
    "EADDRINUSE: address already in use :::3000": (
        "Another process, most likely an earlier run of your server, is listening on port 3000.",
        "Good question! Networking can be tricky. Reading about TCP will help you a lot.",
    ),
    "KeyError: 'id'": (
        "The dictionary has no key 'id'. Print its keys just before that line.",
        "The dictionary doesn't contain the key 'id'. Print its keys right before that line.",
    ),
}


def test_a_useful_reply_wins_with_a_lesson_and_a_reworded_one_ties(work, endpoint):
    def target(call):
        return next(pair for error, pair in EXPLANATIONS.items() if error in call.text)[
            "Cheer" in call.text
        ]

    endpoint.script |= {"target": target, "pair": replay}
    tests = [{"vars": {"x": x}, "assert": [{"type": "regex", "value": "."}]} for x in EXPLANATIONS]
    tree(work, {"a.md": "Explain {{x}}", "b.md": "Cheer {{x}}", "a.tests.yaml": json.dumps(tests)})
    report = run_json("compare", "a.md", "--against=b.md").report
    assert (report["verdict"]["wins"], report["verdict"]["ties"]) == (1, 1)
    [lesson] = report["evaluation"]["metadata"]["compareInsights"]["learnableSignals"]
    assert "cause" in lesson


def test_two_versions_that_changed_one_sentence_are_merged_into_one(work, endpoint):
    text = "You write replies for the help desk of Fernleaf, a plant nursery.\nAnswer the customer %s\n\n{{email}}\n"
    calm = {
        "op": "replace",
        "oldText": "kindly.",
        "newText": "calmly and without exclamation marks.",
    }
    endpoint.script |= {
        "target": lambda call: (
            ("Hello." if "exclamation" in call.text else "Hello!")
            + (" Team Fernleaf" if "Team Fernleaf" in call.text else " Best wishes")
        ),
        "patches": lambda call: {
            "patches": [{"finding": 1, "instruction": "Stay calm", **calm}]
            * ("kindly" in call.text)
        },
        "rewrite": lambda call: (
            replay(call)
            if "<other-version>" in call.text
            else text % "warmly, and sign off as Team Fernleaf."
        ),
        "pair": {"reason": "alike", "winner": "tie"},
    }
    checks = [
        {"type": "contains", "value": "Team Fernleaf"},
        {"type": "not-contains", "value": "!"},
    ]
    tests = [{"vars": {"email": f"mail {n}"}, "assert": [checks[n % 2]]} for n in range(4)]
    tree(work, {"a.prompt": text % "kindly.", "a.tests.yaml": json.dumps(tests)})
    result = run_json("optimize", "a.prompt")
    assert result.report["optimization"]["rounds"][-1]["attempts"][0]["mode"] == "merge"
    assert result.statuses == ["pass"] * 4
