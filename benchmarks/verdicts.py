"""How often a verdict is claimed on a noisy target, beside a bare margin of 0.05.

Usage: python -m benchmarks.verdicts

In each of 1,000 seeded trials, every case passes by chance on each side: half of the time for two
equally good prompts, and 50% against 80% of the time for a real gain of 30 points.
"""

import random
from collections import Counter

from promptassay.judge.statistics import compare
from promptassay.protocol.evaluation import CaseResult

SIZES, TRIALS = (5, 10, 20, 50), 1000
_RESULTS = {
    passes: CaseResult(name="", status="pass" if passes else "fail", output="")
    for passes in (True, False)
}


def claims(cases: int, before: float, after: float) -> tuple[Counter[str], Counter[str]]:
    """The outcomes by our rule, and by the margin."""
    chance, ours, margin = random.Random(f"{cases} {before} {after}"), Counter(), Counter()
    for _ in range(TRIALS):
        runs = ([_RESULTS[chance.random() < p] for _ in range(cases)] for p in (before, after))
        verdict = compare(*runs)
        ours[verdict.outcome] += 1
        lead = verdict.wins - verdict.losses
        margin["inconclusive" if 20 * abs(lead) < cases else "better" if lead > 0 else "worse"] += 1
    return ours, margin


if __name__ == "__main__":
    print("| Cases | Equal: better | worse | Gain found | Margin: better | worse | Gain found |")
    for size in SIZES:
        rules = zip(claims(size, 0.5, 0.5), claims(size, 0.5, 0.8), strict=True)
        counts = [
            n for equal, gain in rules for n in (equal["better"], equal["worse"], gain["better"])
        ]
        print(f"| {size} |", " | ".join(f"{n / TRIALS:.1%}" for n in counts), "|")
