"""How an optimisation ended."""

from dataclasses import dataclass

from promptassay.judge.acceptance import LEAD
from promptassay.protocol.assessment import Assessment
from promptassay.protocol.optimization import Optimization
from promptassay.text.prose import count


@dataclass(frozen=True)
class Optimized:
    original: str
    state: Optimization
    text: str | None = None
    """The accepted round's, if it may replace the prompt."""
    assessment: Assessment | None = None
    """Of that text, or else of the original."""
    trouble: str | None = None
    """The cap or the failure that ended the loop, or kept the last verdict from being reached."""

    @property
    def summary(self) -> str:
        return " ".join(filter(None, [_outcome(self), _last_round(self.state), _halt(self)]))

    @property
    def is_finished(self) -> bool:
        """Not if it was cancelled, a call failed, or there was no room for what it must do."""
        return self.assessment is not None


def _outcome(result: Optimized) -> str:
    state, verdict = result.state, result.state.verdict
    if not (accepted := state.accepted):
        nothing = "nothing improved on the prompt" if state.rounds else "no round was played"
        return f"No change: {nothing}."
    assert state.start and accepted.result
    was, now = state.start, accepted.result
    gained = (
        f"from {was.passed}/{was.cases} to {now.passed}/{now.cases} of the cases that chose it, "
        f"and from {was.tokens:,} to {count(now.tokens, 'token')}"
    )
    counts = verdict and (
        f"{verdict.wins} won, {verdict.losses} lost{verdict.reservations} "
        f"of {count(verdict.cases, 'held-out case')} ({verdict.outcome})"
    )
    name = f"v{accepted.version}, from round {accepted.number}"
    if result.text and counts:
        return f"{name}: {counts}. It went {gained}."
    if result.text:
        return f"{name}, went {gained}. That is unconfirmed: there are too few cases to hold out."
    if verdict and verdict.wins < verdict.losses:
        return f"No change: {name}, does worse than the original, with {counts}."
    return f"No change yet: {name}, went {gained}. It is kept in the history, unconfirmed."


def _last_round(state: Optimization) -> str:
    if not state.accepted or state.accepted is state.rounds[-1]:
        return ""
    return f"The last round, {state.rounds[-1].number}, was not accepted."


def _halt(result: Optimized) -> str:
    state = result.state
    rounds, usable = count(len(state.rounds), "round"), state.split.seen + state.split.accepting
    spent = result.trouble or "More rounds may gain more."
    why = {
        "passed": f"All {count(usable, 'case')} that it may learn from pass.",
        "converged": "Two rounds gained next to nothing. Revisit the criteria and the cases, "
        "rather than the wording.",
        "budget_exhausted": spent,
        "stop": f"Too few of the accepting cases fail for a round to win by {LEAD}.",
        "review": "The last gain may not carry over, as it does not hold on the reference model. "
        "Review it in the history.",
        "cancelled": "Run it again to pick up from here.",
        "error": result.trouble,
    }[state.reason or "error"]
    also = f" {result.trouble}" if result.trouble not in (None, why) else ""
    return f"Halted after {rounds} ({state.reason}). {why}{also}"
