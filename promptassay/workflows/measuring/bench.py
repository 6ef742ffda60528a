"""Runs any version of a prompt on the same cases, models and rubric."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from promptassay.checks.answers import labels_of
from promptassay.checks.derived import derive
from promptassay.errors import AssayError
from promptassay.judge.findings import Graded
from promptassay.judge.grading import Grader, Mark, status_of
from promptassay.judge.rubric import MUST, Criterion, compile_rubric, genre_of
from promptassay.models.budget import Estimate
from promptassay.models.calls import Enough, Reply, Request
from promptassay.models.model import Model
from promptassay.prompt.cases.model import Assertion, Case, Suite
from promptassay.prompt.files import Files
from promptassay.prompt.formats import revised
from promptassay.prompt.model import Prompt
from promptassay.prompt.render import output_schema
from promptassay.run.checker import Checker, enough_for, not_run
from promptassay.run.dialogue import converse, recollect
from promptassay.run.requests import requests_for
from promptassay.run.schedule import for_each
from promptassay.text.diff import only_adds
from promptassay.workflows.engine import Job
from promptassay.workflows.measuring.snapshot import Run
from promptassay.workflows.workspace import Subject

_WORST_FIRST = ("fail", "error", "unscored", "pass")


@dataclass(frozen=True)
class Bench:
    """The rubric is the starting version's, so deleting an instruction cannot delete its check."""

    job: Job
    prompt: Prompt
    cases: Sequence[Case]
    schema: dict[str, Any] | None
    derived: Sequence[Sequence[Assertion]]
    """For each of the file's prompts."""
    target: Model
    grader: Grader
    files: Files
    genre: str | None
    labels: Sequence[str]
    """The answers of the whole suite, if they are a closed set."""
    samples: tuple[str, ...] = ("",)
    """Each case is run once for each of these. The empty one is the stored reply."""
    is_revised: bool = False
    """The rubric is that of an earlier text."""

    @staticmethod
    async def set_up(
        job: Job,
        subject: Subject,
        focus: str | None,
        target: Model | None = None,
        judge: Model | None = None,
    ) -> "Bench":
        """Without tests, for the sample, which is held only to what the prompt itself demands."""
        prompt, suite = subject.prompt, subject.suite
        cases = suite.cases or tuple(filter(None, [suite.sample]))
        if not suite.cases:
            suite, focus = Suite(), None
        target = target or await job.model("model", prompt)
        schema = await output_schema(prompt, job.sandbox)
        derived = [await asyncio.to_thread(derive, variant, schema) for variant in prompt.variants]
        suite = replace(suite, genre=genre_of(suite, derived[0], prompt.template))
        rubrics = [
            compile_rubric(suite, checks, variant.template, focus)
            for variant, checks in zip(prompt.variants, derived, strict=True)
        ]
        judged = any(
            not c.code_check for case in cases for c in rubrics[case.variant].for_case(case)
        )
        judge = judge or (await job.model("judge", prompt) if judged else target)
        grader = Grader(rubrics, judge, Checker(job.sandbox))
        labels, _ = labels_of(cases, schema)
        bench = Bench(
            job, prompt, cases, schema, derived, target, grader, subject.files, suite.genre, labels
        )
        repeat = job.context.config.flags.repeat
        return bench.afresh(repeat) if repeat else bench

    def afresh(self, times: int) -> "Bench":
        return replace(self, samples=tuple(secrets.token_hex(8) for _ in range(times)))

    def version(self, text: str) -> "Bench":
        """Another text under the same rubric."""
        if text == self.prompt.text:
            return self
        return replace(self, prompt=revised(self.prompt, text, self.files), is_revised=True)

    def for_edit(self, text: str) -> "Bench":
        """Where nothing is taken away, the judge may read the new text: a save then costs none."""
        bench = self.version(text)
        return bench.as_saved if only_adds(self.prompt.text, text) else bench

    @property
    def as_saved(self) -> "Bench":
        """With a judge that reads this version's own text, as it will once that is saved."""
        texts = [variant.template for variant in self.prompt.variants]
        return replace(self, grader=self.grader.reading(texts))

    @property
    def requirements(self) -> list[Assertion]:
        return [check for checks in self.derived for check in checks]

    async def plan(self) -> Run:
        """The requests that the prompt makes."""
        prompt, files, cases = self.prompt, self.files, self.cases
        for problem in prompt.problems:
            raise AssayError(f"The changed text cannot be read: {problem.message}")
        skipped = await asyncio.to_thread(self._not_worth_a_call)
        wanted = [index for index in range(len(cases)) if index not in skipped]
        requests = await requests_for(prompt, cases, wanted, self.schema, files, self.job.sandbox)
        return Run(cases, requests, skipped)

    def _not_worth_a_call(self) -> dict[int, list[Mark]]:
        cases = enumerate(self.cases)
        return {
            i: self._not_run(case) for i, case in cases if not self.grader.is_worth_a_call(case)
        }

    def _not_run(self, case: Case) -> list[Mark]:
        own = [c for c in self.grader.criteria(case) if c.origin == "case"]
        return [
            Mark(
                c,
                "unscored",
                not_run(case.obstacle or (c.assertion.obstacle if c.assertion else "")),
            )
            for c in own or [Criterion("runs", MUST, "goalAchievement", "case")]
        ]

    def stored(self, run: Run, index: int) -> Reply | None:
        return self._outstanding(run, index, self.samples[0])[0]

    def is_stored(self, run: Run, index: int) -> bool:
        """Whether the case can be run and graded without a call."""
        return not any(any(self._outstanding(run, index, sample)[1:]) for sample in self.samples)

    def _outstanding(
        self, run: Run, index: int, sample: str
    ) -> tuple[Reply | None, list[Request], list[Request]]:
        """The reply if it is stored, and the calls to make to the target and to the judge."""
        case, request = self.cases[index], replace(run.requests[index], sample=sample)
        reply, to_target = recollect(self.target, request, case.turns, self._enough(index))
        return reply, to_target, self.grader.outstanding(case, reply)

    async def estimate(self, run: Run) -> Estimate:
        """The calls that are not in the cache."""
        judge, to_target, to_judge = self.grader.judge, [], []
        for index in run.requests:
            for sample in self.samples:
                _, replies, grades = self._outstanding(run, index, sample)
                to_target += replies
                to_judge += grades
            if index % 50 == 49:
                await asyncio.sleep(0)
        exam = self.grader.exam.outstanding if to_judge else []
        return await self.target.estimate(to_target) + await judge.estimate([*exam, *to_judge])

    async def run(
        self,
        run: Run,
        title: str,
        first: Sequence[int] = (),
        on_failure: Callable[[], None] | None = None,
    ) -> None:
        """Fill in `run`. The cases in `first` go first."""
        done, total = 0, len(run.requests)
        progress = self.job.context.host.progress

        def record(index: int, reply: Reply, marks: list[Mark]) -> None:
            run.graded[index] = (reply, marks)
            if on_failure and any(mark.status == "fail" for mark in marks):
                on_failure()

        async def sampled(index: int, sample: str) -> Graded:
            case, request = self.cases[index], replace(run.requests[index], sample=sample)
            reply = await converse(self.target, request, case.turns, self._enough(index))
            record(index, reply, marks := await self.grader.by_code(case, reply))
            return reply, marks + await self.grader.by_judge(case, reply)

        async def one(index: int) -> None:
            nonlocal done
            try:
                tries = [await sampled(index, sample) for sample in self.samples]
            except AssayError as error:
                run.graded.pop(index, None)
                run.errors[index] = str(error)
            else:
                # Repeats are one case, which is as good as the worst of them.
                by_status = {status_of(self.cases[index], tried[1]): tried for tried in tries}
                run.repeats |= {index: [marks for _, marks in tries]} if len(tries) > 1 else {}
                record(index, *by_status[min(by_status, key=_WORST_FIRST.index)])
            run.result(index)  # now, so that thousands are not made at once later
            progress(f"{title}, {(done := done + 1)}/{total}", done / total)

        progress(f"{title}, 0/{total}", 0)
        urgent = set(first)
        order = sorted(run.requests, key=lambda index: index not in urgent)
        # No more than fill the lanes, so that a reply is judged before further cases start. The
        # local model answers every case before it judges one, and so keeps its prefix.
        lanes = {model.lanes: model.jobs for model in (self.target, self.grader.judge)}
        at_once = min(total, 256) if self.target.jobs == 1 else sum(lanes.values())
        await for_each(order, one, at_once, flush=True)

    def _enough(self, index: int) -> Enough | None:
        """The judge must see a whole reply."""
        criteria = self.grader.criteria(self.cases[index])
        if all(criterion.code_check for criterion in criteria) or self.grader.exam.failed:
            return enough_for([check for c in criteria if c.decisive and (check := c.code_check)])
        return None
