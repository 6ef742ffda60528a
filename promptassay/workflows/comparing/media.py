"""Ranks variants of a prompt for an image or a video, by their text. They leave no attempts."""

from collections.abc import Sequence
from dataclasses import dataclass

from promptassay.judge import ranking
from promptassay.judge.signals import Signals
from promptassay.models.budget import Estimate
from promptassay.protocol.assessment import Assessment
from promptassay.protocol.comparison import Comparison, Mode, Ranking, SnapshotRole
from promptassay.run.schedule import for_each
from promptassay.workflows.comparing import synthesis
from promptassay.workflows.comparing.slots import Slot
from promptassay.workflows.engine import Job
from promptassay.workflows.measuring.assess import OfText


@dataclass(frozen=True)
class MediaPlan:
    job: Job
    slots: Sequence[Slot]
    reviews: Sequence[OfText]
    mode: Mode = "generic"
    pairs: tuple[str, ...] = ()

    @staticmethod
    async def set_up(job: Job, slots: Sequence[Slot], focus: str | None) -> "MediaPlan":
        judge = await job.reviewer(slots[0].subject.prompt)
        return MediaPlan(job, slots, [OfText(job, s.subject, focus, judge, None) for s in slots])

    @property
    def roles(self) -> list[SnapshotRole]:
        return [
            SnapshotRole(slot=s.name, model=s.model.name, role=None, source="auto")
            for s in self.slots
        ]

    async def estimate(self) -> Estimate:
        return sum([await review.estimate() for review in self.reviews], Estimate())

    async def run(self) -> Assessment:
        self.job.context.budget.admit(await self.estimate())
        taken: dict[OfText, Assessment] = {}

        async def take(review: OfText) -> None:
            taken[review] = await review.take()

        await take(self.reviews[0])  # alone, so that the judge sits its exam once
        await for_each(self.reviews[1:], take, len(self.reviews))
        budget = self.slots[0].subject.suite.length_budget
        objectives = ranking.rank(
            [
                ranking.Candidate(
                    slot.name,
                    None if (score := taken[review].score.overall) is None else score / 100,
                    ranking.length_cost([slot.subject.prompt.template], budget),
                    review.checks,
                )
                for slot, review in zip(self.slots, self.reviews, strict=True)
            ]
        )
        winner = objectives[0].slot if objectives[0].recommended else None
        comparison = Comparison(
            mode=self.mode,
            roles=self.roles,
            judgements=[],
            stop_signals=None,
            insights=synthesis.insights([], [], Signals(), []),
            ranking=Ranking(winner=winner, comparisons=[], objectives=objectives),
            complementarity=None,
        )
        own = taken[self.reviews[0]]
        return own.model_copy(
            update={
                "type": "compare",
                "summary": own.summary + f" Recommended: {winner}." * bool(winner),
                "comparison": comparison,
                "errors": list(dict.fromkeys(e for each in taken.values() for e in each.errors)),
                "usage": self.job.context.budget.usage,
            }
        )
