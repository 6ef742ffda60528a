"""What a count of cases does and does not establish."""

from collections.abc import Sequence
from fractions import Fraction
from math import sqrt

from promptassay.protocol.evaluation import CaseResult, Outcome, Verdict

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


def compare(before: Sequence[CaseResult], after: Sequence[CaseResult]) -> Verdict:
    """Two runs of the same cases. One that either prompt quotes is left out."""
    pairs = [
        (a.status, b.status)
        for a, b in zip(before, after, strict=True)
        if not (a.quoted or b.quoted)
    ]
    wins, losses = pairs.count(("fail", "pass")), pairs.count(("pass", "fail"))
    errors = sum("error" in pair for pair in pairs)
    outcome: Outcome = "inconclusive"
    if errors or any(a != b and "unscored" in (a, b) for a, b in pairs):
        outcome = "incomplete"
    elif is_significant(wins, losses) or is_significant(losses, wins):
        outcome = "better" if wins > losses else "worse"
    ties = len(pairs) - wins - losses - errors
    return Verdict(outcome=outcome, wins=wins, losses=losses, ties=ties, errors=errors)
