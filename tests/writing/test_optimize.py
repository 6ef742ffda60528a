"""The optimisation loop, on a scripted model."""

import pytest

from promptassay.checks.split import split
from promptassay.config import Config, Flags
from promptassay.workflows.workspace import Workspace
from tests.support import desk as scripted
from tests.support.cli import measure, run, write
from tests.support.desk import PROMPT, adding, desk, drafts, tickets
from tests.support.optimizing import BOTH, TACT, TIE, optimize, outcomes, saying, thirds, to_writer


def test_rounds_build_on_the_best_and_the_held_out_cases_come_last(work, endpoint):
    path = desk(work, endpoint, *["tact", "tact care"] * 15, rewrite=drafts(TACT, BOTH))
    result, state = optimize(path, "--write")
    assert (result.status, path.read_text(), result.report["rewritten"]) == (0, BOTH, BOTH)
    assert outcomes(state) == [[("add", "accepted")]] * 2
    assert state["split"] == {"seen": 10, "accepting": 10, "heldOut": 10}
    assert result.report["verdict"] == {
        "outcome": "better",
        "wins": 10,
        "losses": 0,
        "ties": 0,
        "errors": 0,
    }
    assert result.report["evaluation"]["metadata"]["evalState"] == {
        "halt": True,
        "reason": "passed",
        "rounds": 2,
    }

    seen, _, held_out = thirds(path)
    assert set() < tickets(to_writer(endpoint)) <= seen
    last_written = endpoint.calls.index(endpoint.of("rewrite")[-1])
    assert not tickets(endpoint.calls[:last_written]) & held_out
    assert run("history", path, "--show", "v1").out == PROMPT
    assert measure(path).report["usage"]["calls"] == 0


def test_a_worse_round_is_reverted_and_the_next_writer_is_told(work, endpoint):
    worse = saying("Show care.", "Be loud.")
    needs = ["tact without loud"] * 2 + ["care"]
    path = desk(
        work, endpoint, *needs * 10, rewrite=drafts(TACT, worse, saying("Use tact.", "Hum."))
    )
    result, state = optimize(path)
    assert (state["acceptedRound"], len(state["rounds"]), state["reason"]) == (1, 3, "converged")
    assert (result.report["rewritten"], path.read_text(), result.status) == (TACT, PROMPT, 1)
    assert "Round 3 was not accepted" in result.report["summary"]
    assert "Revisit the criteria" in result.report["summary"]
    third = endpoint.of("rewrite")[2].text
    assert "Be loud." in third.partition("<rejected>")[2]
    assert "Use tact." in third.partition("<evaluation>")[0]


def test_losers_are_dropped_after_a_few_cases(work, endpoint):
    path = desk(work, endpoint, *["tact"] * 60, patches=adding("Be loud.", "Use tact."))
    _, state = optimize(path)
    cases = {a["title"]: (a["status"], a["cases"]) for a in state["rounds"][0]["attempts"]}
    assert cases == {
        "Use tact": ("accepted", 40),
        "Be loud": ("dropped", 8),
        "Be loud; Use tact": ("dropped", 8),
    }


def test_when_nothing_helps_it_says_so_and_leaves_the_file_alone(work, endpoint):
    path = desk(work, endpoint, *["tact"] * 18, rewrite=drafts(saying("Hum."), saying("Sing.")))
    result = run("optimize", path, "--write")
    assert (result.status, path.read_text()) == (1, PROMPT)
    assert "No change: nothing improved" in result.out
    assert "round 2: 1 candidate tried, and none helps" in result.err
    assert not tickets(endpoint.calls) & thirds(path)[2]


def test_a_gain_that_the_held_out_cases_deny_is_no_edit(work, endpoint):
    path = desk(work, endpoint, *["x"] * 18, rewrite=TACT)
    held_out = thirds(path)[2]
    endpoint.script["target"] = lambda call: (
        "done" if ("tact" in call.text) != bool(tickets([call]) & held_out) else "sorry"
    )
    result, state = optimize(path, "--write")
    assert (state["acceptedRound"], result.report["verdict"]["outcome"]) == (1, "worse")
    assert ("rewritten" in result.report, path.read_text()) == (False, PROMPT)
    assert run("history", path, "--show", result.report["version"]).out == TACT


def test_a_lead_of_one_is_not_enough(work, endpoint):
    path = desk(work, endpoint, "tact", "care", "care", "", rewrite=TACT)
    _, state = optimize(path, "--rounds", 1)
    [attempt] = state["rounds"][0]["attempts"]
    assert (attempt["status"], attempt["reason"]) == ("reverted", "it needs a lead of 2")
    assert state["reason"] == "budget_exhausted"


def test_with_too_few_cases_the_result_is_unconfirmed(work, endpoint):
    result, _ = optimize(desk(work, endpoint, *["tact"] * 4, rewrite=TACT))
    assert (result.report["rewritten"], "verdict" in result.report) == (TACT, False)
    assert "unconfirmed" in result.report["summary"]


def test_the_starting_rubric_holds_and_a_must_may_not_pass_less_often(work, endpoint):
    limit = "Use at most 2 words."
    path = desk(
        work, endpoint, *["tact"] * 6, "", prompt=saying(limit), rewrite=saying(limit, "Use tact.")
    )
    endpoint.script["target"] = lambda call: (
        scripted.target(call)
        + " at long last" * ("Use tact" in call.text and "ticket 106" in call.text)
    )
    _, state = optimize(path, "--rounds", 1)
    assert state["rounds"][0]["verdict"]["wins"] == 6
    assert "passes less often" in state["rounds"][0]["attempts"][0]["reason"]


def test_a_gain_that_harms_the_reference_model_waits_for_the_user(work, endpoint, second_model):
    path = desk(work, endpoint, *["tact"] * 18, rewrite=TACT, pair=TIE)
    second_model.script["target"] = lambda call: "sorry" if "Use tact" in call.text else "done"
    result, state = optimize(path, "--reference", "big", "--write")
    assert (state["reason"], outcomes(state), path.read_text()) == (
        "review",
        [[("add", "reverted")]],
        PROMPT,
    )
    assert state["rounds"][0]["stopSignals"]["overfitRisk"] == "high"
    assert tickets(second_model.calls) == thirds(path)[1]
    assert "rewritten" not in result.report


def test_it_stops_when_no_accepting_case_is_left_to_win(work, endpoint):
    path = desk(work, endpoint, *["tact"] * 18, rewrite=TACT)
    stubborn = min(thirds(path)[0])
    endpoint.script["target"] = lambda call: (
        "sorry" if stubborn in tickets([call]) else scripted.target(call)
    )
    _, state = optimize(path)
    assert (state["reason"], state["rounds"][0]["stopSignals"]["stopRecommendation"]) == (
        "stop",
        "stop",
    )


@pytest.mark.parametrize("clash", [False, True])
def test_a_runner_up_that_is_stronger_in_one_criterion_is_merged(work, endpoint, clash):
    kind = (
        "Kindly handle the ticket well.\n\n{{x}}\n"
        if not clash
        else PROMPT.replace("well", "kindly")
    )
    merged = PROMPT.replace("well", "kindly and fast")
    rows = [
        f"{{x: q{n}, assert: [{{type: icontains, value: {word}}}]}}"
        for n, word in enumerate(["kindly", "fast"] * 3)
    ]
    patch = {
        "finding": 1,
        "instruction": "Hurry",
        "op": "replace",
        "oldText": "well",
        "newText": "fast",
    }
    endpoint.script |= {
        "target": lambda call: " ".join(
            w if w in call.text.lower() else "no" for w in ("kindly", "fast")
        ),
        "patches": lambda call: {"patches": [patch] * ("<rejected" not in call.text)},
        "rewrite": lambda call: merged if "<other-version>" in call.text else kind,
        "pair": TIE,
    }
    result, state = optimize(write(work, PROMPT, f"[{', '.join(rows)}]"))
    first, second = state["rounds"]
    assert "kindly" in first["complementarity"]["criterion"]
    assert (second["attempts"][0]["mode"], second["accepted"], state["reason"]) == (
        "merge",
        True,
        "passed",
    )
    assert result.report["rewritten"] == (merged if clash else kind.replace("well", "fast"))


def test_without_a_writer_it_deletes_what_hurts(work, endpoint):
    path = desk(
        work, endpoint, *["without loud"] * 4, prompt=saying("Be loud."), rewrite="Sure! No."
    )
    result, state = optimize(path)
    assert (outcomes(state)[0][0], result.report["rewritten"]) == (("delete", "accepted"), PROMPT)


def test_only_an_example_edit_quotes_cases_and_only_those_that_are_seen(work, endpoint):
    rows = [(f"ticket {n} needs a look", "ab"[n % 2]) for n in range(100, 130)]
    path = write(
        work, PROMPT, "x,expected\n" + "".join(f"{x},{label}\n" for x, label in rows), kind="csv"
    )
    endpoint.script |= {
        "target": lambda call: (
            "ab"[int(call.last.split()[-4]) % 2] if "<example>" in call.text else "Hm."
        ),
        "rewrite": lambda call: saying(f"For ticket {min(tickets([call]))} needs a look say a."),
    }
    result, state = optimize(path)
    assert outcomes(state)[0][0] == ("add example", "accepted")
    assert "copies test data" in result.report["notices"][0]
    cases = Workspace(Config(work, Flags())).subject(path).suite.cases
    seen = {100 + index for index in split(cases, "ab", range(30)).seen}
    quoted = {100 + n for n, case in enumerate(result.report["cases"]) if case.get("quoted")}
    assert set() < quoted <= seen
    assert tickets(to_writer(endpoint)) <= seen


def test_shorten_keeps_what_the_cases_need_and_what_the_author_requires(work, endpoint):
    text = "You are a fine helper. Use tact.\n\n- Think of spring.\n- Never swear.\n- Show care.\n\n{{x}}\n"
    path = desk(
        work,
        endpoint,
        *["tact", "care"] * 9,
        prompt=text,
        rewrite="Use tact.\n\n- Never swear.\n\n{{x}}",
    )
    result, state = optimize(path, "--shorten", "--write")
    assert path.read_text() == "Use tact.\n\n- Never swear.\n- Show care.\n\n{{x}}\n"
    assert outcomes(state)[:2] == [[("delete", "dropped")], [("delete", "accepted")]]
    assert "<requirements>\n- Never swear.\n</" in endpoint.of("rewrite")[0].text
    assert (result.status, result.report["verdict"]["ties"]) == (0, 6)
    assert state["rounds"][1]["result"]["tokens"] < state["start"]["tokens"]


def test_code_cuts_nothing_from_a_writers_shorter_text_or_where_no_case_passes(work, endpoint):
    wordy = saying("Kindly do make use of tact.", "Think of spring.")
    shorter = saying("Use tact.", "Think of spring.")
    path = desk(work, endpoint, "tact", "tact", prompt=wordy, rewrite=shorter)
    assert optimize(path, "--shorten")[0].report["rewritten"] == shorter
    result, state = optimize(desk(work, endpoint, "luck", prompt=wordy), "--shorten")
    assert (state["reason"], "rewritten" in result.report) == ("stop", False)


def test_a_shorter_text_with_a_lower_score_is_not_taken(work, endpoint):
    tests = "criteria: [{important: Thanks them}]\n" + scripted.tests(*[""] * 3)
    endpoint.script |= {
        "target": lambda call: "done" + " thanks" * ("Thank" in call.text),
        "criteria": lambda call: {"reason": "r", "pass": "done thanks" in call.text},
        "rewrite": PROMPT,
        "pair": TIE,
    }
    result, _ = optimize(write(work, saying("Thank them."), tests), "--shorten")
    assert "Thank them." in result.report["rewritten"]


def test_a_candidate_behind_a_winner_that_is_reverted_gets_its_turn(work, endpoint):
    limit, needs = "Use at most 2 words.", [*["tact"] * 6, "tact care", "tact care", "never"]
    script = {
        "rewrite": saying(limit, "Use tact and care."),
        "patches": adding("Use tact."),
        "pair": TIE,
    }
    path = desk(work, endpoint, *needs, prompt=saying(limit), **script)
    endpoint.script["target"] = lambda call: (
        scripted.target(call)
        + " at long last" * ("and care" in call.text and "ticket 108" in call.text)
    )
    assert outcomes(optimize(path, "--rounds", 1)[1]) == [
        [("add", "accepted"), ("add", "reverted")]
    ]
