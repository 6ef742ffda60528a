"""The judge's verdict on one criterion."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from promptassay.judge.rubric import Criterion
from promptassay.judge.verdicts import TEXT, Form, sentence
from promptassay.models.calls import Unusable
from promptassay.prompt.own import as_data


@dataclass(frozen=True)
class Grade:
    reason: str
    passed: bool
    score: float
    quote: str


def wording(criterion: Criterion) -> str:
    """As the judge reads it: a negated assertion is asked without its negation."""
    assertion, guide = criterion.assertion, criterion.scoring_guide
    text = " ".join(str(assertion.value if assertion else criterion.criterion).split())
    return text + (f" ({guide})" if guide else "")


def listed(name: str, lines: Iterable[str]) -> str:
    return as_data(name, "\n".join(f"{n}. {line}" for n, line in enumerate(lines, 1)))


def _grade(entry: dict[str, Any]) -> Grade:
    passed, score, quote = map(entry.get, ("pass", "score", "quote"))
    if not isinstance(passed, bool):
        raise Unusable("`pass` must be true or false")
    if not isinstance(quote, str | None):
        raise Unusable("`quote` must be a string")
    if score is None:
        score = float(passed)
    if isinstance(score, bool) or not isinstance(score, int | float) or not 0 <= score <= 1:
        raise Unusable(f"`score` must be on the scale from 0 to 1, and is {score!r}")
    return Grade(sentence(entry, "reason"), passed, score, quote or "")


GRADES = Form(
    fields={
        "reason": TEXT,
        "pass": {"type": "boolean"},
        "score": {"type": "number"},
        "quote": TEXT,
    },
    sketch='"reason": "...", "pass": true or false, "score": 0 to 1, "quote": "..."',
    deciding="pass",
    parse=_grade,
)
