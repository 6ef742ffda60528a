"""The rules of a comparison, table by table."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.verdicts import SIZES, TRIALS, claims
from promptassay.checks.weakening import weakenings
from promptassay.errors import AssayError
from promptassay.judge import ranking
from promptassay.judge.genre import infer_genre, observable
from promptassay.judge.roles import NoTarget, Traits, assign, mode_of, pairs_of
from promptassay.judge.signals import Signals, read
from promptassay.judge.statistics import verdict_of
from promptassay.prompt.cases.load import load_suite
from promptassay.protocol.evaluation import CheckResult
from promptassay.text.diff import changed_lines
from promptassay.text.spans import apply
from tests.support.texts import prompt, unsaved


def verdict(wins, losses, ties=0, **others):
    counts = {"win": wins, "loss": losses, "tie": ties, **others}
    return verdict_of(result for result, n in counts.items() for _ in range(n))


@pytest.mark.parametrize("cases", SIZES)
def test_noise_is_rarely_taken_for_a_change(cases):
    ours, margin = claims(cases, 0.5, 0.5)
    assert max(ours["better"], ours["worse"]) <= 0.05 * TRIALS < margin["better"]


@pytest.mark.parametrize(
    ("wins", "losses", "others", "outcome"),
    [
        (5, 0, {}, "better"),
        (4, 0, {}, "inconclusive"),
        (1, 7, {}, "worse"),
        (5, 0, {"error": 1}, "inconclusive"),
        (7, 0, {"error": 1}, "better"),
        (20, 0, {"untried": 1}, "incomplete"),
    ],
)
def test_errors_count_against_a_claim(wins, losses, others, outcome):
    assert verdict(wins, losses, 3, **others).outcome == outcome


def slots(text):
    """`A1*` is prompt A on model 1, in the workspace."""
    return [Traits(name, name[0], name[1], "*" in name) for name in text.split()]


@pytest.mark.parametrize(
    ("given", "manual", "roles", "mode"),
    [
        ("A1* B1", {}, "target baseline", "structured"),
        ("A1* A2", {}, "target reference", "structured"),
        ("A1* B2 A2", {}, "target referenceBaseline reference", "structured"),
        ("A1* A1", {}, "target replica", "structured"),
        ("A1* B2", {}, "target auxiliary", "generic"),
        (
            "A1* B1 C1 A2 A3 B3",
            {},
            "target baseline auxiliary reference auxiliary auxiliary",
            "structured",
        ),
        (
            "A1* A2* B1 B2",
            {"A2*": "target"},
            "reference target referenceBaseline baseline",
            "structured",
        ),
        ("A1* A2*", {"A2*": "reference"}, "target reference", "structured"),
        ("A1* B1 C1", {"C1": "baseline"}, "target auxiliary baseline", "structured"),
    ],
)
def test_roles(given, manual, roles, mode):
    found = assign(slots(given), manual)
    assert (list(found.values()), mode_of(found, None)) == (roles.split(), mode)


def test_several_workspace_slots_need_a_choice():
    with pytest.raises(NoTarget) as doubt:
        assign(slots("A1* A2* B1"), {})
    assert doubt.value.candidates == ["A1*", "A2*"]


@pytest.mark.parametrize("role", ["target", "baseline", "reference", "referenceBaseline"])
def test_two_of_a_kind_block_the_run(role):
    with pytest.raises(AssayError, match=f"both the {role}"):
        assign(slots("A1* B1 C1"), {"B1": role, "C1": role})


def test_the_plan_follows_from_the_roles():
    assert pairs_of(assign(slots("A1* B1 A2 B2 A1 C3"), {})) == [
        ("progress", "A1*", "B1"),
        ("gap", "A1*", "A2"),
        ("change", "A2", "B2"),
        ("stability", "A1*", "A1"),
    ]
    with pytest.raises(AssayError, match="needs a baseline"):
        mode_of(assign(slots("A1* B2"), {}), "structured")


@pytest.mark.parametrize(
    ("kind", "wins", "losses", "signal"),
    [
        ("progress", 5, 0, "improved"),
        ("progress", 9, 5, "flat"),
        ("progress", 0, 4, "flat"),
        ("progress", 0, 5, "regressed"),
        ("gap", 30, 0, "none"),
        ("gap", 0, 4, "none"),
        ("gap", 0, 5, "minor"),
        ("gap", 0, 19, "minor"),
        ("gap", 0, 20, "major"),
        ("change", 5, 0, "supported"),
        ("change", 4, 0, "mixed"),
        ("change", 0, 5, "unsupported"),
        ("stability", 5, 5, "stable"),
        ("stability", 6, 5, "unstable"),
    ],
)
def test_signals_of_a_hundred_cases(kind, wins, losses, signal):
    pairs = {"progress": verdict(9, 0)} | {kind: verdict(wins, losses, 100 - wins - losses)}
    assert getattr(read([*pairs.items()]), kind) == signal


def test_a_pair_that_was_not_run_or_not_needed_gives_no_signal():
    assert read([("progress", verdict(0, 0, error=4))]) == Signals(has_gaps=True)
    assert read([("progress", verdict(0, 0, 4)), ("change", verdict(4, 0))]).change is None
    reasons = Signals(progress="flat").stop_signals(["progress"]).stop_reasons
    assert [reason.split()[1] for reason in reasons] == ["reference", "change", "replica"]


PERFECT, WARNED = {"every_criterion_passes": True}, {"overfit_warning": True}


@pytest.mark.parametrize(
    ("facts", "risk", "headroom", "recommendation"),
    [
        ({"change": "unsupported"}, "high", "low", "review"),
        ({"stability": "unstable", **WARNED}, "high", "low", "review"),
        ({"change": "mixed"}, "medium", "low", "continue"),
        ({"stability": "unstable"}, "medium", "low", "continue"),
        (WARNED, "medium", "low", "continue"),
        ({"progress": "regressed", **PERFECT}, "low", "high", "review"),
        ({"gap": "major", **PERFECT}, "low", "high", "continue"),
        ({"gap": "minor", **PERFECT}, "low", "none", "stop"),
        ({**PERFECT, **WARNED}, "medium", "none", "review"),
        ({"gap": "minor"}, "low", "medium", "continue"),
        ({"a_case_fails": True}, "low", "medium", "continue"),
        ({"change": "supported", "stability": "stable"}, "low", "low", "stop"),
    ],
)
def test_stop_signals(facts, risk, headroom, recommendation):
    found = Signals(**facts).stop_signals([])
    assert (found.overfit_risk, found.improvement_headroom, found.stop_recommendation) == (
        risk,
        headroom,
        recommendation,
    )


@pytest.mark.parametrize(
    ("facts", "conflicts"),
    [
        ({"progress": "improved", "change": "unsupported"}, ["improvementNotSupportedOnReference"]),
        ({"progress": "improved", "stability": "unstable"}, ["improvementUnstableAcrossReplicas"]),
        ({"progress": "regressed", "stability": "unstable"}, ["regressionOutweighsCosmeticGains"]),
        (WARNED, ["sampleOverfitRiskVisible"]),
        ({"progress": "improved", "change": "mixed"}, []),
    ],
)
def test_conflict_signals(facts, conflicts):
    assert Signals(**facts).conflicts == conflicts


def candidates(*objectives):
    return [
        ranking.Candidate(name, *given) for name, given in zip("abcd", objectives, strict=False)
    ]


@pytest.mark.parametrize(
    ("objectives", "beats", "winner", "front"),
    [
        ([(0.9, 50), (0.85, 20)], [], "b", "ab"),
        ([(0.9, 50), (0.84, 20)], [], "a", "ab"),
        ([(0.9, 50), (0.9, 20), (0.5, 30)], [], "b", "b"),
        ([(0.9, 50), (0.9, 20)], [("a", "b")], "a", "b"),
        ([(0.9, 50), (None, 20)], [], None, "a"),
    ],
)
def test_ranking(objectives, beats, winner, front):
    ranked = ranking.rank(candidates(*objectives), beats)
    assert next((entry.slot for entry in ranked if entry.recommended), None) == winner
    assert "".join(sorted(entry.slot for entry in ranked if entry.on_front)) == front


@given(
    st.lists(
        st.tuples(st.integers(0, 20).map(lambda n: n / 20), st.integers(0, 9)),
        min_size=1,
        max_size=4,
    )
)
def test_the_winner_is_on_the_front_and_near_the_best(objectives):
    best = ranking.rank(candidates(*objectives))[0]
    assert best.recommended and best.on_front
    assert max(quality for quality, _ in objectives) - best.quality < 0.051


def test_length_cost_is_the_distance_from_the_budget():
    texts = ["a b", "a b c d e f"]
    assert (ranking.length_cost(texts, None), ranking.length_cost(texts, 5)) == (4, 2)


@pytest.mark.parametrize(("weight", "length", "found"), [(3, 5, "b"), (1, 5, None), (3, 50, None)])
def test_complementarity(weight, length, found):
    def checks(status):
        return [CheckResult(criterion="Cites", status=status, weight=weight, dimension="d")]

    both = candidates((0.9, 10, checks("fail")), (0.5, length, checks("pass")))
    merge = ranking.complementarity(both[0], both, ())
    assert (merge and merge.stronger_candidate_id) == found


@pytest.mark.parametrize(
    ("text", "genre"),
    [
        ("Extract the dates from the letter.", "extract"),
        ("Write a short poem about {{x}}.", "creative"),
        ("You are a support agent. Stay in character.", "conversation_role"),
        ("Assess the risks and find the root cause.", "analytical"),
        ("Use your tools until the task is done.", "agent_system"),
        ("Proofread this.", "rewrite_light"),
        ("Answer the question. `extract()` is a function.", "general"),
    ],
)
def test_the_genre_is_inferred(text, genre):
    assert infer_genre(text, asks_for_json=False, converses=False) == genre


def test_only_mere_praise_is_restated():
    assert observable("Good copy.").startswith("Good copy, that is: it does the whole task")
    assert observable("Gives a good reason for the delay") == "Gives a good reason for the delay"


BEFORE = "criteria: [must: Is kind]\ntests:\n- {vars: {x: 1}, assert: [{type: contains, value: a}, {type: llm-rubric, value: b, threshold: 0.8}]}\n- {x: 2}\n"


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("- {x: 2}", "", "case 2 (2) was removed"),
        ("value: a", "value: c", "was removed or changed"),
        ("value: a", "value: a, weight: 0", "laxer"),
        ("0.8", "0.5", "laxer"),
        ("assert:", "threshold: 0.5, assert:", "lower score"),
        ("assert:", "options: {transform: a}, assert:", "no longer be run"),
        ("must", "optional", "went from must to optional"),
        ("0.8", "0.9", None),
        ("- {x: 2}", "- {x: 3}\n- {x: 2, expected: b}", None),
    ],
)
def test_weakened_tests(old, new, says):
    suites = (
        load_suite(prompt("{{x}}", "a.md"), unsaved({"a.tests.yaml": text}))
        for text in (BEFORE, BEFORE.replace(old, new))
    )
    found = weakenings(*suites)
    assert says in found[0] if says else found == []


lines = (
    st.lists(st.sampled_from(["a\n", "b 🚚\n", "\n", "c"]), max_size=8)
    .map("".join)
    .filter(str.strip)
)


@given(lines, lines)
def test_reverting_every_change_gives_the_old_text(new, old):
    edits = changed_lines(new, old)
    assert apply(new, edits) == old
    assert all(edit.span.of(new).strip() for edit in edits)


def test_a_candidate_that_is_known_to_be_worse_never_wins():
    both = [ranking.Candidate("a", 0.9, 5), ranking.Candidate("b", 0.8, 5)]
    ranked = ranking.rank(both, beats=[("b", "a")])
    assert [(entry.slot, entry.trade_off) for entry in ranked] == [
        ("b", "the best"),
        ("a", "0.10 higher in quality"),
    ]
