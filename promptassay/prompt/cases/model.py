"""Test cases and what they assert."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from promptassay.prompt.rendered import as_text
from promptassay.protocol.assessment import Problem, Source
from promptassay.protocol.comparison import SlotRole
from promptassay.text.spans import Span

Priority = Literal["must", "important", "optional"]

MAX_CASES = 20_000
GENRES = (
    "general",
    "extract",
    "creative",
    "conversation_role",
    "analytical",
    "agent_system",
    "rewrite_light",
)
MODALITIES, CONSUMERS = ("text", "image", "video"), ("person", "program")
GROUP = "assert-set"
MEASURED = {"latency": "ms", "cost": "dollars"}
"""Assertions on the call and not on its text, with the units of their thresholds."""


@dataclass(frozen=True)
class Assertion:
    type: str
    value: Any = None
    """For a group, its assertions."""
    negated: bool = False
    threshold: float | None = None
    weight: float = 1
    obstacle: str = ""
    """Why it cannot be run, if it cannot."""
    span: Span = field(default=Span(0, 0), compare=False)
    """For an assertion derived from the prompt, its instruction."""

    def leaves(self, binding: bool = True) -> Iterator[tuple["Assertion", bool]]:
        """Each single assertion, and whether failing it alone fails the whole."""
        binding = binding and self.weight > 0
        if self.type != GROUP:
            yield self, binding
            return
        for inner in self.value:
            yield from inner.leaves(binding and not self.threshold)


@dataclass(frozen=True)
class Case:
    name: str
    variables: Mapping[str, Any]
    assertions: tuple[Assertion, ...]
    span: Span
    file: Path = Path()
    threshold: float | None = None
    """If set, the case passes by the weighted share of its assertions alone."""
    imported: bool = False
    """It is another tool's, whose rule holds: only its own assertions decide it."""
    obstacle: str = ""
    """Why it cannot be run, if it cannot."""
    around: tuple[str, str] = ("", "")
    """Text to send before and after the prompt."""
    turns: tuple[str, ...] = ()
    """What the user says after each reply. The last reply is the one that is checked."""
    variant: int = 0
    """Which of the file's prompts it runs."""
    rivals: tuple[tuple[str, str], ...] | None = None
    """Set where it tests whether a skill is chosen: the other skills' names and descriptions."""

    @property
    def whole(self) -> Assertion:
        return Assertion(GROUP, self.assertions, threshold=self.threshold)

    @property
    def input(self) -> str:
        if len(self.variables) == 1:
            return as_text(*self.variables.values())
        return "\n".join(f"{name}: {as_text(value)}" for name, value in self.variables.items())

    def conversation(self, replies: Sequence[str]) -> str:
        """All that comes before the last reply, given those before it."""
        rounds = zip(replies, self.turns, strict=False)
        later = "".join(f"\n\n[assistant]\n{reply}\n\n[user]\n{turn}" for reply, turn in rounds)
        return f"[user]\n{self.input}{later}" if later else self.input

    @property
    def answer(self) -> Any:
        """The whole reply that it expects, as text or JSON data. None if it names none."""
        whole = (a for a in self.assertions if a.type in ("equals", "expected"))
        return next((a.value for a in whole if not (a.negated or a.obstacle)), None)


@dataclass(frozen=True)
class SlotSpec:
    """A prompt and a model to compare with. Without either, that of the workspace."""

    prompt: str = ""
    """A file, a stored version such as `v3`, a git revision, or `replica`."""
    model: str = ""
    role: SlotRole | None = None

    @staticmethod
    def parse(text: str) -> "SlotSpec":
        """`v3`, `model:NAME` or `v3,model:NAME`."""
        prompt, *model = re.split(r"(?:^|,)\s*model:", text.strip(), maxsplit=1)
        return SlotSpec(prompt, "".join(model).strip())

    @property
    def name(self) -> str:
        parts = [self.prompt, self.model and f"model:{self.model}"]
        return ",".join(filter(None, parts)) or "workspace"


@dataclass(frozen=True)
class Suite:
    sources: tuple[Source, ...] = ()
    """Every file that it was read from."""
    cases: tuple[Case, ...] = ()
    criteria: tuple[tuple[Priority, str], ...] = ()
    genre: str | None = None
    problems: tuple[tuple[Source, Problem], ...] = ()
    sample: Case | None = None
    """The format's own sample input. It is no test, but it can be run."""
    modality: str = "text"
    length_budget: float | None = None
    """In words."""
    consumer: str = "person"
    slots: tuple[SlotSpec, ...] = ()

    def __add__(self, other: "Suite") -> "Suite":
        """The later one has the say on all but cases and criteria."""
        return replace(
            other, cases=self.cases + other.cases, criteria=self.criteria + other.criteria
        )
