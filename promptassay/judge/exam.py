"""A judge's word counts only for the skills in which it has passed an exam."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cache
from statistics import fmean

from promptassay.errors import AssayError
from promptassay.judge.exam_papers import Paper, Skill, papers, polls
from promptassay.models.calls import NoUsableReply, Rejected, Request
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
    bias: float | None = None
    """If it answered by one token: its leaning, in log-odds, to yes or to the first reply."""

    @staticmethod
    def of_leanings(leanings: Sequence[float], answers: Sequence[bool]) -> "Outcome":
        """Half of the answers go each way, so a fair judge's mean leaning is zero."""
        bias = fmean(leanings)
        marks = [
            leaning > bias if first else leaning < bias
            for leaning, first in zip(leanings, answers, strict=True)
        ]
        return Outcome(sum(marks), len(marks), bias)

    @property
    def passed(self) -> bool:
        return self.right >= NEEDED

    def __str__(self) -> str:
        how = "" if self.bias is None else " by one-token answers"
        return f"{self.right} of {self.answered} right{how}"


class Exam:
    """One judge's exam in one skill. It is sat once, and then read from the cache."""

    def __init__(self, judge: Model, skill: Skill) -> None:
        self._judge, self._skill = judge, skill
        self._error: AssayError | None = None
        self._outcome: Outcome | None = None

    @property
    def waived(self) -> bool:
        return self._judge.endpoint.trusted or self._judge.context.config.flags.trust_judge

    @property
    def closed(self) -> bool:
        """A small model answers by one token, and a review cannot be given so."""
        return self._judge.is_small and not polls(self._skill)

    @property
    def outcome(self) -> Outcome | None:
        if not self._outcome and (stored := self._judge.context.cache.get(self._key)):
            with suppress(ValueError, TypeError):  # damaged; it sits the exam again
                self._outcome = Outcome(*json.loads(stored))
        return self._outcome

    @property
    def failed(self) -> bool:
        return not self.waived and (self.closed or bool(self.outcome and not self.outcome.passed))

    @property
    def bias(self) -> float | None:
        """What to take off its one-token answers. None for a judge that writes its verdicts."""
        if self.waived:
            return None
        if self.outcome:
            return self.outcome.bias
        return 0.0 if self._judge.is_small else None

    @property
    def outstanding(self) -> list[Request]:
        if self.waived or self.outcome:
            return []
        if self._judge.is_small:
            return [poll.request for poll, _ in polls(self._skill)]
        return [paper.question.request for paper in papers(self._skill)]

    async def objection(self) -> str | None:
        """Why the judge's word does not count, if it does not. Raises if a call fails."""
        if self.waived:
            return None
        if self.closed:
            why = "is too small"
        elif (outcome := await self._sit_once()).passed:
            return None
        else:
            why = f"failed the judge's exam ({outcome}; it needs {NEEDED} of {ITEMS})"
        return f"{self._judge.name} {why}, so {_UNSCORED[self._skill]}. Choose a stronger `judge`."

    @property
    def _key(self) -> str:
        return digest("exam", self._judge.endpoint.identity, _contents(self._skill))

    async def _sit_once(self) -> Outcome:
        context = self._judge.context
        async with context.pool.exams[self._key]:
            if self._error:
                raise self._error
            if self.outcome:
                return self.outcome
            try:
                self._outcome = outcome = await self._sit()
            except AssayError as error:
                self._error = error
                raise
            context.cache.put(self._key, json.dumps(astuple(outcome)))
        if outcome.passed:
            context.notice(
                f"{self._judge.name} passed the judge's exam in {self._skill}: {outcome}."
            )
        return outcome

    async def _sit(self) -> Outcome:
        if self._judge.is_small:
            return await self._by_one_token()
        try:
            outcome = await self._in_writing()
        except NoUsableReply:
            if passed := await self._second_chance():
                return passed
            raise
        return outcome if outcome.passed else await self._second_chance() or outcome

    async def _second_chance(self) -> Outcome | None:
        """A pass by one-token answers, if the server gives log-probabilities."""
        if self._judge.endpoint.kind not in ("local", "server") or not polls(self._skill):
            return None
        try:
            outcome = await self._by_one_token()
        except (Rejected, NoUsableReply):
            return None
        return outcome if outcome.passed else None

    async def _in_writing(self) -> Outcome:
        marks: list[bool] = []

        async def answer(paper: Paper) -> None:
            if marks.count(False) > ITEMS - NEEDED:
                return  # already lost
            self._progress(len(marks))
            marks.extend(await paper.marks(self._judge))

        await for_each(papers(self._skill), answer, self._judge.jobs)
        return Outcome(sum(marks), len(marks))

    async def _by_one_token(self) -> Outcome:
        items, leanings = polls(self._skill), dict[int, float]()

        async def answer(index: int) -> None:
            self._progress(len(leanings))
            leanings[index] = await items[index][0].put_to(self._judge)

        await answer(0)  # alone, so that a server without log-probabilities is asked only once
        await for_each(range(1, len(items)), answer, self._judge.jobs)
        in_order = [leanings[index] for index in range(len(items))]
        return Outcome.of_leanings(in_order, [first for _, first in items])

    def _progress(self, answered: int) -> None:
        message = f"{self._judge.name} sits the judge's exam, once"
        self._judge.context.host.progress(message, answered / ITEMS)


@cache
def _contents(skill: Skill) -> str:
    return digest(papers(skill), polls(skill))
