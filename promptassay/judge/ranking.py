"""Ranks candidates by quality and by length, which are kept apart until a winner is needed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from promptassay.judge.rubric import MUST
from promptassay.protocol.comparison import Complementarity, Objectives
from promptassay.protocol.evaluation import CheckResult
from promptassay.text.prose import words

TIE = 0.05


@dataclass(frozen=True)
class Candidate:
    name: str
    quality: float | None
    length_cost: float
    checks: Sequence[CheckResult] = ()


def length_cost(texts: Iterable[str], budget: float | None) -> float:
    """The mean distance in words from the budget. Without one, the mean length."""
    return round(fmean([abs(len(words(text)) - (budget or 0)) for text in texts] or [0]), 1)


def front(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that no other matches in both objectives and beats in one."""
    scored = [(c, (c.quality, -c.length_cost)) for c in candidates if c.quality is not None]
    return [
        candidate
        for candidate, own in scored
        if not any(o != own and o[0] >= own[0] and o[1] >= own[1] for _, o in scored)
    ]


def rank(
    candidates: Sequence[Candidate], beats: Collection[tuple[str, str]] = ()
) -> list[Objectives]:
    """The winner first. It is the shortest of those that tie with the best in quality.

    `beats` holds the pairs whose verdict is established, which nothing overturns. There is no
    winner while a candidate has no score.
    """
    beaten = {loser for _, loser in beats}
    unbeaten = [c for c in candidates if c.name not in beaten] or candidates
    best = max((c.quality or 0 for c in unbeaten), default=0)
    tied = [c for c in unbeaten if best - (c.quality or 0) <= TIE + 1e-9]
    winner = min(tied, key=lambda c: (c.length_cost, -(c.quality or 0)))
    decided, kept = all(c.quality is not None for c in candidates), front(candidates)
    order = sorted(candidates, key=lambda c: (c is not winner, -(c.quality or 0), c.length_cost))
    return [
        Objectives(
            slot=c.name,
            quality=c.quality,
            length_cost=c.length_cost,
            on_front=c in kept,
            trade_off=_trade_off(c, winner) if decided else "not ranked",
            recommended=decided and c is winner,
        )
        for c in order
    ]


def complementarity(
    winner: Candidate, candidates: Sequence[Candidate], decisive: Collection[str]
) -> Complementarity | None:
    """A must or profile criterion that the winner loses to a runner-up on the front."""
    own, gaps = _passes(winner), []
    for other in front(candidates):
        for (criterion, dimension, weight), passes in _passes(other).items():
            lead = passes - own.get((criterion, dimension, weight), passes)
            if lead > 0 and (weight == MUST or criterion in decisive):
                gaps.append((lead, dimension, criterion, other.name))
    if not gaps:
        return None
    _, dimension, criterion, name = max(gaps, key=lambda gap: gap[0])
    return Complementarity(dimension=dimension, criterion=criterion, stronger_candidate_id=name)


def _passes(candidate: Candidate) -> dict[tuple[str, str, int], int]:
    passes: dict[tuple[str, str, int], int] = defaultdict(int)
    for check in candidate.checks:
        passes[check.criterion, check.dimension, check.weight] += check.status == "pass"
    return passes


def _trade_off(candidate: Candidate, winner: Candidate) -> str:
    if candidate is winner:
        return "the best"
    own = _passes(winner)
    ahead = [key[0] for key, passes in _passes(candidate).items() if passes > own.get(key, passes)]
    behind = (winner.quality or 0) - (candidate.quality or 0)
    longer = candidate.length_cost - winner.length_cost
    quality = f"{abs(behind):.2f} {'lower' if behind > 0 else 'higher'} in quality"
    parts = [
        quality if abs(behind) > TIE + 1e-9 else "equal in quality",
        f"{abs(longer):g} {'more' if longer > 0 else 'less'} in length cost" if longer else "",
        f"stronger in “{ahead[0]}”" if ahead else "",
    ]
    return ", ".join(filter(None, parts))
