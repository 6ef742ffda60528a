"""Chooses the few cases that are worth showing as examples."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from promptassay.prompt.cases.model import Case
from promptassay.prompt.formats.prompty import ROLE_LINE
from promptassay.prompt.rendered import as_text
from promptassay.text.patterns import lazy
from promptassay.text.prose import content_words

_MAX_LABELS_SHOWN = 12
_OPEN_ENDED_SHOWN = 3
_MOST_SHOWN = 12
_MAX_LENGTH = 1200
_MAX_TOTAL_LENGTH = 4000
_SYNTAX = lazy(r"\{[{%#]|<<<|\$\{|\$ARGUMENTS")


def choose(
    cases: Sequence[Case], failed: Sequence[int], usable: Sequence[int], wanted: Sequence[str]
) -> list[Case]:
    """One for each of the `wanted` labels, or else a few that differ. Most cases stay unseen."""
    room = len(usable) // 2 if wanted else len(usable) // 3
    pool = [index for index in usable if _can_be_shown(cases[index])]
    if wanted:
        groups = [
            [i for i in pool if cases[i].answer == label] for label in wanted[:_MAX_LABELS_SHOWN]
        ]
        chosen = [_most_typical(cases, group, set(failed)) for group in groups if len(group) > 1]
    else:
        chosen = _most_varied(cases, sorted(set(failed).intersection(pool)))
    return [cases[index] for index in chosen[:room]]


def spread(cases: Sequence[Case], failed: Sequence[int], usable: Sequence[int]) -> list[Case]:
    """As many as there is room for, failures first. The answers take turns, so none dominates."""
    failing, turns, rank = set(failed), Counter[str](), {}
    for index in sorted(usable, key=lambda index: index not in failing):
        if _can_be_shown(cases[index]):
            turns[answer := as_text(cases[index].answer)] += 1
            rank[index] = turns[answer]
    chosen = sorted(rank, key=rank.__getitem__)[: min(_MOST_SHOWN, 3 * len(usable) // 4)]
    sizes = accumulate(len(cases[i].input) + len(as_text(cases[i].answer)) for i in chosen)
    return [cases[i] for i, size in zip(chosen, sizes, strict=True) if size <= _MAX_TOTAL_LENGTH]


def _can_be_shown(case: Case) -> bool:
    """Not if it is long, or would read as template syntax."""
    text = f"{case.input}\n{as_text(case.answer)}"
    live = _SYNTAX.search(text) or ROLE_LINE.search(text)
    return case.answer is not None and len(text) <= _MAX_LENGTH and not live


def _most_typical(cases: Sequence[Case], group: list[int], failed: set[int]) -> int:
    """Of the failing cases, the one whose words the others of its label use most."""
    vocabulary = {index: content_words(cases[index].input) for index in group}
    uses = Counter(word for own in vocabulary.values() for word in own)

    def merit(index: int) -> tuple[bool, float]:
        return index in failed, sum(uses[word] - 1 for word in vocabulary[index]) / (
            len(vocabulary[index]) + 2
        )

    return max(group, key=merit)


def _most_varied(cases: Sequence[Case], pool: list[int]) -> list[int]:
    """Greedily covers the traits that answers share, such as a null field or a recurring value."""
    traits = {index: _traits(cases[index].answer) for index in pool}
    weights = Counter(trait for own in traits.values() for trait in own)
    chosen: list[int] = []
    while traits and len(chosen) < _OPEN_ENDED_SHOWN:
        chosen.append(
            best := max(traits, key=lambda i: sum(max(weights[t] - 1, 0) for t in traits[i]))
        )
        for trait in traits.pop(best):
            weights[trait] = 0
    return chosen


def _traits(answer: Any) -> set[tuple[str, str]]:
    fields = answer if isinstance(answer, dict) else {"": answer}
    return {
        (key, trait)
        for key, value in fields.items()
        for trait in (repr(value), type(value).__name__)
    }
