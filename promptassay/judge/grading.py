"""Holds one reply to its criteria: code first, then the judge for the rest."""

import asyncio
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import starmap

from promptassay.errors import AssayError
from promptassay.judge.exam import Exam
from promptassay.judge.grades import Grade
from promptassay.judge.one_token import Poll, about_criterion, as_grade
from promptassay.judge.questions import Question, about_reply, by_evaluator
from promptassay.judge.rubric import Criterion, Rubric
from promptassay.models.calls import Reply, Request
from promptassay.models.model import Model
from promptassay.prompt.cases.github_models import Evaluator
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

    def reading(self, instructions: Sequence[str]) -> "Grader":
        """The same criteria, for a judge that is shown these prompts."""
        other, pairs = copy(self), zip(self._rubrics, instructions, strict=True)
        other._rubrics = [replace(rubric, instructions=text) for rubric, text in pairs]
        return other

    def criteria(self, case: Case) -> list[Criterion]:
        return self._rubrics[case.variant].for_case(case)

    def is_worth_a_call(self, case: Case) -> bool:
        return self._rubrics[case.variant].is_worth_a_call(case)

    def outstanding(self, case: Case, reply: Reply | None) -> list[Request]:
        """The calls that judging this reply still takes, or any reply if it is not known yet."""
        if self.exam.failed:
            return []
        asked = (question.request for _, question in self._questions(case, reply or Reply("")))
        return [request for request in asked if not (reply and self.judge.stored(request))]

    async def by_code(self, case: Case, reply: Reply) -> list[Mark]:
        return [
            Mark(criterion, *await self._checker.check(assertion, reply))
            for criterion in self.criteria(case)
            if (assertion := criterion.code_check)
        ]

    async def by_judge(self, case: Case, reply: Reply) -> list[Mark]:
        if not (judged := self._judged(case)):
            return []
        try:
            if objection := await self.exam.objection():
                return [Mark(criterion, "unscored", objection) for criterion in judged]
        except AssayError as error:
            return [Mark(criterion, "error", str(error)) for criterion in judged]

        async def ask(criteria: list[Criterion], question: Question[Grade] | Poll) -> list[Mark]:
            try:
                return list(map(_mark, criteria, await self._grades(question)))
            except AssayError as error:
                return [Mark(criterion, "error", str(error)) for criterion in criteria]

        # Queued together, so that no other reply comes between them and displaces their prefix.
        answered = await asyncio.gather(*starmap(ask, self._questions(case, reply)))
        marks = [mark for group in answered for mark in group]
        if self.exam.bias is not None:
            why = (
                f"{self.judge.name} judges only by one-token answers, so it cannot follow an "
                "evaluator's own prompt. Choose a stronger `judge`."
            )
            marks += [Mark(c, "unscored", why) for c in judged if _evaluator(c)]
        return marks

    def _judged(self, case: Case) -> list[Criterion]:
        return [criterion for criterion in self.criteria(case) if not criterion.code_check]

    def _questions(
        self, case: Case, reply: Reply
    ) -> list[tuple[list[Criterion], Question[Grade] | Poll]]:
        """One question and the author's own, or else a one-token question for each criterion."""
        judged = self._judged(case)
        ours = [criterion for criterion in judged if not _evaluator(criterion)]
        instructions = self._rubrics[case.variant].instructions
        shown = (instructions, case.conversation(reply.earlier), reply.text)
        if self.exam.bias is not None:
            return [([criterion], about_criterion(criterion, *shown)) for criterion in ours]
        together = [(ours, about_reply(ours, *shown))] if ours else []
        alone = [([c], by_evaluator(own, reply.text)) for c in judged if (own := _evaluator(c))]
        return [*together, *alone]

    async def _grades(self, question: Question[Grade] | Poll) -> list[Grade]:
        if isinstance(question, Poll):
            return [as_grade(await question.put_to(self.judge) - (self.exam.bias or 0))]
        return await question.put_to(self.judge)


def _evaluator(criterion: Criterion) -> Evaluator | None:
    """The author's own prompt for judging it, if there is one."""
    given = criterion.assertion
    return given.value if given and given.type == "llm-choice" else None


def _mark(criterion: Criterion, grade: Grade) -> Mark:
    passed, score = grade.passed, grade.score
    if assertion := criterion.assertion:
        passed = (passed and score >= (assertion.threshold or 0)) != assertion.negated
        score = 1 - score if assertion.negated else score
    return Mark(criterion, "pass" if passed else "fail", grade.reason, grade.quote, score)
