"""Holds one reply to its criteria: code first, then the judge for the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from promptassay.errors import AssayError
from promptassay.judge.exam import Exam
from promptassay.judge.grades import Grade
from promptassay.judge.questions import Question, about_reply, by_evaluator
from promptassay.judge.rubric import Criterion, Rubric
from promptassay.models.calls import Reply, Request
from promptassay.models.model import Model
from promptassay.prompt.cases.model import GROUP, Assertion, Case
from promptassay.protocol.evaluation import CheckResult, Status
from promptassay.run.checker import Checker


@dataclass(frozen=True)
class Mark:
    criterion: Criterion
    status: Status
    reason: str | None = None
    quote: str = ""
    """The instruction that the judge holds responsible."""
    score: float | None = None
    """The judge's, from 0 to 1."""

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


def status_of(case: Case, marks: Sequence[Mark]) -> Status:
    own = {id(m.criterion.assertion): m for m in marks if m.criterion.origin == "case"}
    rest = [mark for mark in marks if mark.criterion.origin != "case"]
    # What was not scored might have gone either way.
    surely, possibly = (_holds(case.whole, own, unknown)[0] for unknown in (False, True))
    if not possibly or any(mark.status == "fail" and mark.criterion.decisive for mark in rest):
        return "fail"
    if any(mark.status == "error" for mark in marks):
        return "error"
    unscored = not surely or any(m.status == "unscored" and m.criterion.binding for m in rest)
    return "unscored" if unscored or not (marks or case.imported) else "pass"


def _holds(assertion: Assertion, marks: Mapping[int, Mark], unknown: bool) -> tuple[bool, float]:
    """Whether it passes, and its score, by promptfoo's rule for weights and thresholds."""
    if assertion.type == GROUP:
        inner = [(member.weight, *_holds(member, marks, unknown)) for member in assertion.value]
        total = sum(weight for weight, _, _ in inner)
        score = sum(weight * score for weight, _, score in inner) / total if total else 0
        if assertion.threshold:
            return score >= assertion.threshold - 1e-9, score
        return all(passed or not weight for weight, passed, _ in inner), score
    mark = marks.get(id(assertion))
    if not mark or mark.status not in ("pass", "fail"):
        return unknown, float(unknown)
    return mark.status == "pass", float(mark.status == "pass") if mark.score is None else mark.score


class Grader:
    def __init__(self, rubrics: Sequence[Rubric], judge: Model, checker: Checker) -> None:
        """There is a rubric for each of the file's prompts."""
        self._rubrics, self.judge, self._checker = rubrics, judge, checker
        self.exam = Exam(judge, "criteria")

    def criteria(self, case: Case) -> list[Criterion]:
        return self._rubrics[case.variant].for_case(case)

    def is_worth_a_call(self, case: Case) -> bool:
        return self._rubrics[case.variant].is_worth_a_call(case)

    def questions(self, case: Case, reply: Reply) -> list[tuple[list[Criterion], Question[Grade]]]:
        """What the judge is asked about this reply: one question, and the author's own."""
        together, alone = [], []
        for criterion in self.criteria(case):
            given = criterion.assertion
            if given and given.type == "llm-choice":
                alone.append(([criterion], by_evaluator(given.value, reply.text)))
            elif not criterion.code_check:
                together.append(criterion)
        if not together:
            return alone
        instructions = self._rubrics[case.variant].instructions
        question = about_reply(together, instructions, case.conversation(reply.earlier), reply.text)
        return [(together, question), *alone]

    def outstanding(self, case: Case, reply: Reply | None) -> list[Request]:
        """The calls that judging this reply still takes, or any reply if it is not known yet."""
        if self.exam.failed:
            return []
        asked = (question.request for _, question in self.questions(case, reply or Reply("")))
        return [request for request in asked if not (reply and self.judge.stored(request))]

    async def by_code(self, case: Case, reply: Reply) -> list[Mark]:
        return [
            Mark(criterion, *await self._checker.check(assertion, reply))
            for criterion in self.criteria(case)
            if (assertion := criterion.code_check)
        ]

    async def by_judge(self, case: Case, reply: Reply) -> list[Mark]:
        marks = []
        for judged, question in self.questions(case, reply):
            try:
                if objection := await self.exam.objection():
                    marks += [Mark(criterion, "unscored", objection) for criterion in judged]
                else:
                    marks += map(_mark, judged, await question.put_to(self.judge))
            except AssayError as error:
                marks += [Mark(criterion, "error", str(error)) for criterion in judged]
        return marks


def _mark(criterion: Criterion, grade: Grade) -> Mark:
    passed, score = grade.passed, grade.score
    if assertion := criterion.assertion:
        passed = (passed and score >= (assertion.threshold or 0)) != assertion.negated
        score = 1 - score if assertion.negated else score
    return Mark(criterion, "pass" if passed else "fail", grade.reason, grade.quote, score)
