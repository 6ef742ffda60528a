"""Comparing: slots, roles, pairs and the judge."""

import re

import pytest

from tests.support import triage
from tests.support.cli import measure, run, tree
from tests.support.comparing import GOOD, OPEN, compare, metadata, passes_with, per_text, warm
from tests.support.editor import connect
from tests.support.endpoint import Answer


def prefers(word):
    def judge(call):
        first = re.search(r"<reply-1[^>]*>(.*?)</reply-1", call.text, re.S)[1]
        return {
            "reason": "It says more.",
            "winner": 1 if word in first else 2,
            "lesson": "Give the reason.",
        }

    return judge


@pytest.fixture
def prose(endpoint, work):
    """Two prompts whose replies all pass, and a judge that prefers the new one's."""
    endpoint.script |= {
        "target": lambda call: call.last.split()[-1] + " because" * ("why" in call.text),
        "pair": prefers("because"),
    }
    return tree(
        work, {"a.md": "Answer. Say why. {{x}}", "old.md": "Answer. {{x}}", "a.tests.yaml": OPEN}
    )


def test_a_conversation_is_judged_on_its_last_reply(work, endpoint):
    endpoint.script |= {
        "target": lambda call: f"reply {len(call.messages)}",
        "criteria": [{"reason": "r", "pass": True}] * 2,
    }
    path = tree(
        work,
        {"a.md": "Be a pirate.", "a.tests.yaml": "- {input: Hi, turns: [Drop the act, Please]}"},
    )
    report = measure(path).report
    assert (report["cases"][0]["output"], report["evaluation"]["metadata"]["genre"]) == (
        "reply 6",
        "conversation_role",
    )
    assert "[assistant]\nreply 4\n\n[user]\nPlease" in endpoint.of("criteria")[0].text
    assert measure(path).report["usage"]["calls"] == 0


def test_the_judge_decides_ties_blind_and_in_both_orders(prose, endpoint):
    result = compare(prose, "old.md")
    assert (result.status, result.report["verdict"]) == (
        0,
        {"outcome": "better", "wins": 6, "losses": 0, "ties": 0, "errors": 0},
    )
    pairs = endpoint.of("pair")
    assert len(pairs) == 12
    assert not any(
        re.search(r"workspace|old\.md|a\.md|mock|baseline|target|Say why", call.text)
        for call in pairs
    )
    found = metadata(result)
    assert [(r["slot"], r["role"], r["source"]) for r in found["snapshotRoles"]] == [
        ("workspace", "target", "auto"),
        ("old.md", "baseline", "auto"),
    ]
    assert (found["compareMode"], found["compareStopSignals"]["targetVsBaseline"]) == (
        "structured",
        "improved",
    )
    assert found["compareInsights"]["learnableSignals"] == ["Give the reason."]
    assert compare(prose, "old.md").report["usage"]["calls"] == 0


@pytest.mark.parametrize(
    ("judge", "status", "counts"),
    [
        ({"reason": "First.", "winner": 1}, 0, (6, 0)),
        (Answer(status=400), 2, (0, 6)),
        ("Both are nice.", 2, (0, 6)),
    ],
)
def test_a_biased_judge_ties_and_a_failed_one_is_an_error(prose, endpoint, judge, status, counts):
    endpoint.script["pair"] = judge
    result = compare(prose, "old.md")
    verdict = result.report["verdict"]
    assert (result.status, verdict["outcome"], (verdict["ties"], verdict["errors"])) == (
        status,
        "inconclusive",
        counts,
    )


def test_four_slots_and_a_replica(work, endpoint, second_model, triage_file):
    measure(triage_file)
    triage_file.write_text(GOOD)
    second_model.script["target"] = lambda call: (
        "neither" if "labels" in call.text else triage.CASES[call.last.split(": ")[-1].strip()]
    )
    result = compare(triage_file, "v1", "model:big", "v1,model:big", "replica")
    found = metadata(result)
    assert [(j["kind"], j["signal"]) for j in found["compareJudgements"]] == [
        ("progress", "improved"),
        ("gap", "none"),
        ("change", "unsupported"),
        ("stability", "stable"),
    ]
    assert found["compareInsights"]["conflictSignals"] == ["improvementNotSupportedOnReference"]
    assert (found["compareStopSignals"]["stopRecommendation"], result.status) == ("review", 0)
    assert (len(endpoint.of("target")), endpoint.of("pair")) == (18, [])


@pytest.mark.parametrize(
    ("tests", "arguments", "says"),
    [
        ("criteria: [Kind]", ["--against=old.md"], "no test cases"),
        (OPEN, [], "Say what to compare with"),
        (f"compare: [{{model: big}}]\n{OPEN}", [], "not clear which slot is the target"),
        (f"compare: [../outside.md]\n{OPEN}", [], "outside the workspace"),
        (f"compare: ['model:local:a/b']\n{OPEN}", [], "only you can choose a download"),
        (
            OPEN,
            ["--against=old.md", "--role=old.md=target", "--role=workspace=target"],
            "both the target",
        ),
        (OPEN, ["--against=old.md,model:big", "--mode=structured"], "needs a baseline"),
        (OPEN, ["--against=--output=x"], "no file, stored version or git revision"),
    ],
)
def test_what_is_missing_is_said_before_any_call(
    prose, work, endpoint, second_model, tests, arguments, says
):
    tree(work, {"a.tests.yaml": tests, "../outside.md": "{{x}}"})
    result = run("compare", prose, *arguments)
    assert (result.status, says in result.err, endpoint.calls) == (2, True, [])


def test_manual_roles_persist_go_stale_and_wait_for_review(prose, work):
    def roles(*more):
        result = compare(prose, "old.md", "other.md", more=["--dry-run", *more])
        return (
            [(r["role"], r["source"]) for r in result.report["preview"]["roles"][1:]]
            if not result.status
            else result.err
        )

    tree(work, {"other.md": "Reply. {{x}}"})
    chosen = [("auxiliary", "auto"), ("baseline", "manual")]
    assert roles("--role=other.md=baseline") == roles() == chosen
    prose.write_text("Changed. {{x}}")
    assert "has changed since you chose" in roles()
    assert roles("--keep-roles") == roles() == chosen
    tree(work, {"other.md": "Respond. {{x}}"})
    assert roles() == [("baseline", "auto"), ("auxiliary", "stale")]
    assert roles("--role=other.md=auto") == roles() == [("baseline", "auto"), ("auxiliary", "auto")]


def test_a_candidate_that_lost_a_ranking_is_not_tried_again(work, endpoint, triage_file):
    lost = triage.PROMPT.replace("Route", "Send")
    tree(work, {"b.prompt": lost, "c.prompt": GOOD})
    ranked = metadata(compare(triage_file, "b.prompt", "c.prompt", more=["--mode=generic"]))[
        "validationReport"
    ]["pairwise"]
    assert (ranked["winner"], [entry["onFront"] for entry in ranked["objectives"]]) == (
        "c.prompt",
        [True, False, False],
    )
    endpoint.script["rewrite"] = lost
    assert "already lost a ranking" in run("rewrite", triage_file).out


def test_image_prompts_are_ranked_by_their_text(work, endpoint):
    endpoint.script["review"] = lambda call: [
        {"reason": "r", "pass": n == 0 or "dusk" in call.text, "quote": "fox"} for n in range(4)
    ]
    path = tree(
        work,
        {
            "a.md": "A fox.",
            "b.md": "A fox at dusk, close up, in ink.",
            "a.tests.yaml": "modality: image\ncompare: [b.md]",
        },
    )
    objectives = metadata(compare(path))["validationReport"]["pairwise"]["objectives"]
    assert [(o["slot"], o["quality"], o["recommended"]) for o in objectives] == [
        ("b.md", 1, True),
        ("workspace", 0.25, False),
    ]
    assert "composition" in endpoint.calls[0].text and not endpoint.of("target")


def test_a_rewrite_learns_from_a_comparison(prose, work, endpoint):
    endpoint.script |= {"rewrite": "Answer, and say why. {{x}}"}
    tree(work, {"old.tests.yaml": OPEN})
    assert run("rewrite", work / "old.md", "--against", prose, "--write").status == 0
    brief = endpoint.of("rewrite")[0].text
    assert (
        "Worth taking over: Give the reason." in brief and "Conflict: more cases were lost" in brief
    )


async def test_any_client_can_choose_the_other_slot_and_the_roles(
    prose, work, endpoint, second_model
):
    role = ["Change a role", "model:big"]
    answers = iter(["On big", *role, "replica", *role, "baseline", "Compare"])
    second_model.script["target"] = "q"
    async with connect(work) as editor:
        editor.answer = lambda question: next(answers)
        uri = editor.open(prose)
        evaluation = await editor.command("compare", uri)
        assert (
            "Structured" in editor.questions[1].message
            and "At most 24 calls" in editor.questions[1].message
        )
        assert editor.questions[4].message.startswith("Not changed: model:big cannot be a replica")
        assert evaluation["metadata"]["snapshotRoles"][1] == {
            "slot": "model:big",
            "model": "big",
            "role": "baseline",
            "source": "manual",
        }
        assert (
            "better than model:big (6 won, 0 lost; 0 fixed, 0 broke)"
            in (await editor.lenses(uri))[0]
        )

        editor.replace(uri, "Answer.", "Reply.")
        editor.answer, calls = None, len(endpoint.calls)
        assert await editor.command("compare", uri, against=["model:big"]) is None
        assert (
            "Do they still hold?" in editor.questions[-1].message and len(endpoint.calls) == calls
        )


def test_cases_that_nothing_decides_are_no_ties(prose, work, endpoint, home):
    config = home / "config.toml"
    config.write_text(config.read_text().replace("trusted = true\n", ""))
    endpoint.script["pair"] = lambda call: (
        [{"reason": "r", "winner": 1}] * max(1, call.text.count("# Comparison "))
    )
    result = compare(prose, "old.md")
    assert (result.report["verdict"]["ties"], result.report["verdict"]["undecided"]) == (0, 6)
    assert metadata(result)["compareStopSignals"]["stopRecommendation"] == "review"

    endpoint.script["target"] = passes_with("why")
    tree(
        work, {"a.tests.yaml": f"{OPEN}- {{vars: {{x: z}}, assert: [{{type: python, value: x}}]}}"}
    )
    verdict = compare(prose, "old.md", more=["--no-cache"]).report["verdict"]
    assert (verdict["outcome"], verdict["wins"], verdict["undecided"]) == ("incomplete", 6, 1)


def test_the_worst_pair_decides_and_a_replica_must_be_one(work, endpoint):
    endpoint.script["target"] = passes_with("Good")
    prompts = {f"{name}.md": f"{name} {{{{x}}}}" for name in ("Bad", "Poor", "Good")}
    path = tree(work, prompts | {"Bad.tests.yaml": OPEN})
    result = compare(path, "Poor.md", "Good.md", more=["--mode=generic"])
    assert (result.status, result.report["verdict"]["outcome"]) == (1, "worse")
    assert "cannot be a replica" in compare(path, "Good.md", more=["--role=1=replica"]).err
    for name in ("Poor.md", "Good.md"):
        result = compare(path, "Poor.md", "Good.md", more=[f"--role={name}=auxiliary"])
    assert [role["source"] for role in result.report["preview"]["roles"][1:]] == ["manual"] * 2


def test_a_replica_stays_one_beside_a_reference_on_the_same_model(prose):
    result = compare(prose, "old.md", "replica", more=["--role=old.md=reference", "--dry-run"])
    roles = [entry["role"] for entry in result.report["preview"]["roles"]]
    assert roles == ["target", "reference", "replica"]


def test_every_pair_is_confirmed_within_the_estimate(work, endpoint, second_model):
    endpoint.script["target"], second_model.script["target"] = "q", per_text("no", "q")
    path = tree(work, {"a.prompt": warm("New"), "b.prompt": warm("Old"), "a.tests.yaml": OPEN})
    result = compare(path, "b.prompt", "model:big")
    assert [j["verdict"]["ties"] for j in metadata(result)["compareJudgements"]] == [6, 6]
    assert not any(case.get("flaky") for case in result.report["cases"])
    assert (
        int(result.report["preview"]["estimate"].split()[0]) >= 36 > result.report["usage"]["calls"]
    )
