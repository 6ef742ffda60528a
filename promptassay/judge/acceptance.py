"""When a change is hopeless, when it helps, and when it is accepted."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from promptassay.judge.grading import Mark
from promptassay.judge.ranking import TIE
from promptassay.judge.rubric import MUST
from promptassay.judge.scoring import score_gain
from promptassay.judge.statistics import is_significant, settle
from promptassay.protocol.blame import Effect
from promptassay.protocol.comparison import Risk, Verdict
from promptassay.protocol.evaluation import CaseResult
from promptassay.text.prose import excerpt

LEAD = 2
"""By so many, a round's wins must exceed its losses."""
_SMALLEST_PROBE = 8


def can_gain(case: CaseResult) -> bool:
    return any(check.status == "fail" for check in case.checks)


def probe_size(open_cases: int) -> int:
    """A change that does nothing for so many of the cases with a failed check is given up."""
    return max(_SMALLEST_PROBE, open_cases // 5)


@dataclass(frozen=True)
class Tally:
    """A change against the text before it, on the cases that it has run so far."""

    fixed: Sequence[int] = ()
    broken: Sequence[int] = ()
    gain: int = 0
    """In points of the score."""
    errors: Sequence[str] = ()
    improved: int = 0
    """Cases whose score rose, fixed or not."""
    flaky: int = 0
    open_tried: int = 0
    open_left: int = 0
    """Of the cases in which a check had failed."""

    @property
    def merit(self) -> tuple[int, int]:
        return len(self.fixed) - len(self.broken), self.gain

    @property
    def may_be_chance(self) -> bool:
        """Where many flips did not repeat, a few will have repeated by luck."""
        return bool(self.flaky) and 2 * abs(self.merit[0]) <= self.flaky


def tally(pairs: Mapping[int, tuple[CaseResult, CaseResult | None]]) -> Tally:
    """Each case before the change, and after it if it has been run."""
    done = {index: (old, new) for index, (old, new) in pairs.items() if new}
    results = {index: settle(*pair) for index, pair in done.items()}
    # What could not be scored in full had at least not failed.
    lost = {i for i, (old, new) in done.items() if (old.status, new.status) == ("unscored", "fail")}
    steady = [(old, new) for old, new in done.values() if not (old.flaky or new.flaky)]
    return Tally(
        fixed=[index for index, result in results.items() if result == "win"],
        broken=[index for index, result in results.items() if result == "loss" or index in lost],
        gain=score_gain([old for old, _ in steady], [new for _, new in steady]),
        errors=[new.error for _, new in done.values() if new.error],
        improved=sum(score_gain([old], [new]) > 0 for old, new in steady),
        flaky=len(done) - len(steady),
        open_tried=sum(can_gain(old) for old, _ in done.values()),
        open_left=sum(can_gain(old) for old, new in pairs.values() if not new),
    )


@dataclass(frozen=True)
class Bar:
    """What a change must clear."""

    fixes_a_break: int
    must_gain: bool

    def is_hopeless(self, so_far: Tally) -> bool:
        probed = so_far.open_tried >= probe_size(so_far.open_tried + so_far.open_left)
        idle = (probed or not so_far.open_left) and not (so_far.improved or so_far.fixed)
        in_debt = len(so_far.fixed) + so_far.open_left < self.fixes_a_break * len(so_far.broken)
        return bool(so_far.errors) or in_debt or (self.must_gain and idle)

    def is_met(self, final: Tally) -> bool:
        gains = final.merit > (0, 0) and not final.may_be_chance
        enough = gains if self.must_gain else final.merit >= (0, 0)
        paid = len(final.fixed) >= self.fixes_a_break * len(final.broken)
        return enough and paid and not final.errors


# Any edit flips a few borderline cases both ways, so a slim lead is chance more often than not.
FIX = Bar(fixes_a_break=2, must_gain=True)
CANDIDATE = Bar(fixes_a_break=1, must_gain=True)
NO_HARM = Bar(fixes_a_break=1, must_gain=False)


def effect_of_removal(counts: Tally) -> Effect:
    """Flips both ways show that any edit would cause some, so a side then needs the sign test."""
    fixed, broken = len(counts.fixed), len(counts.broken)
    if counts.may_be_chance:
        return "unclear"
    if fixed and broken and not is_significant(max(fixed, broken), min(fixed, broken)):
        return "mixed"
    return "harmful" if FIX.is_met(counts) else "needed" if broken else "unused"


def weakened_musts(pairs: Iterable[tuple[Sequence[Mark], Sequence[Mark]]]) -> list[str]:
    """The must criteria that pass less often. Each pair is a case's marks, before and after.

    Expected answers are one criterion, as are the checks of one type that no two cases share:
    else a single lost case would outweigh any number won.
    """
    scored = [
        (new.criterion, (new.status == "pass") - (old.status == "pass"))
        for before, after in pairs
        for old, new in zip(before, after, strict=False)
        if new.criterion.weight == MUST and {old.status, new.status} <= {"pass", "fail"}
    ]
    uses, changes = Counter(criterion.criterion for criterion, _ in scored), Counter[str]()
    for criterion, change in scored:
        name = excerpt(criterion.criterion, 80)
        if criterion.origin == "case" and (own := criterion.assertion):
            if own.type in ("equals", "expected"):
                name = "gives the expected answer"
            elif uses[criterion.criterion] == 1:
                name = f"the case's own {own.type}"
        changes[name] += change
    return [name for name, change in changes.items() if change < 0]


def does_worse(verdict: Verdict, gain: int) -> bool:
    """`gain` is in points of the score, which decide where the cases are even."""
    return (verdict.wins - verdict.losses, gain) < (0, -100 * TIE)


def objection(
    verdict: Verdict, gain: int, weakened: Sequence[str], risk: Risk, shorten: bool
) -> str | None:
    """Why a round is not accepted, if it is not. A case that could not be run counts against it."""
    if does_worse(verdict, gain):
        return "it does worse"
    if verdict.wins - verdict.losses - verdict.errors < (0 if shorten else LEAD):
        return "some calls failed" if verdict.errors else f"it needs a lead of {LEAD}"
    if weakened:
        return f"“{weakened[0]}” passes less often"
    return "the risk of overfitting is high" if risk == "high" else None


def round_gain(verdict: Verdict, gain: int, tokens: tuple[int, int], shorten: bool) -> float:
    """From 0 to 1. `tokens` are those before and after."""
    saved, lead = 1 - tokens[1] / max(tokens[0], 1), verdict.wins - verdict.losses
    return round(saved if shorten else max(gain / 100, lead / max(verdict.cases, 1)), 3)
