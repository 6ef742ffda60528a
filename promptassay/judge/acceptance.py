"""When a change is hopeless, when it helps, and when it is accepted."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from promptassay.judge.grading import Mark
from promptassay.judge.rubric import MUST
from promptassay.judge.scoring import score_gain
from promptassay.judge.statistics import settle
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
    tried: int = 0
    improved: int = 0
    """Cases whose score rose, fixed or not."""
    open_tried: int = 0
    open_left: int = 0
    """Of the cases in which a check had failed."""

    @property
    def merit(self) -> tuple[int, int]:
        return len(self.fixed) - len(self.broken), self.gain


def tally(pairs: Mapping[int, tuple[CaseResult, CaseResult | None]]) -> Tally:
    """Each case before the change, and after it if it has been run."""
    done = {index: (old, new) for index, (old, new) in pairs.items() if new}
    results = {index: settle(*pair) for index, pair in done.items()}
    return Tally(
        fixed=[index for index, result in results.items() if result == "win"],
        broken=[index for index, result in results.items() if result == "loss"],
        gain=score_gain([old for old, _ in done.values()], [new for _, new in done.values()]),
        errors=[new.error for _, new in done.values() if new.error],
        tried=len(done),
        improved=sum(score_gain([old], [new]) > 0 for old, new in done.values()),
        open_tried=sum(can_gain(old) for old, _ in done.values()),
        open_left=sum(can_gain(old) for old, new in pairs.values() if not new),
    )


@dataclass(frozen=True)
class Bar:
    price: int
    """The fixed cases that it takes to pay for a broken one. At 0, every case is run."""
    must_gain: bool

    def is_hopeless(self, so_far: Tally) -> bool:
        if not self.price:
            return False
        probed = so_far.open_tried >= probe_size(so_far.open_tried + so_far.open_left)
        idle = (probed or not so_far.open_left) and not (so_far.improved or so_far.fixed)
        in_debt = len(so_far.fixed) + so_far.open_left < self.price * len(so_far.broken)
        return bool(so_far.errors) or in_debt or (self.must_gain and idle)

    def is_met(self, final: Tally) -> bool:
        enough = final.merit > (0, 0) if self.must_gain else final.merit >= (0, 0)
        return enough and not final.errors and len(final.fixed) >= self.price * len(final.broken)


# Any edit flips a few borderline cases both ways, so a slim lead is chance more often than not.
FIX = Bar(price=2, must_gain=True)
CANDIDATE = Bar(price=1, must_gain=True)
NO_HARM = Bar(price=1, must_gain=False)
EVERY_CASE = Bar(price=0, must_gain=False)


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


def objection(verdict: Verdict, weakened: Sequence[str], risk: Risk, shorten: bool) -> str | None:
    """Why a round is not accepted, if it is not. A case that could not be run counts against it."""
    if verdict.wins - verdict.losses - verdict.errors < (0 if shorten else LEAD):
        if verdict.wins < verdict.losses:
            return "it does worse"
        return "some calls failed" if verdict.errors else f"it needs a lead of {LEAD}"
    if weakened:
        return f"“{weakened[0]}” passes less often"
    return "the risk of overfitting is high" if risk == "high" else None
