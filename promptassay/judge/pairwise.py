"""Which of two replies is better. Blind, and asked in both orders."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from promptassay.judge.exam import Exam
from promptassay.judge.one_token import about_pair, as_decision, sureness
from promptassay.judge.pairwise_questions import Decision, Pair, about_pairs
from promptassay.models.calls import Request
from promptassay.models.model import Model
from promptassay.run.schedule import for_each

__all__ = ["Decision", "Pair", "PairJudge", "agreed", "agreed_by_leaning"]

T = TypeVar("T")


def agreed(given: Decision, swapped: Decision) -> Decision:
    """The decision from both orders, each of which numbers the replies as it saw them."""
    overfit = (given.overfit[0] or swapped.overfit[1], given.overfit[1] or swapped.overfit[0])
    if given.winner is None and swapped.winner is None:
        return Decision(None, given.reason, overfit=overfit)
    if {given.winner, swapped.winner} != {0, 1}:
        return Decision(None, "The judge's choice changed with the order.", overfit=overfit)
    reason, lesson = given.reason or swapped.reason, given.lesson or swapped.lesson
    return Decision(given.winner, reason, lesson, overfit)


def agreed_by_leaning(given: float, swapped: float) -> Decision:
    """The same rule, for the leanings to the first reply in both orders, without their bias."""
    decision = agreed(as_decision(given), as_decision(swapped))
    if decision.winner is None:
        return decision
    sure = sureness(min(abs(given), abs(swapped)))
    return replace(decision, reason=f"Preferred in both orders, by {sure}.")


class PairJudge:
    def __init__(self, judge: Model) -> None:
        self.judge, self.exam = judge, Exam(judge, "pairwise")

    def outstanding(self, pair: Pair) -> list[Request]:
        """The calls that deciding it still takes, the exam's aside."""
        if _identical(pair) or self.exam.failed:
            return []
        asked = (
            about_pairs([order]).request if self.exam.bias is None else about_pair(order).request
            for order in (pair, pair.swapped)
        )
        return [request for request in asked if not self.judge.stored(request)]

    async def decide(self, pair: Pair) -> Decision:
        """A judge that the exam objects to decides nothing. Raises if a call fails."""
        if _identical(pair):
            return Decision(None, "The replies are the same.")
        if objection := await self.exam.objection():
            return Decision(None, objection)
        if (bias := self.exam.bias) is not None:
            given, swapped = await self.leanings(pair)
            return agreed_by_leaning(given - bias, swapped - bias)
        [first], [second] = await _in_both_orders(
            pair, lambda order: about_pairs([order]).put_to(self.judge)
        )
        return agreed(first, second)

    async def leanings(self, pair: Pair) -> tuple[float, float]:
        """To the reply that is shown first, in each order, by one-token answers."""
        return await _in_both_orders(pair, lambda order: about_pair(order).put_to(self.judge))


async def _in_both_orders(pair: Pair, ask: Callable[[Pair], Awaitable[T]]) -> tuple[T, T]:
    orders, said = (pair, pair.swapped), dict[int, T]()

    async def one(index: int) -> None:
        said[index] = await ask(orders[index])

    await for_each((0, 1), one, at_once=2)
    return said[0], said[1]


def _identical(pair: Pair) -> bool:
    return pair.replies[0].strip() == pair.replies[1].strip()
