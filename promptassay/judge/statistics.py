"""What a count of cases does and does not establish."""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import sqrt
from typing import Literal

from promptassay.protocol.comparison import Outcome, Verdict
from promptassay.protocol.evaluation import CaseResult

Result = Literal["win", "loss", "tie", "error", "unscored", "untried"]
"""Of one case. `error`: both sides replied, and a judge's call failed."""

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
    if before.status == after.status or before.flaky or after.flaky:
        return "tie"
    return "unscored" if "unscored" in statuses else "win" if after.status == "pass" else "loss"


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
    ties, errors = counts["tie"] + counts["unscored"], errors + counts["untried"]
    return Verdict(outcome=outcome, wins=wins, losses=losses, ties=ties, errors=errors)


def compare(before: Sequence[CaseResult], after: Sequence[CaseResult]) -> Verdict:
    """Two runs of the same cases."""
    return verdict_of(settle(a, b) for a, b in zip(before, after, strict=True))
