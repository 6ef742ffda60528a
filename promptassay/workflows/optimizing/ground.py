"""What an optimisation stands on: the split, the frozen rubric, and measurements under both."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from promptassay.checks.split import Split, split
from promptassay.errors import AssayError
from promptassay.judge import scoring
from promptassay.judge.acceptance import LEAD
from promptassay.judge.exam import Exam
from promptassay.models.budget import Estimate
from promptassay.models.model import Model
from promptassay.prompt.cases.model import Case
from promptassay.protocol.assessment import Assessment
from promptassay.protocol.evaluation import CaseResult
from promptassay.protocol.optimization import Level, Sizes
from promptassay.text.prose import tokens
from promptassay.workflows.compare import Plan, plan_against, require_cases
from promptassay.workflows.comparing.duel import has_one_answer
from promptassay.workflows.engine import Job
from promptassay.workflows.measuring.assess import OnCases
from promptassay.workflows.measuring.bench import Bench
from promptassay.workflows.measuring.standing import Side
from promptassay.workflows.workspace import Subject
from promptassay.writer.guard import Guard


@dataclass(frozen=True)
class Costs:
    fixed: Estimate
    """Of the original and the held-out cases."""
    each: Estimate
    """Of a new run of the usable cases."""

    def of(self, runs: int) -> Estimate:
        return self.fixed + self.each * runs


@dataclass(frozen=True)
class Ground:
    subject: Subject
    frozen: Bench
    split: Split
    focus: str | None
    _confirming: dict[object, Estimate] = field(default_factory=dict)

    @staticmethod
    async def set_up(job: Job, subject: Subject, focus: str | None) -> "Ground":
        require_cases(subject, "optimise", text_only=True)
        bench = await Bench.set_up(job, subject, focus)
        if not (run := await bench.plan()).requests:
            raise AssayError(run.objections[0])
        return Ground(subject, bench, split(bench.cases, bench.labels, run.requests), focus)

    @property
    def sizes(self) -> Sizes:
        return Sizes(**{name: len(indexes) for name, indexes in vars(self.split).items()})

    @property
    def usable(self) -> list[int]:
        """The cases that may play a part in choosing a text."""
        return self.split.seen + self.split.accepting

    @property
    def accepting(self) -> list[int]:
        return self.split.accepting or self.split.seen

    def _cases(self, indexes: Sequence[int]) -> list[Case]:
        return [self.frozen.cases[index] for index in indexes]

    def bench(self, text: str, indexes: Sequence[int]) -> Bench:
        return replace(self.frozen.version(text), cases=self._cases(indexes))

    def _subject(self, text: str, indexes: Sequence[int]) -> Subject:
        return self.subject.version(text).on(self._cases(indexes))

    def guard(self, text: str, shortening: bool) -> Guard:
        shown = self._subject(text, self.split.seen)
        hidden = self._cases(self.split.accepting + self.split.held_out)
        return Guard(shown.prompt, shown.suite, shown.files, hidden, shortening)

    async def measure(self, text: str) -> Side:
        """On the usable cases. Raises if none of them gets a score."""
        side = await Side.measured("", self.bench(text, self.usable), "Running cases")
        if not any(case.status in ("pass", "fail") for case in side.run.results):
            raise AssayError(side.run.objections[0])
        return side

    async def assess(self, text: str, indexes: Sequence[int]) -> Assessment:
        side = await Side.measured("", self.bench(text, indexes), "Running cases")
        return OnCases(side.bench, self._subject(text, indexes), self.focus, side.run).assessment()

    async def comparison(
        self, new: str, old: str, indexes: Sequence[int], reference: Model | None = None
    ) -> Plan:
        subject = self._subject(new, indexes)
        return await plan_against(subject, self.frozen, old, reference, self.focus)

    async def costs(self) -> Costs:
        bench = self.bench(self.subject.prompt.text, self.usable)
        run, fresh = await bench.plan(), bench.afresh(len(bench.samples))
        fixed = await bench.estimate(run) + await self._cost_of_confirming(bench.prompt.text)
        return Costs(fixed, await fresh.estimate(run))

    async def keep_room_for(self, text: str) -> None:
        """Set aside what it takes to put a text of this size to the held-out cases."""
        self.frozen.job.context.budget.set_aside = await self._cost_of_confirming(text)

    async def _cost_of_confirming(self, text: str) -> Estimate:
        if not self.split.held_out:
            return Estimate()
        # No held-out case is run before the end, so until then only an exam changes the cost.
        judge = await self.frozen.job.model("judge", self.subject.prompt)
        key = (text, Exam(judge, "criteria").outcome, Exam(judge, "pairwise").outcome)
        if key not in self._confirming:
            plan = await self.comparison(text, self.subject.prompt.text, self.split.held_out)
            new, old = plan.sides
            new = replace(new, bench=new.bench.afresh(len(self.frozen.samples)))
            plan = replace(plan, sides=[new, old], duels=[replace(plan.duels[0], left=new)])
            self._confirming[key] = await plan.estimate()
        return self._confirming[key]

    def _on_accepting(self, side: Side) -> list[CaseResult]:
        return [case for case in side.run.results[-len(self.accepting) :] if not case.quoted]

    def level(self, side: Side) -> Level:
        """`side` has run the usable cases."""
        cases = self._on_accepting(side)
        return Level(
            passed=sum(case.status == "pass" for case in cases),
            cases=len(cases),
            score=scoring.score_cases(cases).overall,
            tokens=sum(tokens(variant.template) for variant in side.bench.prompt.variants),
        )

    def is_winnable(self, side: Side, shorten: bool) -> bool:
        """Whether the accepting cases could accept any text in place of this one.

        Raises if only failed calls stand in the way.
        """
        cases, criteria = self._on_accepting(side), self.frozen.grader.criteria
        judged = not all(has_one_answer(c, criteria(c)) for c in self._cases(self.accepting))
        wanted, needed = ("pass", 1) if shorten else ("fail", 1 if judged else LEAD)
        if sum(case.status == wanted for case in cases) >= needed:
            return True
        for case in filter(lambda case: case.error, cases):
            raise AssayError(case.error)
        return False
