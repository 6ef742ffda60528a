"""What a count of cases does and does not establish."""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import comb, sqrt
from typing import Literal

from promptassay.protocol.comparison import Outcome, Verdict
from promptassay.protocol.evaluation import CaseResult

Result = Literal["win", "loss", "tie", "error", "unjudged", "unscored", "untried"]
"""Of one case. `error`: both sides replied, and a later call failed. `unjudged`: the checks see no
difference, and the judge is not trusted to."""

_Z = 1.959964


def wilson_interval(passed: int, total: int) -> tuple[float, float]:
    """The 95% interval of a pass rate."""
    centre = passed + _Z**2 / 2
    spread = _Z * sqrt(passed * (total - passed) / total + _Z**2 / 4)
    return max((centre - spread) / (total + _Z**2), 0), min((centre + spread) / (total + _Z**2), 1)


def is_significant(wins: int, losses: int) -> bool:
    """The sign test, one-sided at 5%."""
    total, ways, tail = wins + losses, 1, 1
    for fewer in range(losses):
        ways = ways * (total - fewer) // (fewer + 1)
        tail += ways
    return Fraction(tail, 2**total) <= Fraction(1, 20)


def settle(before: CaseResult, after: CaseResult) -> Result | None:
    """By pass against fail alone. None for a case that does not count."""
    statuses = (before.status, after.status)
    if before.quoted or after.quoted:
        return None
    if "error" in statuses:
        return "untried" if None in (before.output, after.output) else "error"
    if "unscored" in statuses:
        return "unscored"
    if before.flaky or after.flaky:
        gained, lost = _passes_more(after, before), _passes_more(before, after)
        return "win" if gained else "loss" if lost else "tie"
    return "tie" if before.status == after.status else "win" if after.status == "pass" else "loss"


def _passes_more(one: CaseResult, other: CaseResult) -> bool:
    """Over their repeats, by Fisher's exact test, one-sided at 5%."""
    if one.passes is None or other.passes is None:
        return False
    passes = one.passes + other.passes
    tail = sum(
        comb(one.runs, own) * comb(other.runs, passes - own)
        for own in range(one.passes, passes + 1)
    )
    return 20 * tail <= comb(one.runs + other.runs, passes)


def verdict_of(results: Iterable[Result | None]) -> Verdict:
    """`better` or `worse` only if that would hold with every error counted against it."""
    counts = Counter(results)
    wins, losses, errors = counts["win"], counts["loss"], counts["error"]
    outcome: Outcome = "inconclusive"
    if counts["untried"] or counts["unscored"]:
        outcome = "incomplete"
    elif is_significant(wins, losses + errors):
        outcome = "better"
    elif is_significant(losses, wins + errors):
        outcome = "worse"
    return Verdict(
        outcome=outcome,
        wins=wins,
        losses=losses,
        ties=counts["tie"],
        errors=errors + counts["untried"],
        undecided=counts["unscored"] + counts["unjudged"],
    )


def compare(before: Sequence[CaseResult], after: Sequence[CaseResult]) -> Verdict:
    """Two runs of the same cases."""
    return verdict_of(settle(a, b) for a, b in zip(before, after, strict=True))
