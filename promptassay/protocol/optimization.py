"""The state of an optimisation: while it runs, and when it has halted."""

from typing import Literal

from promptassay.protocol.base import Payload
from promptassay.protocol.comparison import Complementarity, StopSignals, Verdict
from promptassay.protocol.evaluation import Halt, Usage
from promptassay.text.prose import count

ROUNDS, MOST_ROUNDS = 3, 50

EditMode = Literal["add", "add example", "replace", "delete", "merge"]


class Attempt(Payload):
    title: str
    mode: EditMode
    status: Literal["accepted", "reverted", "rejected", "dropped", "error"]
    """`reverted` was compared and not accepted, `rejected` lost the ranking, `dropped` gave up."""
    cases: int
    """Those that it ran."""
    score: int | None
    verdict: Verdict
    """Against the best so far, by pass and fail, on those cases."""
    reason: str | None = None


class Level(Payload):
    """A text on the accepting cases."""

    passed: int
    cases: int
    score: int | None
    tokens: int

    def __str__(self) -> str:
        return f"{self.passed}/{self.cases} pass, {count(self.tokens, 'token')}"


class Round(Payload):
    number: int
    attempts: list[Attempt]
    """The one that was compared comes first."""
    accepted: bool
    gain: float = 0
    """From 0 to 1: in quality, or when shortening the share of tokens saved."""
    result: Level | None = None
    verdict: Verdict | None = None
    """Against the best so far, on the accepting cases."""
    on_reference: Verdict | None = None
    stop_signals: StopSignals | None = None
    complementarity: Complementarity | None = None
    version: int | None = None

    @property
    def is_risky(self) -> bool:
        return bool(self.stop_signals and self.stop_signals.overfit_risk == "high")

    @property
    def error(self) -> str | None:
        """Why a candidate could not be run, if one could not."""
        return next((a.reason for a in self.attempts if a.status == "error"), None)

    def __str__(self) -> str:
        if not self.attempts:
            return "nothing new to try"
        first = self.attempts[0]
        if not (self.verdict and self.result):
            why = "a call failed" if self.error else "none helps"
            return f"{count(len(self.attempts), 'candidate')} tried, and {why}"
        counts = f"{self.verdict.wins} won, {self.verdict.losses} lost"
        if there := self.on_reference:
            counts += f"; on the reference {there.wins} won, {there.losses} lost"
        outcome = "accepted" if self.accepted else f"reverted, as {first.reason}"
        return f"{first.title} ({counts}; {self.result}): {outcome}"


class Sizes(Payload):
    seen: int
    accepting: int
    held_out: int


class Optimization(Payload):
    split: Sizes
    shorten: bool = False
    start: Level | None = None
    rounds: list[Round] = []
    reason: Halt | None = None
    """None while it runs."""
    verdict: Verdict | None = None
    """Against the original, on the held-out cases. Without it, the result is unconfirmed."""
    usage: Usage | None = None

    @property
    def accepted(self) -> Round | None:
        return next((found for found in reversed(self.rounds) if found.accepted), None)

    @property
    def best(self) -> Level | None:
        return self.accepted.result if self.accepted else self.start

    def wire(self) -> dict[str, object]:
        accepted = {"acceptedRound": self.accepted.number} if self.accepted else {}
        return super().wire() | accepted
