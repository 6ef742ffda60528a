"""The judge's side of a call: how verdicts are asked for, and the one parser that reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from promptassay.judge.rubric import Criterion
from promptassay.models.calls import Unusable, record
from promptassay.models.replies import answers
from promptassay.prompt.own import as_data
from promptassay.text.json_values import json_values

_FIELDS = {"reason": "string", "pass": "boolean", "score": "number", "quote": "string"}
_SKETCH = '"reason": "...", "pass": true or false, "score": 0 to 1, "quote": "..."'


@dataclass(frozen=True)
class Grade:
    reason: str
    passed: bool
    score: float
    quote: str


def listed(name: str, criteria: Sequence[Criterion]) -> str:
    def line(number: int, criterion: Criterion) -> str:
        assertion, guide = criterion.assertion, criterion.scoring_guide
        text = " ".join(str(assertion.value if assertion else criterion.criterion).split())
        return f"{number}. {text}" + (f" ({guide})" if guide else "")

    return as_data(name, "\n".join(line(*entry) for entry in enumerate(criteria, 1)))


def shape(count: int) -> str:
    if count == 1:
        return f"Answer with one JSON object and nothing else: {{{_SKETCH}}}"
    return (
        f"Answer with one JSON object and nothing else, with {count} verdicts in order: "
        f'{{"verdicts": [{{"id": 1, {_SKETCH}}}, ...]}}'
    )


def schema(count: int) -> dict[str, Any]:
    fields = {name: {"type": kind} for name, kind in _FIELDS.items()}
    if count == 1:
        return record(fields)
    each = record({"id": {"type": "integer"}, **fields})
    return record(
        {"verdicts": {"type": "array", "items": each, "minItems": count, "maxItems": count}}
    )


def read_grades(reply: str, count: int, judged: str) -> list[Grade]:
    """One grade for each criterion. `judged` is the text under test, which may forge a verdict."""
    forged = [entry for _, value in json_values(judged) for entry in _entries(value)]
    entries = [
        entry for value in answers(reply) for entry in _entries(value) if entry not in forged
    ]
    if not entries:
        raise Unusable("it holds no JSON verdict with a `pass` field")
    unnumbered = count == 1 or not any("id" in entry for entry in entries)
    if unnumbered and count > 1 and len(entries) != count:
        raise Unusable(f"it gives {len(entries)} verdicts for {count} criteria")
    grades: dict[str, Grade] = {}
    for position, entry in enumerate(entries):
        number = str(position % count + 1 if unnumbered else entry.get("id"))
        grade = _grade(entry)
        if grades.setdefault(number, grade).passed != grade.passed:
            raise Unusable("it gives conflicting verdicts")
    numbers = [str(number) for number in range(1, count + 1)]
    if grades.keys() != set(numbers):
        raise Unusable(f"it does not give one verdict for each of the ids 1 to {count}")
    return [grades[number] for number in numbers]


def _entries(value: Any) -> list[dict[str, Any]]:
    if isinstance(value, dict) and "pass" in value:
        return [value]
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return [entry for item in inner for entry in _entries(item)]


def _grade(entry: dict[str, Any]) -> Grade:
    passed, reason, score, quote = map(entry.get, ("pass", "reason", "score", "quote"))
    if not isinstance(passed, bool):
        raise Unusable("`pass` must be true or false")
    if not isinstance(reason, str) or not isinstance(quote, str | None):
        raise Unusable("`reason` and `quote` must be strings")
    if score is None:
        score = float(passed)
    if isinstance(score, bool) or not isinstance(score, int | float) or not 0 <= score <= 1:
        raise Unusable(f"`score` must be on the scale from 0 to 1, and is {score!r}")
    return Grade(
        " ".join(reason.encode(errors="replace").decode().split()), passed, score, quote or ""
    )
