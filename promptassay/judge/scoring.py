"""From checks to a score, and from counts to words."""

from collections import Counter
from collections.abc import Iterable, Sequence

from promptassay.judge.statistics import wilson_interval
from promptassay.protocol.evaluation import (
    CaseResult,
    CheckResult,
    Dimension,
    EvaluationType,
    Score,
)
from promptassay.text.prose import count

DIMENSIONS: dict[EvaluationType, dict[str, str]] = {
    "prompt-only": {
        "goalClarity": "Goal clarity",
        "instructionCompleteness": "Instruction completeness",
        "structuralExecutability": "Structural executability",
        "ambiguityControl": "Ambiguity control",
        "robustness": "Robustness",
    },
    "result": {
        "goalAchievement": "Goal achievement",
        "outputQuality": "Output quality",
        "constraintCompliance": "Constraint compliance",
        "promptEffectiveness": "Prompt effectiveness",
    },
}
DIMENSIONS["compare"] = DIMENSIONS["result"]


def quality(checks: Iterable[CheckResult]) -> int | None:
    """The weighted share of criteria passed, from 0 to 100. Only all of them make 100."""
    weights: Counter[str] = Counter()
    for check in checks:
        weights[check.status] += check.weight
    scored = weights["pass"] + weights["fail"]
    return 100 * weights["pass"] // scored if scored else None


def score(kind: EvaluationType, checks: Sequence[CheckResult]) -> Score:
    dimensions = [
        Dimension(key=key, label=label, score=quality(c for c in checks if c.dimension == key))
        for key, label in DIMENSIONS[kind].items()
    ]
    return Score(overall=quality(checks), dimensions=dimensions)


def score_cases(cases: Sequence[CaseResult]) -> Score:
    """No score while a call has failed: the rest may not be like what is missing."""
    failed = any(case.error for case in cases)
    return score("result", [] if failed else [check for case in cases for check in case.checks])


def headline(cases: Sequence[CaseResult]) -> str:
    counts = Counter(case.status for case in cases if not case.quoted)
    measured, quoted = counts["pass"] + counts["fail"], len(cases) - counts.total()
    parts = [
        f"{counts['pass']}/{measured} pass" if measured else "not scored",
        count(counts["error"], "error") if counts["error"] else "",
        f"{counts['unscored']} unscored" if counts["unscored"] else "",
        f"{flaky} flaky" if (flaky := sum(case.flaky for case in cases)) else "",
        f"{quoted} quoted, not counted" if quoted else "",
    ]
    return " · ".join(filter(None, parts))


def summary(cases: Sequence[CaseResult], model: str) -> str:
    counts = Counter(case.status for case in cases if not case.quoted)
    measured, quoted = counts["pass"] + counts["fail"], len(cases) - counts.total()
    text = f"{counts['pass']} passed, {counts['fail']} failed"
    text += f", {count(counts['error'], 'error')}" if counts["error"] else ""
    text += f", {counts['unscored']} unscored" if counts["unscored"] else ""
    text += f" ({flaky} flaky)" if (flaky := sum(case.flaky for case in cases)) else ""
    text += f" on {model}"
    if measured > 1 and measured == counts.total():
        low, high = wilson_interval(counts["pass"], measured)
        text += f" (95% interval {low:.0%} to {high:.0%})"
    checks = Counter(check.status for case in cases for check in case.checks)
    criteria = count(checks.total(), "criterion", "criteria")
    text += f". {checks['pass'] + checks['fail']} of {criteria} scored."
    return text + (f" {quoted} quoted, not counted." if quoted else "")


def score_gain(before: Sequence[CaseResult], after: Sequence[CaseResult]) -> int:
    """Points gained, on the cases that both runs count."""
    pairs = [(a, b) for a, b in zip(before, after, strict=True) if a.checks and b.checks]
    old, new = (quality(check for pair in pairs for check in pair[side].checks) for side in (0, 1))
    return 0 if old is None or new is None else new - old
