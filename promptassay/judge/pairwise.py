"""Which of two replies is better. Blind, and asked in both orders."""

from promptassay.judge.exam import Exam
from promptassay.judge.pairwise_questions import Decision, Pair, about_pairs
from promptassay.models.calls import Request
from promptassay.models.model import Model
from promptassay.run.schedule import for_each

__all__ = ["Decision", "Pair", "PairJudge", "agreed"]


def agreed(given: Decision, swapped: Decision) -> Decision:
    """The decision from both orders, each of which numbers the replies as it saw them."""
    overfit = (given.overfit[0] or swapped.overfit[1], given.overfit[1] or swapped.overfit[0])
    if given.winner is None and swapped.winner is None:
        return Decision(None, given.reason, overfit=overfit)
    if {given.winner, swapped.winner} != {0, 1}:
        return Decision(None, "The judge's choice changed with the order.", overfit=overfit)
    reason, lesson = given.reason or swapped.reason, given.lesson or swapped.lesson
    return Decision(given.winner, reason, lesson, overfit)


class PairJudge:
    def __init__(self, judge: Model) -> None:
        self.judge, self.exam = judge, Exam(judge, "pairwise")

    def outstanding(self, pair: Pair) -> list[Request]:
        """The calls that deciding it still takes, the exam's aside."""
        if _identical(pair) or self.exam.failed:
            return []
        asked = (about_pairs([order]).request for order in (pair, pair.swapped))
        return [request for request in asked if not self.judge.stored(request)]

    async def decide(self, pair: Pair) -> Decision:
        """A judge that the exam objects to decides nothing. Raises if a call fails."""
        if _identical(pair):
            return Decision(None, "The replies are the same.")
        if objection := await self.exam.objection():
            return Decision(None, objection)
        orders, said = (pair, pair.swapped), {}

        async def ask(index: int) -> None:
            [said[index]] = await about_pairs([orders[index]]).put_to(self.judge)

        await for_each((0, 1), ask, at_once=2)
        return agreed(said[0], said[1])


def _identical(pair: Pair) -> bool:
    return pair.replies[0].strip() == pair.replies[1].strip()
