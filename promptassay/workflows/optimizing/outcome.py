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
        return self.assessment is not None and self.state.reason != "error"


def _outcome(result: Optimized) -> str:
    state, verdict = result.state, result.state.verdict
    if not (accepted := state.accepted):
        return "No change." if state.reason == "review" else "No change: nothing improved."
    assert state.start and accepted.result
    was, now = state.start, accepted.result
    name = f"v{accepted.version} (round {accepted.number})"
    size = f"from {was.tokens:,} to {count(now.tokens, 'token')}"
    passes = f"from {was.passed}/{was.cases} to {now.passed}/{now.cases}"
    where = " accepting cases" if state.split.held_out else " cases"
    goes = f"{name} goes {size if state.shorten else f'{passes}{where}, and {size}'}."
    if not verdict:
        if result.text:
            return f"{goes} That is unconfirmed, as there are too few cases to hold any out."
        return f"{goes} It is kept in the history, unconfirmed and not applied."
    held = count(verdict.cases, "held-out case")
    counts = f"wins {verdict.wins} and loses {verdict.losses} of {held}{verdict.reservations}"
    if not result.text:
        lower = ", at a lower score" * (verdict.wins == verdict.losses)
        return f"No change: {name} {counts}{lower}. It is kept in the history."
    return f"{goes} It {counts}" + ("." if state.shorten else f" ({verdict.outcome}).")


def _last_round(state: Optimization) -> str:
    tried = [played for played in state.rounds if played.attempts]
    if not state.accepted or state.accepted is tried[-1]:
        return ""
    return f"Round {tried[-1].number} was not accepted."


def _halt(result: Optimized) -> str:
    state, trouble = result.state, result.trouble
    usable = "case that is not held out" if state.split.held_out else "case"
    last = state.rounds[-1].version if state.rounds else None
    if state.shorten:
        converged = "Nothing more can be cut."
        stop = "No accepting case passes, so nothing would show what a shorter text loses."
    else:
        converged = "Two rounds gained next to nothing. Revisit the criteria, not the wording."
        stop = f"Too few accepting cases fail for a round to win by {LEAD}."
    why = {
        "passed": f"Every {usable} passes.",
        "converged": converged,
        "budget_exhausted": trouble or "That was the last round allowed.",
        "stop": stop,
        "review": f"v{last} gains here and loses on the reference model, so it is yours to review.",
        "cancelled": "Run it again to pick up from here.",
        "error": trouble,
    }[state.reason or "error"]
    also = f" {trouble}" if trouble not in (None, why) else ""
    when = f"after {count(len(state.rounds), 'round')}" if state.rounds else "at the start"
    return f"Halted {when} ({state.reason}). {why}{also}"
