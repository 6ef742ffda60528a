"""A judge's word counts only for the skills in which it has passed an exam."""

import asyncio
import json
from dataclasses import dataclass

from promptassay.errors import AssayError
from promptassay.judge.exam_papers import Paper, Skill, papers
from promptassay.models.calls import Request
from promptassay.models.model import Model
from promptassay.protocol.assessment import digest
from promptassay.run.schedule import for_each

ITEMS, NEEDED = 20, 16
_UNSCORED = {
    "criteria": "criteria that need a judge are not scored",
    "pairwise": "replies are compared by their checks alone",
    "review": "the prompt was not reviewed",
}


@dataclass(frozen=True)
class Outcome:
    right: int
    answered: int

    @property
    def passed(self) -> bool:
        return self.right >= NEEDED

    def __str__(self) -> str:
        return f"{self.right} of {self.answered} right"


class Exam:
    """One judge's exam in one skill. It is sat once, and then read from the cache."""

    def __init__(self, judge: Model, skill: Skill) -> None:
        self._judge, self._skill = judge, skill
        self._sitting = asyncio.Lock()
        self._error: AssayError | None = None
        self._outcome: Outcome | None = None

    @property
    def waived(self) -> bool:
        return self._judge.endpoint.trusted or self._judge.context.config.flags.trust_judge

    @property
    def outcome(self) -> Outcome | None:
        if not self._outcome and (stored := self._judge.context.cache.get(self._key)):
            self._outcome = Outcome(*json.loads(stored))
        return self._outcome

    @property
    def failed(self) -> bool:
        return not self.waived and self.outcome is not None and not self.outcome.passed

    @property
    def outstanding(self) -> list[Request]:
        return [] if self.waived or self.outcome else [q.request for q, _ in papers(self._skill)]

    async def objection(self) -> str | None:
        """Why the judge's word does not count, if it does not. Raises if a call fails."""
        if self.waived:
            return None
        async with self._sitting:
            if self._error:
                raise self._error
            try:
                outcome = self.outcome or await self._sit()
            except AssayError as error:
                self._error = error
                raise
        if outcome.passed:
            return None
        return (
            f"{self._judge.name} failed the judge's exam ({outcome}; it needs {NEEDED} of "
            f"{ITEMS}), so {_UNSCORED[self._skill]}. Choose a stronger `judge`."
        )

    @property
    def _key(self) -> str:
        return digest("exam", self._judge.endpoint.identity, papers(self._skill))

    async def _sit(self) -> Outcome:
        marks: list[bool] = []
        context = self._judge.context

        async def answer(paper: Paper) -> None:
            if marks.count(False) > ITEMS - NEEDED:
                return  # already lost
            context.host.progress(
                f"{self._judge.name} sits the judge's exam, once", len(marks) / ITEMS
            )
            given = await paper.question.put_to(self._judge)
            marks.extend(g.answer == key for g, key in zip(given, paper.answers, strict=True))

        await for_each(papers(self._skill), answer, self._judge.jobs)
        self._outcome = outcome = Outcome(sum(marks), len(marks))
        context.cache.put(self._key, json.dumps([outcome.right, outcome.answered]))
        if outcome.passed:
            context.notice(
                f"{self._judge.name} passed the judge's exam in {self._skill}: {outcome}."
            )
        return outcome
