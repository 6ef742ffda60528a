"""What comparing versions of a prompt adds to an evaluation."""

from typing import Literal

from promptassay.protocol.base import Payload
from promptassay.text.prose import count

Outcome = Literal["better", "worse", "inconclusive", "incomplete"]
Mode = Literal["structured", "generic"]
SlotRole = Literal["target", "baseline", "reference", "referenceBaseline", "replica", "auxiliary"]
PairKind = Literal["progress", "gap", "change", "stability", "ranking"]
Progress = Literal["improved", "flat", "regressed"]
Gap = Literal["none", "minor", "major"]
Risk = Literal["low", "medium", "high"]
Headroom = Literal["none", "low", "medium", "high"]
Recommendation = Literal["continue", "stop", "review"]

CONFLICTS = {
    "improvementNotSupportedOnReference": "the change helps this model and harms the reference",
    "improvementUnstableAcrossReplicas": "the gain may be chance, as a second run differs",
    "regressionOutweighsCosmeticGains": "more cases were lost than won",
    "sampleOverfitRiskVisible": "the prompt may be fitted to its cases",
}
"""Each conflict signal, in words."""


class Verdict(Payload):
    outcome: Outcome
    wins: int
    losses: int
    ties: int
    errors: int
    undecided: int = 0
    """Cases that were not scored, or that only an untrusted judge could have decided."""

    @property
    def cases(self) -> int:
        return self.wins + self.losses + self.ties + self.errors + self.undecided

    @property
    def reservations(self) -> str:
        """To follow the other counts."""
        errors = f", {count(self.errors, 'error')}" * bool(self.errors)
        return errors + f", {self.undecided} undecided" * bool(self.undecided)


class SnapshotRole(Payload):
    slot: str
    model: str
    role: SlotRole | None
    """None in the generic mode."""
    source: Literal["manual", "auto", "stale"]


class CaseJudgement(Payload):
    case: str
    winner: str | None
    """A slot's name. None for a tie or an error."""
    by: Literal["checks", "judge", "error"]
    reason: str


class Judgement(Payload):
    """One pair of slots, over all the cases. The verdict is the left one's."""

    kind: PairKind
    left: str
    right: str
    verdict: Verdict
    signal: str | None
    cases: list[CaseJudgement]
    """Those that are no tie."""


class StopSignals(Payload):
    target_vs_baseline: Progress | None
    target_vs_reference_gap: Gap | None
    overfit_risk: Risk
    improvement_headroom: Headroom
    stop_recommendation: Recommendation
    stop_reasons: list[str]


class Insights(Payload):
    pair_highlights: list[str]
    evidence_highlights: list[str]
    learnable_signals: list[str]
    overfit_warnings: list[str]
    progress_summary: str | None
    reference_gap_summary: str | None
    prompt_change_summary: str | None
    stability_summary: str | None
    conflict_signals: list[str]


class Objectives(Payload):
    slot: str
    quality: float | None
    """From 0 to 1."""
    length_cost: float
    on_front: bool
    """No other slot is at least as good in both and better in one."""
    trade_off: str
    recommended: bool


class Ranking(Payload):
    winner: str | None
    comparisons: list[str]
    objectives: list[Objectives]
    """The best first."""


class Complementarity(Payload):
    dimension: str
    criterion: str
    stronger_candidate_id: str


class Comparison(Payload):
    mode: Mode
    roles: list[SnapshotRole]
    judgements: list[Judgement]
    stop_signals: StopSignals | None
    insights: Insights
    ranking: Ranking
    complementarity: Complementarity | None


class Lineup(Payload):
    """A comparison that has not run yet."""

    mode: Mode
    roles: list[SnapshotRole]
    pairs: list[str]
    estimate: str

    def __str__(self) -> str:
        roles = [
            f"{r.slot} on {r.model}" + f" is the {r.role} ({r.source})" * bool(r.role)
            for r in self.roles
        ]
        pairs = f" Pairs: {'; '.join(self.pairs)}." * bool(self.pairs)
        return f"{self.mode.title()}: {'; '.join(roles)}.{pairs} At most {self.estimate}."
