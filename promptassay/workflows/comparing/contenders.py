"""Runs as the ranking sees them."""

from collections.abc import Sequence

from promptassay.judge import ranking, scoring
from promptassay.judge.profiles import PROFILES
from promptassay.prompt.cases.model import Assertion, Suite
from promptassay.protocol.comparison import Complementarity
from promptassay.workflows.measuring.bench import Bench
from promptassay.workflows.measuring.standing import Side

_NEVER_MERGED = ("extract", "rewrite_light")


def contenders(
    sides: Sequence[Side], shared: Sequence[Assertion], suite: Suite
) -> list[ranking.Candidate]:
    """On the cases that none of them quotes."""
    results = [side.results(shared) for side in sides]
    counted = [i for i in range(len(results[0])) if not any(own[i].quoted for own in results)]
    candidates = []
    for side, cases in zip(sides, results, strict=True):
        kept = [cases[index] for index in counted]
        score, replies = scoring.score_cases(kept).overall, [case.output for case in kept]
        length = ranking.length_cost([r for r in replies if r is not None], suite.length_budget)
        checks = [check for case in kept for check in case.checks]
        quality = None if score is None else score / 100
        candidates.append(ranking.Candidate(side.name, quality, length, checks))
    return candidates


def complement(
    winner: ranking.Candidate, candidates: Sequence[ranking.Candidate], bench: Bench, suite: Suite
) -> Complementarity | None:
    """What is worth merging into the winner, unless its output has one right form."""
    if bench.genre in _NEVER_MERGED or suite.consumer == "program" or bench.schema is not None:
        return None
    profile = [text for text, _ in PROFILES.get(bench.genre or "", ())]
    return ranking.complementarity(winner, candidates, profile)
