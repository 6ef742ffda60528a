"""What a judge is asked about two replies in one order, and what it answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from promptassay.judge.grades import listed, wording
from promptassay.judge.questions import Question, question
from promptassay.judge.rubric import Criterion
from promptassay.judge.verdicts import TEXT, Form, sentence
from promptassay.models.calls import Unusable
from promptassay.prompt.own import as_data
from promptassay.text.patterns import lazy

Side = Literal[0, 1]

_WINNERS: dict[str, Side | None] = {"1": 0, "2": 1, "tie": None}
_BOTH = lazy(r"\b(?:both )?(?:replies|responses) 1 and 2\b", re.IGNORECASE)
_POSITION = lazy(
    r"(?:\bthe )?<?\b(?:reply|response)[ _-]?#?(?P<number>[12])\b(?![.,]\d)>?"
    r"|\b(?:the )?(?P<ordinal>first|second) reply\b"
    r"|\bthe (?P<loose>first|second) (?:response|one)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Pair:
    """Nothing in it tells which prompt or model gave a reply."""

    task: str
    """The instructions that both prompts share. May be empty."""
    given: str
    replies: tuple[str, str]
    criteria: Sequence[Criterion] = ()

    @property
    def swapped(self) -> "Pair":
        return replace(self, replies=self.replies[::-1])

    @property
    def setting(self) -> list[str]:
        """The blocks that both orders share. Those that other cases share too come first."""
        ranked = sorted(self.criteria, key=lambda criterion: -criterion.weight)
        return [
            *([as_data("task", self.task)] if self.task else []),
            *([listed("criteria", map(_wanted, ranked))] if ranked else []),
            *([as_data("input", self.given)] if self.given else []),
        ]

    @property
    def shown(self) -> list[str]:
        return [as_data(f"reply-{number}", reply) for number, reply in enumerate(self.replies, 1)]


@dataclass(frozen=True)
class Decision:
    winner: Side | None
    reason: str = ""
    lesson: str = ""
    """What the better reply does that would carry over to other inputs."""
    overfit: tuple[str, str] = ("", "")
    """For each reply, any sign that it is fitted to this input and would not carry over."""


def about_pairs(pairs: Sequence[Pair]) -> Question[Decision]:
    """Real work is asked one pair at a time; the exam, several."""
    shown = ["\n\n".join([*pair.setting, *pair.shown]) for pair in pairs]
    if len(pairs) > 1:
        shown = [f"# Comparison {number}\n\n{text}" for number, text in enumerate(shown, 1)]
    judged = "\n".join(text for pair in pairs for text in (pair.task, pair.given, *pair.replies))
    return question("pairwise", DECISIONS, len(pairs), judged, pairs="\n\n".join(shown))


def _wanted(criterion: Criterion) -> str:
    if criterion.code_check:
        return criterion.criterion
    negated = criterion.assertion and criterion.assertion.negated
    return ("This must not hold: " if negated else "") + wording(criterion)


def _decision(entry: dict[str, Any]) -> Decision:
    said = str(entry["winner"]).lower()
    if said not in _WINNERS:
        raise Unusable(f'`winner` must be 1, 2 or "tie", and is {entry["winner"]!r}')
    winner = _WINNERS[said]
    name = "one reply" if winner is None else "the better reply"
    reason = _without_positions(sentence(entry, "reason"), winner or 0, name)
    lesson = _without_positions(sentence(entry, "lesson", optional=True), winner or 0, name)
    first, second = (
        _without_positions(sentence(entry, f"overfit{side + 1}", optional=True), side, "this reply")
        for side in (0, 1)
    )
    return Decision(winner, reason, lesson, (first, second))


def _without_positions(text: str, side: int, name: str) -> str:
    """The reply on that side is called `name`. Judges give numbers even when told not to."""

    def cased(match: re.Match[str], words: str) -> str:
        starts = text[: match.start()].rstrip()[-1:] in ("", ".", "!", "?")
        return words.capitalize() if starts else words

    def named(match: re.Match[str]) -> str:
        meant = int(match[match.lastgroup or 0].lower() in ("2", "second"))
        return cased(match, name if meant == side else "the other reply")

    text = _BOTH.sub(lambda match: cased(match, "both replies"), text)
    return _POSITION.sub(named, text)


DECISIONS = Form(
    fields={
        "reason": TEXT,
        "winner": {"anyOf": [{"type": "integer", "enum": [1, 2]}, {**TEXT, "enum": ["tie"]}]},
        "lesson": TEXT,
        "overfit1": TEXT,
        "overfit2": TEXT,
    },
    sketch='"reason": "...", "winner": 1 or 2 or "tie", "lesson": "...", '
    '"overfit1": "...", "overfit2": "..."',
    deciding="winner",
    parse=_decision,
)
