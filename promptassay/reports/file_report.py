"""All that a command has to say about one file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from rapidfuzz.distance import Prefix

from promptassay.protocol.assessment import Assessment, Finding, Problem, Source
from promptassay.protocol.blame import Blame
from promptassay.protocol.commands import Version
from promptassay.protocol.comparison import Lineup
from promptassay.protocol.evaluation import CaseResult, Usage
from promptassay.rules.secret import secrets_in
from promptassay.text.secrets import masked

if TYPE_CHECKING:  # `check` starts sooner without the models
    from promptassay.models.budget import Estimate
    from promptassay.workflows.optimizing.outcome import Optimized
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
    versions: list[Version] = field(default_factory=list)
    """For the page that plots them."""
    error: str | None = None
    notices: list[str] = field(default_factory=list)

    @property
    def evaluated(self) -> Assessment | None:
        return self.optimized.assessment if self.optimized else self.assessment

    @property
    def findings(self) -> list[Finding]:
        """A comparison is about what differs, unless only one side has a requirement.

        Those of a text that has been rewritten are left out.
        """
        if not (assessment := self.assessment) or self.new_text:
            return []
        standing = assessment.standing
        shows_all = not assessment.comparison or bool(standing and standing.changed_requirements)
        return [f for f in assessment.findings if f.code == "regression" or shows_all]

    @property
    def new_text(self) -> str | None:
        """What a rewrite or an optimisation has made."""
        draft = self.rewrite and self.rewrite.draft
        return draft.text if draft else self.optimized.text if self.optimized else None

    @property
    def cases(self) -> Sequence[CaseResult]:
        """Of the new text, if there is one."""
        draft = self.rewrite and self.rewrite.draft
        return draft.cases if draft else self.evaluated.cases if self.evaluated else []

    @property
    def obstacles(self) -> list[str]:
        """Why the status is 2, unless a fault in a file says so."""
        unexplained = self.exit_status == NOT_SCORED and not self.blocked
        return self.errors or [self.summary] * unexplained

    @property
    def summary(self) -> str:
        result = self.rewrite or self.optimized or self.blame or self.assessment
        return result.summary if result else f"Estimate: {self.estimate}." if self.estimate else ""

    def masked(self, text: str) -> str:
        """Whatever a rule took for a secret stays out of every report, and so out of a CI log."""
        for secret in self._secrets:
            while (at := text.find(secret[:8])) >= 0 and secret[:8].strip("*"):
                shown = Prefix.similarity(text[at:], secret)  # a long line is cut short
                text = text[:at] + "*" * shown + text[at + shown :]
        return masked(text)

    @property
    def _secrets(self) -> list[str]:
        """Of every text that may be shown, which need not be the one that was checked."""
        texts = [r.prompt.text for r in (self.assessment, self.blame) if r]
        texts += [patch.new_text for patch in self.assessment.patches] if self.assessment else []
        texts += [self.optimized.original] if self.optimized else []
        flagged = [p.span.of(source.text) for source, p in self.problems if p.code == "secret"]
        return flagged + [secret for text in texts for secret in secrets_in(text)]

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
        failed = any(case.status == "fail" for case in self.cases) or (
            not draft and any(problem.severity == "error" for _, problem in self.problems)
        )
        return FAILED if failed or (draft and draft.worse) else PASSED


def shown_path(path: Path) -> str:
    here = Path.cwd().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
