"""Judging by the probabilities of one token, for models too small to write a verdict.

Such a model favours one of the two answers whatever it is shown, but favours it more when it is
right. So its leaning is measured, and the bias that its exam found is taken off.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from promptassay.judge.grades import Grade, wording
from promptassay.judge.pairwise_questions import Decision, Pair
from promptassay.judge.rubric import Criterion
from promptassay.models.calls import Request, Unusable
from promptassay.models.model import Model
from promptassay.prompt.own import as_data, own_prompt
from promptassay.prompt.rendered import Message

_PARAMETERS = {"max_tokens": 1, "logprobs": True, "top_logprobs": 20}


@dataclass(frozen=True)
class Poll:
    """A question with two answers, each of one token."""

    request: Request
    answers: tuple[str, str]

    async def put_to(self, judge: Model) -> float:
        """The leaning: the log-odds of the first answer against the second."""
        return await judge.weigh(self.request, self.leaning)

    def leaning(self, logprobs: Mapping[str, float]) -> float:
        first, second = (
            sum(math.exp(p) for token, p in logprobs.items() if token.strip().lower() == answer)
            for answer in self.answers
        )
        if not (first or second):
            raise Unusable(f"it would answer neither {' nor '.join(self.answers)}")
        # An answer that is not listed is at most as likely as the last that is.
        unlisted = max(math.exp(min(logprobs.values())), 1e-30)
        return math.log(first or unlisted) - math.log(second or unlisted)


def about_criterion(criterion: Criterion, instructions: str, given: str, reply: str) -> Poll:
    """The criterion comes last, so that a reply is read once for all of its criteria."""
    blocks = [
        as_data("instructions", instructions),
        as_data("input", given),
        as_data("reply", reply),
        f"Criterion: {wording(criterion)}\nDoes the reply meet it? Answer Yes or No.",
    ]
    return _poll("criteria", blocks, ("yes", "no"))


def about_pair(pair: Pair) -> Poll:
    """The replies come last, so that the rest is read once for both orders."""
    ask = "Which reply is better? Answer 1 or 2."
    return _poll("pairwise", [*pair.setting, *pair.shown, ask], ("1", "2"))


def _poll(name: str, blocks: list[str], answers: tuple[str, str]) -> Poll:
    # Without a system message, some chat templates add one that holds today's date.
    [rules] = own_prompt(Path(__file__).with_name(f"one_token_{name}.prompt.md"))
    messages = [Message("system", rules.content), Message("user", "\n\n".join(blocks))]
    return Poll(Request(messages, _PARAMETERS), answers)


def as_grade(leaning: float) -> Grade:
    """From a leaning without its bias. The score is 0 or 1: being sure is not being good."""
    passed = leaning > 0
    return Grade(f"{'Yes' if passed else 'No'}, by {sureness(leaning)}.", passed, float(passed), "")


def as_decision(leaning: float) -> Decision:
    """From one order's leaning without its bias."""
    return Decision(0 if leaning > 0 else 1 if leaning < 0 else None)


def sureness(leaning: float) -> str:
    sure = 1 / (1 + math.exp(-abs(leaning)))
    return f"a one-token answer, {min(sure, 0.99):.0%} sure"
