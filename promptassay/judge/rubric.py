"""What an output is held to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from promptassay.checks.assertions import JSON_TYPES, JUDGED, describe
from promptassay.judge.genre import infer_genre, observable
from promptassay.judge.profiles import PROFILES
from promptassay.prompt.cases.model import Assertion, Case, Suite

MUST, IMPORTANT, OPTIONAL = 3, 2, 1
WEIGHTS = {"must": MUST, "important": IMPORTANT, "optional": OPTIONAL}


@dataclass(frozen=True)
class Criterion:
    criterion: str
    weight: int
    dimension: str
    origin: Literal["case", "derived", "criteria", "profile", "focus", "checklist"]
    scoring_guide: str = ""
    assertion: Assertion | None = None
    binding: bool = True
    """False where the case's own rule keeps it from deciding the case alone."""

    @property
    def decisive(self) -> bool:
        """Whether failing it fails the case."""
        return self.binding and (self.weight == MUST or self.origin == "profile")

    @property
    def code_check(self) -> Assertion | None:
        """The assertion, if no judge is needed for it."""
        given = self.assertion
        return given if given and (given.obstacle or given.type not in JUDGED) else None


@dataclass(frozen=True)
class Rubric:
    shared: tuple[Criterion, ...]
    instructions: str
    """The prompt that it was compiled from, which the judge reads."""
    _known: dict[int, tuple[Case, list[Criterion]]] = field(default_factory=dict, compare=False)
    """By the case's `id`, as it has no hash. Holding the case keeps that from being reused."""

    def for_case(self, case: Case) -> list[Criterion]:
        if id(case) not in self._known:
            self._known[id(case)] = (case, self._for_case(case))
        return self._known[id(case)][1]

    def _for_case(self, case: Case) -> list[Criterion]:
        own = [
            Criterion(describe(a), MUST, _dimension(a), "case", assertion=a, binding=binding)
            for a, binding in case.whole.leaves()
        ]
        if not case.imported:
            return [*own, *self.shared]
        # Another tool's case passes here if it passes there. Broken instructions still show.
        shared = [c for c in self.shared if c.origin != "profile"] if case.rivals is None else []
        return [*own, *(replace(c, binding=c.origin != "derived") for c in shared)]

    def is_worth_a_call(self, case: Case) -> bool:
        """Not if nothing that the author wrote for it can be run."""
        written = [c for c in self.for_case(case) if c.origin != "derived"]
        runnable = [c for c in written if not (c.assertion and c.assertion.obstacle)]
        return not case.obstacle and bool(runnable or not written)


def _dimension(assertion: Assertion) -> str:
    return "constraintCompliance" if assertion.type in JSON_TYPES else "goalAchievement"


def genre_of(suite: Suite, derived: Sequence[Assertion], instructions: str) -> str | None:
    """The one that is declared. It is inferred only if the user gave no check of their own."""
    own = [case for case in suite.cases if not case.imported]
    if suite.genre or suite.criteria or not own or any(case.assertions for case in own):
        return suite.genre
    return infer_genre(
        instructions,
        asks_for_json=any(assertion.type in JSON_TYPES for assertion in derived),
        converses=any(case.turns for case in own),
    )


def compile_rubric(
    suite: Suite, derived: Sequence[Assertion], instructions: str, focus: str | None
) -> Rubric:
    shared = [
        Criterion(describe(assertion), MUST, "constraintCompliance", "derived", assertion=assertion)
        for assertion in derived
    ]
    for priority, text in suite.criteria:
        dimension = "goalAchievement" if priority == "must" else "outputQuality"
        shared.append(Criterion(observable(text), WEIGHTS[priority], dimension, "criteria"))
    for text, guide in PROFILES.get(suite.genre or "", ()):
        shared.append(Criterion(text, IMPORTANT, "promptEffectiveness", "profile", guide))
    if focus:
        guide = "This is the author's own concern. Pass it if the reply gives no ground for it."
        shared.append(Criterion(focus, IMPORTANT, "outputQuality", "focus", guide))
    return Rubric(tuple(shared), instructions)
