"""The direction of the evidence in a structured comparison, and what to do about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from promptassay.protocol.comparison import (
    Gap,
    Headroom,
    PairKind,
    Progress,
    Recommendation,
    Risk,
    StopSignals,
    Verdict,
)

_NOTICEABLE, _LARGE, _UNSTEADY = Fraction(1, 20), Fraction(1, 5), Fraction(1, 10)
_NOT_RUN = {
    "progress": "no baseline was run, so progress is not known",
    "gap": "no reference was run, so the gap to another model is not known",
    "change": "the change was not tried on a reference model, so a low risk is untested",
    "stability": "no replica was run, so stability is untested",
}


@dataclass(frozen=True)
class Signals:
    """None where the pair was not run."""

    progress: Progress | None = None
    gap: Gap | None = None
    change: Literal["supported", "mixed", "unsupported"] | None = None
    stability: Literal["stable", "unstable"] | None = None
    overfit_warning: bool = False
    a_case_fails: bool = False
    every_criterion_passes: bool = False
    has_gaps: bool = False
    """In some pair, a case is neither won, lost nor tied."""

    @property
    def risk(self) -> Risk:
        unstable = self.stability == "unstable"
        if self.change == "unsupported" or (unstable and self.overfit_warning):
            return "high"
        return "medium" if self.change == "mixed" or unstable or self.overfit_warning else "low"

    @property
    def headroom(self) -> Headroom:
        if self.progress == "regressed" or self.gap == "major":
            return "high"
        if self.every_criterion_passes:
            return "none"
        return "medium" if self.gap == "minor" or self.a_case_fails else "low"

    @property
    def recommendation(self) -> Recommendation:
        if self.progress == "regressed" or self.risk == "high":
            return "review"
        if self.headroom in ("none", "low") and self.risk == "low":
            return "review" if self.has_gaps else "stop"
        return "review" if self.headroom == "none" else "continue"

    @property
    def conflicts(self) -> list[str]:
        improved = self.progress == "improved"
        found = {
            "improvementNotSupportedOnReference": improved and self.change == "unsupported",
            "improvementUnstableAcrossReplicas": improved and self.stability == "unstable",
            "regressionOutweighsCosmeticGains": self.progress == "regressed",
            "sampleOverfitRiskVisible": self.overfit_warning,
        }
        return [name for name, holds in found.items() if holds]

    def stop_signals(self, run: Sequence[PairKind]) -> StopSignals:
        """`run` are the pairs that were run."""
        fired = {
            "the target does worse than the baseline": self.progress == "regressed",
            f"the gap to the reference is {self.gap}": self.gap in ("minor", "major"),
            f"on the reference model the change is {self.change}": self.change
            in ("mixed", "unsupported"),
            "a second run of the target differs from the first": self.stability == "unstable",
            "the prompt may be fitted to its cases": self.overfit_warning,
            "a case still fails": self.a_case_fails,
            "every criterion passes on every case": self.every_criterion_passes,
            "some cases could not be decided": self.has_gaps,
        }
        missing = [why for kind, why in _NOT_RUN.items() if kind not in run]
        return StopSignals(
            target_vs_baseline=self.progress,
            target_vs_reference_gap=self.gap,
            overfit_risk=self.risk,
            improvement_headroom=self.headroom,
            stop_recommendation=self.recommendation,
            stop_reasons=[*(why for why, holds in fired.items() if holds), *missing],
        )


def read(pairs: Sequence[tuple[PairKind, Verdict]], flaky: int = 0) -> Signals:
    """Each verdict is that of the target, but for `change`, where it is the reference's.

    `flaky` counts the cases in which the target or a replica differs even from itself.
    """
    decided = [(kind, v) for kind, v in pairs if v.wins + v.losses + v.ties]
    margins = {kind: Fraction(v.wins - v.losses, v.cases) for kind, v in decided}
    progress: Progress | None = None
    gap: Gap | None = None
    if (margin := margins.get("progress")) is not None:
        progress = (
            "flat" if abs(margin) < _NOTICEABLE else "improved" if margin > 0 else "regressed"
        )
    if (margin := margins.get("gap")) is not None:
        gap = "none" if -margin < _NOTICEABLE else "minor" if -margin < _LARGE else "major"
    change = margins.get("change") if progress == "improved" else None
    replicas = [v for kind, v in decided if kind == "stability"]
    unstable = any(v.wins + v.losses + flaky > _UNSTEADY * v.cases for v in replicas)
    return Signals(
        progress,
        gap,
        None
        if change is None
        else "mixed"
        if abs(change) < _NOTICEABLE
        else "supported"
        if change > 0
        else "unsupported",
        ("unstable" if unstable else "stable") if replicas else None,
        has_gaps=any(v.errors or v.undecided for _, v in pairs),
    )
