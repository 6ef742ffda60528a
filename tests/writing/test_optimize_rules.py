"""The pure rules under the optimisation loop: the split, giving up, accepting and halting."""

from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptassay.checks.answers import recurring
from promptassay.checks.split import split
from promptassay.judge.acceptance import (
    CANDIDATE,
    FIX,
    NO_HARM,
    Tally,
    effect_of_removal,
    objection,
    weakened_musts,
)
from promptassay.judge.grading import Mark
from promptassay.judge.halting import halt
from promptassay.judge.rubric import Rubric
from promptassay.judge.signals import Signals
from promptassay.prompt.cases.model import Assertion, Case
from promptassay.protocol.comparison import Verdict
from promptassay.protocol.optimization import Round
from promptassay.text.spans import Span


def case(given, answer, kind="expected"):
    return Case(given, {"x": given}, (Assertion(kind, answer),), Span(0, 0), Path())


def dealt(cases, labels="abc"):
    found = split(cases, labels, range(len(cases)))
    return [{cases[index].name for index in part} for part in vars(found).values()]


suites = st.dictionaries(
    st.integers(0, 10**6), st.sampled_from("abc"), min_size=15, max_size=80
).map(lambda rows: [case(f"q{number}", label) for number, label in rows.items()])


@given(suites, st.randoms())
def test_the_split_is_even_for_each_label_whatever_the_order(cases, random):
    parts = dealt(cases)
    assert sorted(name for part in parts for name in part) == sorted(c.name for c in cases)
    for label in {c.answer for c in cases}:
        sizes = [sum(c.name in part for c in cases if c.answer == label) for part in parts]
        assert sizes[0] >= 1
        assert max(sizes) - min(sizes) <= 1
    assert dealt(random.sample(cases, len(cases))) == parts


@given(suites)
def test_a_new_case_moves_at_most_two_others(cases):
    before, after = dealt(cases), dealt([*cases, case("new", "a")])
    assert sum(len(old - new) for old, new in zip(before, after, strict=True)) <= 2


@given(suites)
def test_the_writer_cannot_see_a_hidden_input_as_part_of_another(cases):
    twins = [case(f"  {c.name.upper()}", c.answer) for c in cases]
    for part in dealt(cases + twins):
        assert set(Counter(name.strip().lower() for name in part).values()) == {2}
    short = [case(f"please look into {c.name} now", c.answer) for c in cases]
    seen, *hidden = dealt(short + [case(f"{c.name} or never", c.answer) for c in short])
    assert not any(name in other for part in hidden for name in part for other in seen)


def test_few_cases_are_not_split_and_quoted_ones_are_seen():
    cases = [case(f"q{n}", "a") for n in range(20)]
    assert split(cases[:14], "a", range(14)).seen == [*range(14)]
    assert split(cases, "a", range(5, 20)).seen[:5] == [0, 1, 2, 3, 4]


def so_far(fixed=0, broken=0, tried=0, left=0, improved=0):
    return Tally(range(fixed), range(broken), improved=improved, open_tried=tried, open_left=left)


@pytest.mark.parametrize(
    ("tally", "hopeless"),
    [
        (so_far(tried=7, left=13), []),
        (so_far(tried=8, left=12), [FIX, CANDIDATE]),
        (so_far(tried=8, left=92), []),
        (so_far(tried=8, left=12, improved=1), []),
        (so_far(tried=2), [FIX, CANDIDATE]),
        (so_far(fixed=3, broken=2, tried=3), [FIX]),
        (so_far(fixed=3, broken=2, tried=3, left=1), []),
        (so_far(fixed=1, broken=2, tried=3), [FIX, CANDIDATE, NO_HARM]),
    ],
)
def test_when_a_change_is_given_up(tally, hopeless):
    assert [bar for bar in (FIX, CANDIDATE, NO_HARM) if bar.is_hopeless(tally)] == hopeless


@pytest.mark.parametrize(
    ("wins", "losses", "errors", "weakened", "risk", "shorten", "why"),
    [
        (2, 0, 0, [], "low", False, None),
        (5, 3, 0, [], "medium", False, None),
        (3, 2, 0, [], "low", False, "it needs a lead of 2"),
        (2, 0, 1, [], "low", False, "some calls failed"),
        (9, 0, 0, ["is JSON"], "low", False, "“is JSON” passes less often"),
        (9, 0, 0, [], "high", False, "the risk of overfitting is high"),
        (0, 0, 0, [], "low", True, None),
        (0, 1, 0, [], "low", True, "it does worse"),
    ],
)
def test_when_a_round_is_accepted(wins, losses, errors, weakened, risk, shorten, why):
    verdict = Verdict(outcome="inconclusive", wins=wins, losses=losses, ties=0, errors=errors)
    assert objection(verdict, 0, weakened, risk, shorten) == why
    assert (objection(verdict, -6, weakened, risk, shorten) == why) == (wins != losses)


def test_the_expected_answers_are_one_criterion_and_a_shared_check_is_its_own():
    def flip(value, kind, before, after):
        [criterion] = Rubric((), "").for_case(case("q", value, kind))
        return [Mark(criterion, before)], [Mark(criterion, after)]

    def mixed(kind):
        lost = [flip("a", kind, "pass", "fail"), flip("a", kind, "pass", "pass")]
        return lost + [flip("b", kind, "fail", "pass")] * 3

    assert weakened_musts(mixed("expected")) == []
    assert weakened_musts(mixed("contains")) == ['contains "a"']


RISKY = Signals(progress="improved", change="unsupported").stop_signals([])


@pytest.mark.parametrize(
    ("gains", "last", "passed", "winnable", "reason"),
    [
        ([], None, False, True, None),
        ([], None, True, False, "passed"),
        ([0.5], None, False, False, "stop"),
        ([0], RISKY, False, True, "review"),
        ([0], None, False, True, None),
        ([0.01, 0], None, False, True, "converged"),
        ([0.5, 0, 0], None, False, True, "converged"),
        ([0, 0.02, 0], None, False, True, "budget_exhausted"),
    ],
)
def test_when_the_loop_halts(gains, last, passed, winnable, reason):
    rounds = [
        Round(number=1, attempts=[], accepted=bool(g), gain=g, stop_signals=last) for g in gains
    ]
    assert halt(rounds, 3, passed=passed, winnable=winnable) == reason


@pytest.mark.parametrize(
    ("answers", "closed"),
    [("aabbc", True), ("aaaaaabbbbbbcd", True), ("aaaaaabbbbbbccccdefg", False), ("abcd", False)],
)
def test_answers_are_labels_only_if_few_can_be_missing(answers, closed):
    assert bool(recurring(answers)) == closed


@pytest.mark.parametrize(
    ("fixed", "broken", "effect"),
    [
        (0, 0, "unused"),
        (1, 0, "harmful"),
        (0, 1, "needed"),
        (3, 1, "mixed"),
        (7, 1, "harmful"),
        (1, 7, "needed"),
    ],
)
def test_what_a_removal_shows(fixed, broken, effect):
    assert effect_of_removal(so_far(fixed, broken)) == effect
