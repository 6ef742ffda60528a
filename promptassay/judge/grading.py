"""Holds one reply to its criteria: code first, then the judge for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from promptassay.errors import AssayError
from promptassay.judge.exam import Exam
from promptassay.judge.grades import Grade
from promptassay.judge.questions import Question, about_reply
from promptassay.judge.rubric import Criterion, Rubric
from promptassay.models.calls import Reply
from promptassay.models.model import Model
from promptassay.prompt.cases.model import Case
from promptassay.protocol.evaluation import CheckResult, Status
from promptassay.run.checker import Checker


@dataclass(frozen=True)
class Mark:
    criterion: Criterion
    status: Status
    reason: str | None = None
    quote: str = ""
    """The instruction that the judge holds responsible."""

    @property
    def result(self) -> CheckResult:
        criterion = self.criterion
        return CheckResult(
            criterion=criterion.criterion,
            status=self.status,
            weight=criterion.weight,
            dimension=criterion.dimension,
            reason=self.reason,
        )


def status_of(marks: Sequence[Mark]) -> Status:
    if any(mark.status == "fail" and mark.criterion.decisive for mark in marks):
        return "fail"
    statuses = {mark.status for mark in marks}
    if "error" in statuses:
        return "error"
    return "unscored" if "unscored" in statuses or not marks else "pass"


class Grader:
    def __init__(self, rubric: Rubric, judge: Model, checker: Checker) -> None:
        self.rubric, self.judge, self._checker = rubric, judge, checker
        self.exam = Exam(judge, "criteria")

    def question(self, case: Case, reply: str) -> Question | None:
        """What the judge is asked about this reply, if anything."""
        judged = self._judged(case)
        if not judged or self.exam.failed:
            return None
        return about_reply(judged, self.rubric.instructions, case.input, reply)

    async def by_code(self, case: Case, reply: Reply) -> list[Mark]:
        return [
            Mark(criterion, *await self._checker.check(assertion, reply))
            for criterion in self.rubric.for_case(case)
            if (assertion := criterion.code_check)
        ]

    async def by_judge(self, case: Case, reply: Reply) -> list[Mark]:
        if not (judged := self._judged(case)):
            return []
        try:
            if objection := await self.exam.objection():
                return [Mark(criterion, "unscored", objection) for criterion in judged]
            question = about_reply(judged, self.rubric.instructions, case.input, reply.text)
            grades = await question.put_to(self.judge)
        except AssayError as error:
            return [Mark(criterion, "error", str(error)) for criterion in judged]
        return [_mark(*pair) for pair in zip(judged, grades, strict=True)]

    def _judged(self, case: Case) -> list[Criterion]:
        return [criterion for criterion in self.rubric.for_case(case) if not criterion.code_check]


def _mark(criterion: Criterion, grade: Grade) -> Mark:
    passed = grade.passed
    if assertion := criterion.assertion:
        passed = (passed and grade.score >= (assertion.threshold or 0)) != assertion.negated
    return Mark(criterion, "pass" if passed else "fail", grade.reason, grade.quote)
