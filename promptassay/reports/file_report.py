"""All that a command has to say about one file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from promptassay.protocol.assessment import Assessment, Problem, Source
from promptassay.protocol.blame import Blame
from promptassay.protocol.comparison import Lineup
from promptassay.protocol.evaluation import Usage

if TYPE_CHECKING:  # `check` starts sooner without the models
    from promptassay.models.budget import Estimate
    from promptassay.workflows.outcome import Optimized
    from promptassay.workflows.rewrite import Rewrite

PASSED, FAILED, NOT_SCORED = 0, 1, 2


@dataclass
class FileReport:
    path: Path
    format: str | None = None
    problems: list[tuple[Source, Problem]] = field(default_factory=list)
    blocked: bool = False
    """A problem kept it from running."""
    assessment: Assessment | None = None
    drafted: Source | None = None
    fixed: int = 0
    preview: Lineup | None = None
    weakened: list[str] = field(default_factory=list)
    """What the change took away from the tests."""
    gate: bool | None = None
    """For a comparison, whether it fails. Failing cases alone do not decide that."""
    rewrite: "Rewrite | None" = None
    optimized: "Optimized | None" = None
    blame: Blame | None = None
    written: bool = False
    estimate: "Estimate | None" = None
    estimate_holds: str = "before any fixes are written and tried"
    usage: Usage | None = None
    error: str | None = None
    notices: list[str] = field(default_factory=list)

    @property
    def evaluated(self) -> Assessment | None:
        return self.optimized.assessment if self.optimized else self.assessment

    @property
    def errors(self) -> list[str]:
        result = self.evaluated or self.blame
        found = [*(result.errors if result else []), self.error]
        return list(dict.fromkeys(filter(None, found)))

    @property
    def exit_status(self) -> int:
        draft = self.rewrite.draft if self.rewrite else None
        unfinished = self.optimized and not self.optimized.is_finished
        if self.blocked or self.errors or (draft and draft.error) or unfinished:
            return NOT_SCORED
        if self.gate is not None:
            return FAILED if self.gate else PASSED
        cases = draft.cases if draft else self.evaluated.cases if self.evaluated else []
        failed = any(case.status == "fail" for case in cases) or (
            not draft and any(problem.severity == "error" for _, problem in self.problems)
        )
        return FAILED if failed or (draft and draft.worse) else PASSED


def shown_path(path: Path) -> str:
    here = Path.cwd().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
