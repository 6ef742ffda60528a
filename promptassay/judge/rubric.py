"""What an output is held to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from promptassay.checks.assertions import JUDGED, describe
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

    @property
    def decisive(self) -> bool:
        """Whether failing it fails the case."""
        return self.weight == MUST or self.origin == "profile"

    @property
    def code_check(self) -> Assertion | None:
        """The assertion, if code decides this one. The judge gets the rest."""
        return self.assertion if self.assertion and self.assertion.type != JUDGED else None


@dataclass(frozen=True)
class Rubric:
    shared: tuple[Criterion, ...]
    instructions: str
    """The prompt that it was compiled from, which the judge reads. It stays when a fix is tried."""

    def for_case(self, case: Case) -> list[Criterion]:
        own = [
            Criterion(describe(assertion), MUST, _dimension(assertion), "case", assertion=assertion)
            for assertion in case.assertions
        ]
        return [*own, *self.shared]


def _dimension(assertion: Assertion) -> str:
    return "constraintCompliance" if assertion.type == "is-json" else "goalAchievement"


def compile_rubric(
    suite: Suite, derived: Sequence[Assertion], instructions: str, focus: str | None
) -> Rubric:
    shared = [
        Criterion(describe(assertion), MUST, "constraintCompliance", "derived", assertion=assertion)
        for assertion in derived
    ]
    for priority, text in suite.criteria:
        dimension = "goalAchievement" if priority == "must" else "outputQuality"
        shared.append(Criterion(text, WEIGHTS[priority], dimension, "criteria"))
    genre = suite.genre
    if not (genre or suite.criteria or any(case.assertions for case in suite.cases)):
        genre = (
            "extract" if any(assertion.type == "is-json" for assertion in derived) else "general"
        )
    for text, guide in PROFILES.get(genre or "", ()):
        shared.append(Criterion(text, IMPORTANT, "promptEffectiveness", "profile", guide))
    if focus:
        guide = "This is the author's own concern. Pass it if the reply gives no ground for it."
        shared.append(Criterion(focus, IMPORTANT, "outputQuality", "focus", guide))
    return Rubric(tuple(shared), instructions)
