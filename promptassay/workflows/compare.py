"""Compare: run each slot on the same cases, judge the pairs, and say what is established."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from promptassay.checks.answers import leaked_cases
from promptassay.errors import AssayError
from promptassay.judge import ranking, scoring, signals
from promptassay.judge.pairwise import PairJudge
from promptassay.judge.profiles import PROFILES
from promptassay.judge.roles import pairs_of
from promptassay.models.budget import Estimate
from promptassay.prompt.cases.load import tests_beside
from promptassay.prompt.cases.model import SlotSpec
from promptassay.protocol.assessment import Assessment, Finding, digest, finding_id
from promptassay.protocol.comparison import (
    Comparison,
    Lineup,
    Mode,
    Objectives,
    Ranking,
    SnapshotRole,
)
from promptassay.run.schedule import for_each
from promptassay.store.history import Attempt
from promptassay.text.prose import count
from promptassay.workflows import synthesis
from promptassay.workflows.bench import Bench
from promptassay.workflows.casting import Wishes, cast
from promptassay.workflows.duel import Duel
from promptassay.workflows.engine import Job
from promptassay.workflows.measure import OnCases, undismissed
from promptassay.workflows.media import MediaPlan
from promptassay.workflows.slots import CannotCompare, Slot, resolve_slots
from promptassay.workflows.standing import (
    Side,
    confirm_flips,
    shared_requirements,
    standing_of,
    with_standing,
)
from promptassay.workflows.workspace import Subject

_NEVER_MERGED = ("extract", "rewrite_light")


def require_cases(subject: Subject) -> None:
    subject.require_runnable()
    if not subject.suite.cases and subject.suite.modality == "text":
        path = subject.prompt.path
        raise AssayError(
            f"{path.name} has no test cases, so there is nothing to compare on. "
            f"Draft tests, or write some in {tests_beside(path)[0].name}."
        )


async def plan_comparison(
    job: Job,
    subject: Subject,
    against: Sequence[SlotSpec],
    wishes: Wishes,
    focus: str | None = None,
    typed_in: Path | None = None,
) -> "Plan | MediaPlan":
    """Everything up to the first call. Without `against`, the slots are the tests file's."""
    require_cases(subject)
    suite = subject.suite
    slots = await resolve_slots(job, subject, against or suite.slots, typed_in if against else None)
    if len(slots) < 2:
        raise AssayError("Say what to compare with: --against, or `compare:` in the tests file.")
    if suite.modality != "text":
        return await MediaPlan.set_up(job, slots, focus)
    mode, roles = await cast(job, slots, replace(wishes, workspace_is_target=bool(against)))
    return await Plan.set_up(job, slots, mode, roles, focus)


async def preview(plan: "Plan | MediaPlan") -> Lineup:
    estimate = str(await plan.estimate())
    return Lineup(mode=plan.mode, roles=plan.roles, pairs=list(plan.pairs), estimate=estimate)


def conditions(model: str | None, subject: Subject) -> str:
    """What an attempt was ranked under."""
    suite = subject.suite
    return digest(
        model, [(case.variables, case.assertions) for case in suite.cases], suite.criteria
    )


@dataclass(frozen=True)
class Plan:
    job: Job
    slots: Sequence[Slot]
    """The target first."""
    mode: Mode
    roles: list[SnapshotRole]
    sides: Sequence[Side]
    duels: Sequence[Duel]
    focus: str | None

    @staticmethod
    async def set_up(
        job: Job, slots: Sequence[Slot], mode: Mode, roles: list[SnapshotRole], focus: str | None
    ) -> "Plan":
        role_of = {entry.slot: entry.role for entry in roles if entry.role}
        judge = await job.model("judge", slots[0].subject.prompt)
        slots = sorted(slots, key=lambda slot: role_of.get(slot.name) != "target")
        sides: dict[str, Side] = {}
        for slot in slots:
            genre = sides[slots[0].name].bench.genre if sides else slot.subject.suite.genre
            subject = replace(slot.subject, suite=replace(slot.subject.suite, genre=genre))
            bench = await Bench.set_up(job, subject, focus, slot.model, judge)
            if sides and (slot.kind == "replica" or role_of.get(slot.name) == "replica"):
                bench = bench.afresh(len(bench.samples))
            try:
                sides[slot.name] = Side(slot.name, bench, await bench.plan(subject.prompt.text))
            except AssayError as error:
                raise CannotCompare(f"{slot.name} does not run on these cases. {error}") from None
        first, *others = sides
        pairs = pairs_of(role_of) if role_of else [("ranking", first, other) for other in others]
        shared, referee = shared_requirements([*sides.values()]), PairJudge(judge)
        duels = [Duel(kind, sides[a], sides[b], shared, referee) for kind, a, b in pairs]
        return Plan(job, slots, mode, roles, [*sides.values()], duels, focus)

    @property
    def pairs(self) -> list[str]:
        return [f"{duel.left.name} against {duel.right.name}" for duel in self.duels]

    async def estimate(self) -> Estimate:
        total, referee = Estimate(), self.duels[0].judge
        for side in self.sides:
            total += await side.bench.estimate(side.run)
        calls = (
            [] if referee.exam.failed else [r for duel in self.duels for r in duel.outstanding()]
        )
        return total + await referee.judge.estimate(
            [*referee.exam.outstanding, *calls] if calls else []
        )

    async def run(self) -> Assessment:
        context, main = self.job.context, self.duels[0]
        context.budget.admit(await self.estimate())

        async def snapshot(side: Side) -> None:
            await side.bench.run(side.run, f"Running {side.name}")

        async def hold(duel: Duel) -> None:
            if objection := await duel.hold():
                context.notice(f"{objection} Replies that pass or fail alike are counted as ties.")

        # Local models take turns, as each needs all of the processor.
        one_by_one = any(side.bench.target.jobs == 1 for side in self.sides)
        await for_each(self.sides, snapshot, 1 if one_by_one else len(self.sides))
        if main.kind != "stability":
            await confirm_flips(main.left, main.right, main.shared)
        await for_each(self.duels, hold, len(self.duels))

        target = self.sides[0]
        assessment = OnCases(
            target.bench, self.slots[0].subject, self.focus, target.run
        ).assessment()
        if main.kind != "stability":  # against itself, a prompt is neither better nor worse
            standing = standing_of(main.left, main.right, main.shared, main.results)
            assessment = with_standing(assessment, standing, main.left, main.right)
        errors = [
            *(
                f"{side.name}: {why}"
                for side in self.sides[1:]
                for why in side.run.objections
                if why not in assessment.errors
            ),
            *(why for duel in self.duels for why in duel.errors.values()),
        ]
        return assessment.model_copy(
            update={
                "type": "compare",
                "comparison": self._comparison(assessment),
                "findings": assessment.findings + undismissed(self.job, self._losses(assessment)),
                "judge": main.judge.judge.name
                if any(d.decisions for d in self.duels)
                else assessment.judge,
                "errors": list(dict.fromkeys([*assessment.errors, *errors])),
                "usage": context.budget.usage,
            }
        )

    def _comparison(self, assessment: Assessment) -> Comparison:
        target, structured = self.sides[0], self.mode == "structured"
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
        found = replace(
            signals.read([(duel.kind, duel.verdict) for duel in self.duels]),
            overfit_warning=bool(warnings),
            a_case_fails=bool(assessment.counts["fail"]),
            every_criterion_passes=assessment.passed and set(checks) == {"pass"},
        )
        judgements = [duel.judgement(getattr(found, duel.kind, None)) for duel in self.duels]
        run = [duel.kind for duel in self.duels if signals.is_decided(duel.verdict)]
        candidates = self._candidates()
        objectives = ranking.rank(candidates, self._established())
        winner = next(
            (c for c in candidates if objectives[0].recommended and c.name == objectives[0].slot),
            None,
        )
        genre, suite = target.bench.genre or "", self.slots[0].subject.suite
        mergeable = (
            genre not in _NEVER_MERGED
            and suite.consumer != "program"
            and target.bench.schema is None
        )
        profile = [text for text, _ in PROFILES.get(genre, ())]
        if winner and not structured:
            self._keep_attempts(objectives)
        return Comparison(
            mode=self.mode,
            roles=self.roles,
            judgements=judgements,
            stop_signals=found.stop_signals(run) if structured else None,
            insights=synthesis.insights(self.duels, judgements, found, warnings),
            ranking=Ranking(
                winner=winner.name if winner else None,
                comparisons=list(map(synthesis.highlight, judgements)),
                objectives=objectives,
            ),
            complementarity=ranking.complementarity(winner, candidates, profile)
            if winner and mergeable
            else None,
        )

    def _candidates(self) -> list[ranking.Candidate]:
        """On the cases that no slot quotes."""
        results = [side.results(self.duels[0].shared) for side in self.sides]
        counted = [
            i for i in range(len(results[0])) if not any(cases[i].quoted for cases in results)
        ]
        candidates = []
        for side, cases in zip(self.sides, results, strict=True):
            kept = [cases[index] for index in counted]
            score, budget = (
                scoring.score_cases(kept).overall,
                self.slots[0].subject.suite.length_budget,
            )
            length = ranking.length_cost([c.output for c in kept if c.output is not None], budget)
            checks = [check for case in kept for check in case.checks]
            candidates.append(
                ranking.Candidate(side.name, None if score is None else score / 100, length, checks)
            )
        return candidates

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

    def _losses(self, assessment: Assessment) -> list[Finding]:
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
        return found
