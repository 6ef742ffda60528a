"""Deals a suite's cases into those that the writer sees, that accept a round, and held-out ones."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from promptassay.checks.answers import varying_values
from promptassay.prompt.cases.model import Case
from promptassay.prompt.rendered import as_text
from promptassay.protocol.assessment import digest
from promptassay.text.prose import words

FEWEST = 15
"""A third of these, five, is the fewest cases that can establish a verdict."""
_RUN = 4  # words; fewer can stand in another input by chance


@dataclass(frozen=True)
class Split:
    """By their indexes. With too few to split, all are seen and the other two are empty."""

    seen: list[int]
    accepting: list[int]
    held_out: list[int]


def split(cases: Sequence[Case], labels: Collection[str], counted: Collection[int]) -> Split:
    """In thirds, for each label. A case's place depends on its input, and not on the file's order.

    A case that is added moves at most two others of its label. Cases with the same words stay
    together, and those that are not `counted` are seen, as the prompt quotes them anyway.
    """
    texts = [" ".join(values) for values in varying_values(cases)]
    inputs = [" ".join(words(text) or text.split()) for text in texts]
    label_of: dict[str, str] = {}
    for index in sorted(counted, key=lambda index: as_text(cases[index].answer)):
        answer = as_text(cases[index].answer).strip()
        label_of.setdefault(inputs[index], answer if answer in labels else "")
    groups = defaultdict(list)
    hashed = sorted((digest(" ".join(texts[i].casefold().split())), inputs[i]) for i in counted)
    for given in dict.fromkeys(given for _, given in hashed):
        groups[label_of[given]].append(given)
    third = {}
    for label, members in groups.items():
        offset = int(digest(label)[:4], 16) / 16**4  # so that the remainders go to each in turn
        for rank, given in enumerate(members):
            third[given] = int(3 * (rank + offset) / len(members)) if rank else 0
    for given in _within([given for given in third if not third[given]], third):
        third[given] = 0
    found: tuple[list[int], ...] = ([], [], [])
    for index, given in enumerate(inputs):
        found[third.get(given, 0)].append(index)
    enough = len(third) >= FEWEST and all(found)
    return Split(*found) if enough else Split([*range(len(cases))], [], [])


def _within(seen: Sequence[str], inputs: Collection[str]) -> list[str]:
    """The inputs that stand inside one that is seen, and so would be seen too."""
    holders = defaultdict(list)
    for text in seen:
        said = text.split()
        for at in range(len(said) - _RUN + 1):
            holders[tuple(said[at : at + _RUN])].append(text)

    def is_within(text: str) -> bool:
        said = text.split()
        runs = (tuple(said[at : at + _RUN]) for at in range(len(said) - _RUN + 1))
        rarest = min((holders.get(run, []) for run in runs), key=len, default=[])
        return any(text in holder for holder in rarest)

    return list(filter(is_within, inputs))
