"""What a judge is asked: to grade a reply, and to review a prompt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from promptassay.judge.grades import GRADES, Grade, listed, wording
from promptassay.judge.rubric import Criterion
from promptassay.judge.verdicts import Form
from promptassay.models.calls import Request, Unusable
from promptassay.models.model import Model
from promptassay.models.replies import after_reasoning
from promptassay.prompt.cases.github_models import Evaluator
from promptassay.prompt.formats.github_models import EXACT_BRACES
from promptassay.prompt.own import as_data, own_prompt
from promptassay.prompt.rendered import Message

V = TypeVar("V")

_HERE = Path(__file__).parent
_TOKENS_A_VERDICT = 60


@dataclass(frozen=True)
class Question(Generic[V]):
    request: Request
    read: Callable[[str], list[V]] = field(repr=False)

    async def put_to(self, judge: Model) -> list[V]:
        return await judge.ask(self.request, self.read)


def question(name: str, form: Form[V], count: int, judged: str, **values: str) -> Question[V]:
    """Asks for `count` verdicts, with our prompt of that name."""
    messages = own_prompt(_HERE / f"{name}.prompt.md", shape=form.shape(count), **values)
    request = Request(messages, schema=form.schema(count), room=_TOKENS_A_VERDICT * count)
    return Question(request, lambda reply: form.read(reply, count, judged))


def about_reply(
    criteria: Sequence[Criterion], instructions: str, given: str, reply: str
) -> Question[Grade]:
    return question(
        "criteria",
        GRADES,
        len(criteria),
        f"{given}\n{reply}",
        instructions=as_data("instructions", instructions),
        criteria=listed("criteria", map(wording, criteria)),
        input=as_data("input", given),
        reply=as_data("reply", reply),
    )


def by_evaluator(evaluator: Evaluator, reply: str) -> Question[Grade]:
    """With the author's own prompt. The first of its choices that the verdict holds counts."""
    values = {**evaluator.row, "completion": reply}
    said = [("system", evaluator.system), ("user", evaluator.prompt)]

    def read(verdict: str) -> list[Grade]:
        verdict = after_reasoning(verdict)
        for choice, score in evaluator.choices:
            if choice.casefold() in verdict.casefold():
                return [Grade(f"graded “{choice}”", score > 0, min(score, 1), "")]
        raise Unusable(f"it holds none of: {', '.join(c for c, _ in evaluator.choices)}")

    messages = [Message(role, EXACT_BRACES.fill(text, values)) for role, text in said if text]
    return Question(Request(messages), read)


def about_prompt(
    checklist: Sequence[Criterion], prompt: str, focus: str | None = None, context: str = ""
) -> Question[Grade]:
    """`context` is what else the file declares or includes."""
    aside = "The file also has these, which are not under review."
    narrowing = "The author has one concern. Fail a statement only for a fault that bears on it."
    return question(
        "review",
        GRADES,
        len(checklist),
        prompt,
        focus=f"{narrowing}\n\n{as_data('concern', focus)}\n\n" if focus else "",
        criteria=listed("checklist", map(wording, checklist)),
        context=f"{aside}\n\n{as_data('context', context)}\n\n" if context else "",
        prompt=as_data("prompt", prompt),
    )
