"""Compare: run each slot on the same cases, judge the pairs, and say what is established."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from promptassay.errors import AssayError
from promptassay.judge.pairwise import PairJudge
from promptassay.judge.roles import ONE_OF_A_KIND, pairs_of
from promptassay.models.budget import Estimate
from promptassay.models.model import Model
from promptassay.prompt.cases.load import tests_beside
from promptassay.prompt.cases.model import SlotSpec
from promptassay.protocol.assessment import Assessment, Standing
from promptassay.protocol.comparison import (
    Lineup,
    Mode,
    SnapshotRole,
)
from promptassay.run.schedule import for_each
from promptassay.workflows.comparing.casting import Wishes, cast
from promptassay.workflows.comparing.conclusion import Conclusion
from promptassay.workflows.comparing.duel import Duel
from promptassay.workflows.comparing.media import MediaPlan
from promptassay.workflows.comparing.slots import CannotCompare, Slot, resolve_slots
from promptassay.workflows.engine import Job
from promptassay.workflows.measuring.assess import OnCases
from promptassay.workflows.measuring.bench import Bench
from promptassay.workflows.measuring.standing import (
    Side,
    is_sampled,
    shared_requirements,
    with_standing,
)
from promptassay.workflows.workspace import Subject


def require_cases(subject: Subject, to: str = "compare", *, text_only: bool = False) -> None:
    subject.require_runnable()
    path, modality = subject.prompt.path, subject.suite.modality
    if text_only and modality != "text":
        raise AssayError(f"No {modality} is made for {path.name}, so there is nothing to {to} on.")
    if not subject.suite.cases and modality == "text":
        raise AssayError(
            f"{path.name} has no test cases, so there is nothing to {to} on. "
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
    return await plan_slots(job, slots, replace(wishes, workspace_is_target=bool(against)), focus)


async def plan_slots(
    job: Job, slots: Sequence[Slot], wishes: Wishes, focus: str | None = None
) -> "Plan | MediaPlan":
    if slots[0].subject.suite.modality != "text":
        return await MediaPlan.set_up(job, slots, focus)
    mode, roles = await cast(job, slots, wishes)
    return await Plan.set_up(job, slots, mode, roles, focus)


async def plan_against(
    subject: Subject, frozen: Bench, old: str, reference: Model | None, focus: str | None
) -> "Plan":
    """A text against an earlier one, and both on the `reference`, all under one frozen rubric."""
    models = {"": frozen.target} | ({reference.name: reference} if reference else {})
    texts = {"the new text": subject, "the old text": subject.version(old)}
    slots = [
        Slot(SlotSpec(name, on), "version", own, model)
        for on, model in models.items()
        for name, own in texts.items()
    ]
    roles = [
        SnapshotRole(slot=slot.name, model=slot.model.name, role=role, source="auto")
        for slot, role in zip(slots, ONE_OF_A_KIND, strict=False)
    ]
    frozen = replace(frozen, cases=subject.suite.cases)
    return await Plan.set_up(frozen.job, slots, "structured", roles, focus, frozen)


async def preview(plan: "Plan | MediaPlan") -> Lineup:
    estimate = str(await plan.estimate())
    return Lineup(mode=plan.mode, roles=plan.roles, pairs=list(plan.pairs), estimate=estimate)


def _badness(standing: Standing) -> tuple[bool, int, bool]:
    outcome = standing.verdict.outcome
    return outcome == "worse", len(standing.broken), outcome != "better"


@dataclass
class Plan:
    job: Job
    slots: Sequence[Slot]
    """The target first."""
    mode: Mode
    roles: list[SnapshotRole]
    sides: Sequence[Side]
    duels: Sequence[Duel]
    focus: str | None
    _estimate: Estimate | None = field(default=None, init=False)

    @staticmethod
    async def set_up(
        job: Job,
        slots: Sequence[Slot],
        mode: Mode,
        roles: list[SnapshotRole],
        focus: str | None,
        frozen: Bench | None = None,
    ) -> "Plan":
        """Each slot is held to its own instructions, unless there is a `frozen` rubric."""
        role_of = {entry.slot: entry.role for entry in roles if entry.role}
        judge = await job.model("judge", slots[0].subject.prompt)
        slots = sorted(slots, key=lambda slot: role_of.get(slot.name) != "target")
        sides: dict[str, Side] = {}
        for slot in slots:
            genre = sides[slots[0].name].bench.genre if sides else slot.subject.suite.genre
            subject = replace(slot.subject, suite=replace(slot.subject.suite, genre=genre))
            if frozen:
                bench = replace(frozen.version(subject.prompt.text), target=slot.model)
            else:
                bench = await Bench.set_up(job, subject, focus, slot.model, judge)
            if sides and (slot.kind == "replica" or role_of.get(slot.name) == "replica"):
                bench = bench.afresh(len(bench.samples))
            try:
                sides[slot.name] = Side(slot.name, bench, await bench.plan())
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

    @property
    def newly_quoted(self) -> list[str]:
        """The cases that counted for the baseline, and that the target's text now gives away."""
        return [
            duel.left.bench.cases[index].name
            for duel in self.duels
            if duel.kind == "progress"
            for index in sorted(duel.right.run.requests.keys() - duel.left.run.requests.keys())
        ]

    async def estimate(self) -> Estimate:
        """Made once: the run is admitted by the estimate that the user was shown."""
        self._estimate = self._estimate or await self._estimated()
        return self._estimate

    async def _estimated(self) -> Estimate:
        total, referee = Estimate(), self.duels[0].judge
        for side in self.sides:
            total += await side.bench.estimate(side.run)
        pairs = [(duel.left, duel.right) for duel in self.duels if duel.kind != "stability"]
        for side in {s.name: s for pair in pairs if is_sampled(*pair) for s in pair}.values():
            total += await side.again.estimate(side.run)
        calls = (
            [] if referee.exam.failed else [r for duel in self.duels for r in duel.outstanding()]
        )
        return total + await referee.judge.estimate(
            [*referee.exam.outstanding, *calls] if calls else []
        )

    async def run(self) -> Assessment:
        context = self.job.context
        context.budget.admit(await self.estimate())

        async def snapshot(side: Side) -> None:
            await side.bench.run(side.run, f"Running {side.name}")

        async def hold(duel: Duel) -> None:
            if objection := await duel.hold():
                context.notice(f"{objection} Replies that pass or fail alike are left undecided.")

        # Local models take turns, as each needs all of the processor.
        one_by_one = any(side.bench.target.jobs == 1 for side in self.sides)
        await for_each(self.sides, snapshot, 1 if one_by_one else len(self.sides))
        for duel in self.duels:
            await duel.confirm()
        await for_each(self.duels, hold, len(self.duels))

        target = self.sides[0]
        assessment = OnCases(
            target.bench, self.slots[0].subject, self.focus, target.run
        ).assessment()
        # Against itself, a prompt is neither better nor worse.
        rivals = [d for d in self.duels if d.kind == self.duels[0].kind != "stability"]
        if worst := max(rivals, key=lambda duel: _badness(duel.standing), default=None):
            assessment = with_standing(assessment, worst.standing, worst.left, worst.right)
        errors = [
            *(
                f"{side.name}: {why}"
                for side in self.sides[1:]
                for why in side.run.objections
                if why not in assessment.errors
            ),
            *(why for duel in self.duels for why in duel.errors.values()),
        ]
        conclusion = Conclusion(self.job, self.slots, self.sides, self.duels)
        return assessment.model_copy(
            update={
                "type": "compare",
                "others": {side.name: side.run.results for side in self.sides[1:]},
                "comparison": conclusion.comparison(assessment, self.mode, self.roles),
                "findings": assessment.findings + conclusion.losses(assessment),
                "judge": self.duels[0].judge.judge.name
                if any(d.decisions for d in self.duels)
                else assessment.judge,
                "errors": list(dict.fromkeys([*assessment.errors, *errors])),
                "usage": context.budget.usage,
            }
        )
