"""Runs any version of a prompt on the same cases, models and rubric."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from promptassay.checks.derived import derive
from promptassay.errors import AssayError
from promptassay.judge.findings import Graded
from promptassay.judge.grading import Grader, Mark, status_of
from promptassay.judge.rubric import MUST, Criterion, compile_rubric
from promptassay.models.budget import Estimate
from promptassay.models.calls import Enough, Reply, Request
from promptassay.models.model import Model
from promptassay.prompt.cases.model import Assertion, Case, Suite
from promptassay.prompt.formats import revised
from promptassay.prompt.model import Prompt
from promptassay.prompt.render import output_schema
from promptassay.prompt.syntax.placeholders import as_text
from promptassay.protocol.evaluation import CaseResult
from promptassay.run.checker import Checker, enough_for, not_run
from promptassay.run.requests import requests_for
from promptassay.run.schedule import for_each
from promptassay.text.prose import excerpt
from promptassay.text.secrets import redacted
from promptassay.workflows.engine import Job
from promptassay.workflows.workspace import Subject

_LONGEST_INPUT_KEPT = 2000


@dataclass
class Run:
    """One version's requests, and what has come back so far."""

    cases: Sequence[Case]
    requests: Mapping[int, Request]
    not_run: Mapping[int, list[Mark]]
    """The cases that cost no call, as nothing in them can be run."""
    graded: dict[int, Graded] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)

    @property
    def results(self) -> list[CaseResult]:
        return [self._result(index, case) for index, case in enumerate(self.cases)]

    @property
    def objections(self) -> list[str]:
        """Each reason, once, why something was not run or not scored."""
        groups = [*(marks for _, marks in self.graded.values()), *self.not_run.values()]
        marks = [mark for marks in groups for mark in marks]
        reasons = [
            *self.errors.values(),
            *(m.reason for m in marks if m.status in ("error", "unscored")),
        ]
        unchecked = (self.cases[i] for i, (_, marks) in self.graded.items() if not marks)
        if bare := [case.name for case in unchecked if not case.imported]:
            reasons.append(
                f"Nothing is checked in {excerpt(', '.join(bare), 80)}. "
                "Give each an expected answer or an assertion."
            )
        if not (self.requests or self.not_run):
            reasons.append(
                "The prompt quotes every case, so none counts. Add cases that it does not quote."
            )
        return list(dict.fromkeys(filter(None, reasons)))

    def _result(self, index: int, case: Case) -> CaseResult:
        reply, marks = self.graded.get(index, (None, self.not_run.get(index, [])))
        failed_call = next((mark.reason for mark in marks if mark.status == "error"), None)
        given = redacted(case.input)
        return CaseResult(
            name=case.name,
            status="error"
            if index in self.errors
            else status_of(case, marks)
            if reply
            else "unscored",
            output=reply and reply.text,
            checks=[mark.result for mark in marks],
            input=given if len(given) < _LONGEST_INPUT_KEPT else f"{given[:_LONGEST_INPUT_KEPT]}…",
            expected=None if case.answer is None else as_text(case.answer),
            error=self.errors.get(index, failed_call),
            quoted=index not in self.requests and index not in self.not_run,
            stopped_early=bool(reply and reply.ending == "early"),
        )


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

    @staticmethod
    async def set_up(job: Job, subject: Subject, focus: str | None) -> "Bench":
        """Without tests, for the sample, which is held only to what the prompt itself demands."""
        prompt, suite = subject.prompt, subject.suite
        cases = suite.cases or tuple(filter(None, [suite.sample]))
        if not suite.cases:
            suite, focus = Suite(), None
        target = await job.model("model", prompt)
        schema = await output_schema(prompt, job.sandbox)
        derived = [derive(variant, schema) for variant in prompt.variants]
        rubrics = [
            compile_rubric(suite, checks, variant.template, focus)
            for variant, checks in zip(prompt.variants, derived, strict=True)
        ]
        judged = any(
            not c.code_check for case in cases for c in rubrics[case.variant].for_case(case)
        )
        judge = await job.model("judge", prompt) if judged else target
        grader = Grader(rubrics, judge, Checker(job.sandbox))
        return Bench(job, prompt, cases, schema, derived, target, grader)

    async def plan(self, text: str) -> Run:
        """The requests that this version of the prompt makes."""
        files, cases = self.job.workspace.files, self.cases
        prompt = self.prompt if text == self.prompt.text else revised(self.prompt, text, files)
        skipped = {
            i: self._not_run(c) for i, c in enumerate(cases) if not self.grader.is_worth_a_call(c)
        }
        wanted = [index for index in range(len(cases)) if index not in skipped]
        requests = await requests_for(prompt, cases, wanted, self.schema, files, self.job.sandbox)
        return Run(cases, requests, skipped)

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

    async def estimate(self, run: Run) -> Estimate:
        """The calls that are not in the cache."""
        judge, to_target, to_judge = self.grader.judge, [], []
        for index, request in run.requests.items():
            reply = self.target.stored(request, self._enough(index))
            to_target += [] if reply else [request]
            to_judge += self.grader.outstanding(self.cases[index], reply)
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

        async def one(index: int) -> None:
            nonlocal done
            case = self.cases[index]
            try:
                reply = await self.target.complete(run.requests[index], self._enough(index))
            except AssayError as error:
                run.errors[index] = str(error)
            else:
                record(index, reply, marks := await self.grader.by_code(case, reply))
                if judged := await self.grader.by_judge(case, reply):
                    record(index, reply, marks + judged)
            progress(f"{title}, {(done := done + 1)}/{total}", done / total)

        progress(f"{title}, 0/{total}", 0)
        urgent = set(first)
        order = sorted(run.requests, key=lambda index: index not in urgent)
        # The local model answers every case before it judges one, and so keeps its prefix.
        at_once = total if self.target.jobs == 1 else 2 * self.target.jobs
        await for_each(order, one, min(at_once, 256))

    def _enough(self, index: int) -> Enough | None:
        """The judge must see a whole reply."""
        criteria = self.grader.criteria(self.cases[index])
        if all(criterion.code_check for criterion in criteria) or self.grader.exam.failed:
            return enough_for([check for c in criteria if c.decisive and (check := c.code_check)])
        return None
