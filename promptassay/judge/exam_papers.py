"""The exam's items, as the questions that a judge is put."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from promptassay.judge.grades import Grade
from promptassay.judge.one_token import Poll, about_criterion, about_pair
from promptassay.judge.pairwise_questions import Decision, Pair, about_pairs
from promptassay.judge.questions import Question, about_prompt, about_reply
from promptassay.judge.rubric import MUST, Criterion
from promptassay.models.model import Model
from promptassay.text.files import read_text

Skill = Literal["criteria", "pairwise", "review"]

_PAIRS_A_PAPER = 5


class Paper(NamedTuple):
    """One call's worth of items."""

    question: Question[Grade] | Question[Decision]
    answers: Sequence[int]
    """Whether each item holds, or the side of each better reply."""

    async def marks(self, judge: Model) -> list[bool]:
        verdicts: Sequence[Grade | Decision] = await self.question.put_to(judge)
        given = [v.passed if isinstance(v, Grade) else v.winner for v in verdicts]
        return [answer == key for answer, key in zip(given, self.answers, strict=True)]


@cache
def papers(skill: Skill) -> list[Paper]:
    """Asked with the prompts that the real work is."""
    if skill == "pairwise":
        items = pairs()
        batches = (items[at : at + _PAIRS_A_PAPER] for at in range(0, len(items), _PAIRS_A_PAPER))
        return [Paper(about_pairs([p for p, _ in b]), [side for _, side in b]) for b in batches]
    return [
        Paper(
            about_prompt(_criteria(entry), entry["prompt"])
            if skill == "review"
            else about_reply(
                _criteria(entry), entry["instructions"], entry["input"], entry["reply"]
            ),
            [holds for _, holds in entry["items"]],
        )
        for entry in _entries("exam.toml", skill)
    ]


@cache
def polls(skill: Skill) -> list[tuple[Poll, bool]]:
    """The same items, to be answered by one token, each with whether its first answer is right."""
    if skill == "review":
        return []
    if skill == "pairwise":
        return [(about_pair(pair), side == 0) for pair, side in pairs()]
    return [
        (about_criterion(criterion, entry["instructions"], entry["input"], entry["reply"]), holds)
        for entry in _entries("exam.toml", skill)
        for criterion, (_, holds) in zip(_criteria(entry), entry["items"], strict=True)
    ]


def pairs() -> list[tuple[Pair, int]]:
    """Each with the side of its better reply."""
    return [
        (Pair(entry["task"], entry["input"], tuple(entry["replies"])), entry["winner"] - 1)
        for entry in _entries("exam_pairs.toml", "pairwise")
    ]


def _criteria(entry: dict[str, Any]) -> list[Criterion]:
    return [Criterion(text, MUST, "", "checklist") for text, _ in entry["items"]]


def _entries(file: str, skill: Skill) -> list[dict[str, Any]]:
    return list(tomllib.loads(read_text(Path(__file__).with_name(file)))[skill])
