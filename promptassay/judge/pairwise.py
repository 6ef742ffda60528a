"""Which of two replies is better. Blind, and asked in both orders."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from promptassay.judge.exam import Exam
from promptassay.judge.rubric import Criterion
from promptassay.models.calls import Request
from promptassay.models.model import Model


@dataclass(frozen=True)
class Pair:
    """Nothing in it tells which prompt or model gave a reply."""

    task: str
    """The instructions that both prompts share. May be empty."""
    given: str
    replies: tuple[str, str]
    criteria: Sequence[Criterion] = ()


@dataclass(frozen=True)
class Decision:
    winner: Literal[0, 1] | None
    reason: str = ""
    lesson: str = ""
    """What the better reply does that would carry over to other inputs."""
    overfit: tuple[str, str] = ("", "")
    """For each reply, any sign that it is fitted to this input and would not carry over."""


class PairJudge:
    def __init__(self, judge: Model) -> None:
        self.judge, self.exam = judge, Exam(judge, "criteria")

    def outstanding(self, pair: Pair) -> list[Request]:
        """The calls that deciding it still takes, the exam's aside."""
        raise NotImplementedError

    async def decide(self, pair: Pair) -> Decision:
        """Only for a judge that the exam has no objection to. Raises if a call fails."""
        raise NotImplementedError
