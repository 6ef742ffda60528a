"""What a suite's expected answers have in common, and which cases a prompt gives away."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from promptassay.prompt.cases.model import Case
from promptassay.prompt.model import Prompt
from promptassay.prompt.rendered import as_text
from promptassay.text.prose import is_unspaced, words

_MAX_LABELS = 80
_LEAKED_WORDS = 6


def recurring(answers: Iterable[Any]) -> list[str]:
    """The answers, if they are a closed set of short labels. Open-ended ones give nothing."""
    given = [answer for answer in answers if answer is not None]
    if not all(isinstance(a, str) and 0 < len(a) <= 60 and len(a.split()) <= 4 for a in given):
        return []
    labels = sorted(uses := Counter(answer.strip() for answer in given))
    # Those seen only once or twice tell how often a new input needs a new answer (Good and Turing),
    # and how many answers have not been seen at all (Chao). A list that lacks them would do harm.
    once, twice = (sum(n == times for n in uses.values()) for times in (1, 2))
    is_complete = once * 4 <= len(given) and once * (once - 1) / (2 * (twice + 1)) < 2
    numbers = sum(bool(re.fullmatch(r"[-\d.,]+", label)) for label in labels)
    closed = 2 <= len(labels) <= _MAX_LABELS and is_complete and numbers <= 10
    return labels if closed else []


def labels_of(cases: Sequence[Case], schema: dict[str, Any] | None) -> tuple[list[str], bool]:
    """The allowed labels, and whether they come from the tests rather than from a schema."""
    if schema and isinstance(schema.get("enum"), list):
        return [as_text(label) for label in schema["enum"]], False
    return recurring(case.answer for case in cases), True


def varying_values(cases: Sequence[Case]) -> list[list[str]]:
    """Each case's values, less those that all cases share."""
    shared = {
        name
        for name, value in (cases[0].variables.items() if len(cases) > 1 else ())
        if all(case.variables.get(name) == value for case in cases)
    }
    return [
        [as_text(v) for name, v in case.variables.items() if name not in shared] or [case.input]
        for case in cases
    ]


def _normal(text: str) -> str:
    """Words and marks, without case or quotes, each between single spaces."""
    pieces = re.findall(r"\w+|[^\w\s\"'`]", text.casefold())
    return f" {' '.join(' '.join(piece) if is_unspaced(piece) else piece for piece in pieces)} "


def quoted_cases(prompt: Prompt, cases: Sequence[Case]) -> set[int]:
    """The cases whose input stands in the prompt. Passing them would prove nothing."""
    raw = "\n".join([prompt.unmarked, *prompt.partials.values()])
    text, vocabulary = _normal(raw), set(words(raw))
    quoted = set()
    for index, (case, values) in enumerate(zip(cases, varying_values(cases), strict=True)):
        said = words(" ".join(values))
        if case.rivals is not None or not said or not vocabulary.issuperset(said):
            continue
        pieces = [_normal(value).rstrip(" .?!。？！") + " " for value in values if value.strip()]
        if not all(piece in text for piece in pieces):
            continue
        # A word or two can stand in a prompt by chance. Shown with their answer, they do not.
        short = len(said) < (8 if is_unspaced(case.input) else 4)
        if not short or _with_answer(text, pieces, case):
            quoted.add(index)
    return quoted


def _with_answer(text: str, pieces: list[str], case: Case) -> bool:
    if case.answer is None or (answer := _normal(as_text(case.answer))) in pieces:
        return False
    # Between the two there may be an arrow or a caption such as "Answer:", but no comma of a list.
    gap = r"(?:[.?!。？！] )*(?:\w+ : |(?:[^\w\s,] )*)"
    return any(re.search(re.escape(piece) + gap + re.escape(answer[1:]), text) for piece in pieces)


def leaked_cases(old: Prompt, new: Prompt, cases: Sequence[Case]) -> Iterator[Case]:
    """Those whose data `new` repeats, and `old` did not."""
    known, added = words(old.template), words(new.template)
    size = _LEAKED_WORDS * (2 if is_unspaced(new.template) else 1)
    fresh = _runs(added, size) - _runs(known, size)
    numbers = {word for word in set(added) - set(known) if sum(map(str.isdigit, word)) >= 5}
    whole = quoted_cases(new, cases) - quoted_cases(old, cases)
    # A reply that several cases expect is a rule of the task, and may be stated.
    answers = [" ".join(_values(case.answer)) for case in cases]
    uses = Counter(answers)
    for index, values in enumerate(varying_values(cases)):
        said = words(" ".join([*values, answers[index] * (uses[answers[index]] == 1)]))
        if index in whole or fresh & _runs(said, size) or numbers.intersection(said):
            yield cases[index]


def _values(answer: object) -> list[str]:
    if isinstance(answer, dict | list):
        inner = answer.values() if isinstance(answer, dict) else answer
        return [text for value in inner for text in _values(value)]
    return [as_text(answer)]


def _runs(said: list[str], size: int) -> set[tuple[str, ...]]:
    return {tuple(said[at : at + size]) for at in range(len(said) - size + 1)}
