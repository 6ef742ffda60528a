"""What a judge is asked: to grade a reply, and to review a prompt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from promptassay.judge import grades
from promptassay.judge.grades import Grade
from promptassay.judge.rubric import Criterion
from promptassay.models.calls import Request, Unusable
from promptassay.models.model import Model
from promptassay.models.replies import after_reasoning
from promptassay.prompt.cases.github_models import Evaluator
from promptassay.prompt.formats.github_models import EXACT_BRACES
from promptassay.prompt.model import Message
from promptassay.prompt.own import as_data, own_prompt

_HERE = Path(__file__).parent
_TOKENS_A_VERDICT = 60


@dataclass(frozen=True)
class Question:
    request: Request
    read: Callable[[str], list[Grade]] = field(repr=False)

    async def put_to(self, judge: Model) -> list[Grade]:
        return await judge.ask(self.request, self.read)


def _question(name: str, count: int, judged: str, **values: str) -> Question:
    messages = own_prompt(_HERE / f"{name}.prompt.md", shape=grades.shape(count), **values)
    request = Request(messages, schema=grades.schema(count), room=_TOKENS_A_VERDICT * count)
    return Question(request, lambda reply: grades.read_grades(reply, count, judged))


def about_reply(
    criteria: Sequence[Criterion], instructions: str, given: str, reply: str
) -> Question:
    return _question(
        "criteria",
        len(criteria),
        f"{given}\n{reply}",
        instructions=as_data("instructions", instructions),
        criteria=grades.listed("criteria", criteria),
        input=as_data("input", given),
        reply=as_data("reply", reply),
    )


def by_evaluator(evaluator: Evaluator, reply: str) -> Question:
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
) -> Question:
    """`context` is what else the file declares or includes."""
    aside = "The file also has these, which are not under review."
    narrowing = "The author has one concern. Fail a statement only for a fault that bears on it."
    return _question(
        "review",
        len(checklist),
        prompt,
        focus=f"{narrowing}\n\n{as_data('concern', focus)}\n\n" if focus else "",
        criteria=grades.listed("checklist", checklist),
        context=f"{aside}\n\n{as_data('context', context)}\n\n" if context else "",
        prompt=as_data("prompt", prompt),
    )
