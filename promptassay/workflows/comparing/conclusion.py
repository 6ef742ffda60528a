"""What follows from the pairs of a comparison: the signals, the ranking and the findings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from promptassay.checks.answers import leaked_cases
from promptassay.judge import ranking, signals
from promptassay.protocol.assessment import Assessment, Finding, digest, finding_id
from promptassay.protocol.comparison import (
    Comparison,
    Mode,
    Objectives,
    Ranking,
    SnapshotRole,
)
from promptassay.store.history import Attempt
from promptassay.text.prose import count
from promptassay.workflows.comparing import synthesis
from promptassay.workflows.comparing.contenders import complement, contenders
from promptassay.workflows.comparing.duel import Duel
from promptassay.workflows.comparing.slots import Slot
from promptassay.workflows.engine import Job
from promptassay.workflows.measuring.assess import undismissed
from promptassay.workflows.measuring.standing import (
    Side,
)
from promptassay.workflows.workspace import Subject


def conditions(model: str | None, subject: Subject) -> str:
    """What an attempt was ranked under."""
    suite = subject.suite
    return digest(
        model, [(case.variables, case.assertions) for case in suite.cases], suite.criteria
    )


@dataclass(frozen=True)
class Conclusion:
    job: Job
    slots: Sequence[Slot]
    """The target first."""
    sides: Sequence[Side]
    duels: Sequence[Duel]

    def comparison(
        self, assessment: Assessment, mode: Mode, roles: list[SnapshotRole]
    ) -> Comparison:
        target, structured = self.sides[0], mode == "structured"
        earlier = (
            duel.right.bench.prompt for duel in self.duels if duel.kind in ("progress", "ranking")
        )
        leaked = [
            c.name
            for old in earlier
            for c in leaked_cases(old, target.bench.prompt, target.bench.cases)
        ]
        warnings = synthesis.overfit_warnings(self.duels, target.name, list(dict.fromkeys(leaked)))
        checks = [check.status for case in assessment.cases for check in case.checks]
        replicas = [duel for duel in self.duels if duel.kind == "stability"]
        twins = [side for duel in replicas for side in (duel.left, duel.right)]
        flaky = {case.name for side in twins for case in side.run.results if case.flaky}
        found = replace(
            signals.read([(duel.kind, duel.verdict) for duel in self.duels], len(flaky)),
            overfit_warning=bool(warnings),
            a_case_fails=bool(assessment.counts["fail"]),
            every_criterion_passes=assessment.passed and set(checks) == {"pass"},
        )
        judgements = [duel.judgement(getattr(found, duel.kind, None)) for duel in self.duels]
        run = [duel.kind for duel in self.duels]
        suite = self.slots[0].subject.suite
        candidates = contenders(self.sides, self.duels[0].shared, suite)
        objectives = ranking.rank(candidates, self._established())
        winner = next(
            (c for c in candidates if objectives[0].recommended and c.name == objectives[0].slot),
            None,
        )
        if winner and not structured:
            self._keep_attempts(objectives)
        return Comparison(
            mode=mode,
            roles=roles,
            judgements=judgements,
            stop_signals=found.stop_signals(run) if structured else None,
            insights=synthesis.insights(self.duels, judgements, found, warnings),
            ranking=Ranking(
                winner=winner.name if winner else None,
                comparisons=list(map(synthesis.highlight, judgements)),
                objectives=objectives,
            ),
            complementarity=winner and complement(winner, candidates, target.bench, suite),
        )

    def _established(self) -> list[tuple[str, str]]:
        """The pairs whose first is known to be the better."""
        pairs = [(duel.verdict.outcome, duel.left.name, duel.right.name) for duel in self.duels]
        won = [(left, right) for outcome, left, right in pairs if outcome == "better"]
        return won + [(right, left) for outcome, left, right in pairs if outcome == "worse"]

    def _keep_attempts(self, objectives: list[Objectives]) -> None:
        slots = {slot.name: slot for slot in self.slots}
        for entry in reversed(objectives):  # where two have one text, the better stands
            slot, own = slots[entry.slot], self.slots[0].subject
            status: Literal["best", "rejected"] = "best" if entry.recommended else "rejected"
            attempt = Attempt(
                slot.subject.prompt.text, status, entry.quality or 0, entry.length_cost
            )
            self.job.context.history.keep_attempt(
                own.prompt.path, conditions(slot.model.name, own), attempt
            )

    def losses(self, assessment: Assessment) -> list[Finding]:
        """Where the judge prefers another slot's replies, though the checks see no difference."""
        prompt, found = self.slots[0].subject.prompt, []
        for duel in self.duels:
            lost = {i: d.reason for i, d in sorted(duel.decisions.items()) if d.winner == 1}
            if lost and duel.left is self.sides[0] and duel.kind != "stability":
                cases, other = count(len(assessment.cases), "case"), duel.right.name
                finding = Finding(
                    id=finding_id(
                        self.job.context.config.relative(prompt.path), "outdone", other, ""
                    ),
                    code="outdone",
                    severity="info",
                    message=f"In {len(lost)} of {cases}, the judge prefers the reply of {other}.",
                    span=prompt.first_line,
                    names_passage=False,
                    dimension="outputQuality",
                    reasons=lost,
                )
                found.append(finding)
        return undismissed(self.job, found)
