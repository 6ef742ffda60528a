"""An evaluation as the core holds it: tied to its text by spans, not yet to lines and columns."""

import hashlib
from collections import Counter
from itertools import islice
from pathlib import Path

from promptassay.protocol import evaluation as wire
from promptassay.protocol.base import Payload, Range
from promptassay.protocol.comparison import Comparison, Verdict
from promptassay.text.lines import LineIndex
from promptassay.text.prose import excerpt
from promptassay.text.spans import Edit, Span, occurrences

_EVIDENCE_SHOWN = 10


def digest(*parts: object) -> str:
    """A stable hash of values whose `repr` is stable."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def finding_id(file: str, code: str, criterion: str, passage: str) -> str:
    """Depends on nothing else, so that it survives unrelated edits."""
    return digest(file, code, criterion, " ".join(passage.split()))[:10]


class Fix(Payload):
    title: str
    edits: tuple[Edit, ...]
    safe: bool = False
    """It has one right outcome, and leaves the words that the model reads as they are."""


class Problem(Payload):
    """A fault in a file itself, found without a model."""

    code: str
    message: str
    span: Span
    severity: wire.Severity = "error"
    fix: Fix | None = None
    id: str = ""
    """Given when the rules are run."""


class Finding(Payload):
    id: str
    code: str
    severity: wire.Severity
    message: str
    span: Span
    dimension: str
    reasons: dict[int, str] = {}
    """Why each case behind it failed, by the case's index."""
    opinion: str | None = None
    """The judge's reason, where no case is behind it."""
    names_passage: bool = True
    """False where an instruction is missing, and the span is only somewhere to show that."""
    sample_specific: bool = False


class Patch(Payload):
    anchor: Span
    """The passage that it replaces, deletes or follows."""
    op: wire.Op
    new_text: str
    instruction: str
    finding_id: str
    joined: tuple[str, ...] = ()
    """Where several patches were made into this one, the finding of each."""
    copies_tests: bool = False
    reverts: bool = False
    """It brings back the user's own earlier text."""
    trial: wire.Trial | None = None
    score_gain: int = 0

    @property
    def id(self) -> str:
        """It stays the same when the passage moves."""
        return digest(self.finding_id, self.op, self.instruction, self.new_text)[:10]

    @property
    def edit(self) -> Edit:
        if self.op == "insert":
            return Edit.insert(self.anchor.end, self.new_text)
        return Edit(self.anchor, self.new_text)

    @property
    def finding_ids(self) -> set[str]:
        return {self.finding_id, *self.joined}

    @property
    def title(self) -> str:
        if not (trial := self.trial):
            return self.instruction + " (untested)" * (not self.reverts)
        score = f", score {self.score_gain:+}" if trial.fixes == trial.breaks else ""
        return f"{self.instruction} (fixes {trial.fixes}, breaks {trial.breaks}{score})"

    def clashes_with(self, other: "Patch") -> bool:
        """They change the same text, or one already says what the other adds."""
        shorter, longer = sorted([self.new_text.strip(), other.new_text.strip()], key=len)
        return (len(shorter) >= 20 and shorter in longer) or self.edit.span.overlaps(
            other.edit.span
        )


class Source(Payload):
    path: Path
    text: str


class Standing(Payload):
    """How a text does against another one."""

    against: str
    verdict: Verdict
    fixed: list[int]
    broken: list[int]
    """Cases that passed there and fail here, by index. Flaky ones are not among them."""
    changed_requirements: list[str] = []

    def __str__(self) -> str:
        verdict, counts = self.verdict, f"{len(self.fixed)} fixed, {len(self.broken)} broke"
        if (verdict.wins, verdict.losses) != (len(self.fixed), len(self.broken)):
            counts = f"{verdict.wins} won, {verdict.losses} lost; {counts}"
        counts += verdict.reservations
        if verdict.outcome in ("better", "worse"):
            return f"{verdict.outcome} than {self.against} ({counts})"
        return f"{counts} against {self.against} ({verdict.outcome})"


class Assessment(Payload):
    type: wire.EvaluationType
    prompt: Source
    tests: tuple[Source, ...] = ()
    included: dict[Path, str] = {}
    """The prompt's partials."""
    model: str | None = None
    judge: str | None = None
    focus: str | None = None
    summary: str
    headline: str
    """The summary in a few words."""
    score: wire.Score
    passed: bool
    findings: list[Finding] = []
    patches: list[Patch] = []
    """The best first."""
    together: list[Patch] = []
    """Those of them that may be applied at once, where that could not be tried."""
    cases: list[wire.CaseResult] = []
    others: dict[str, list[wire.CaseResult]] = {}
    """The same cases under each text or model that it was compared with."""
    case_places: list[tuple[Path, Span]] = []
    errors: list[str] = []
    """Why something could not be run or scored."""
    fix_errors: list[str] = []
    """Why fixes could not be written or tried. The measurement stands."""
    fixes_estimate: str | None = None
    """What trying the fixes would take, where the caps kept that from starting."""
    usage: wire.Usage | None = None
    version: int | None = None
    genre: str | None = None
    standing: Standing | None = None
    comparison: Comparison | None = None
    state: wire.EvalState | None = None
    """Of the loop that led to this text."""

    @property
    def counts(self) -> Counter[wire.Status]:
        return Counter(case.status for case in self.cases if not case.quoted)

    def place(self, index: int) -> tuple[Source, Span]:
        """Where a case is written."""
        path, span = self.case_places[index]
        return next(source for source in (*self.tests, self.prompt) if source.path == path), span

    def evidence(self, finding: Finding, limit: int = _EVIDENCE_SHOWN) -> list[wire.Evidence]:
        if finding.opinion:
            return [wire.Evidence(reason=finding.opinion)]
        return [self.case_evidence(*entry) for entry in islice(finding.reasons.items(), limit)]

    def case_evidence(self, index: int, reason: str | None = None) -> wire.Evidence:
        """Without a `reason`, that of the case's first failed check."""
        return self.cases[index].evidence(reason)

    def evaluation(self, lines: LineIndex) -> wire.Evaluation:
        """The public shape, with ranges in the columns that `lines` counts."""
        overall, standing, compared = self.score.overall, self.standing, self.comparison
        alone = wire.EvalState(halt=self.passed, reason="passed" if self.passed else None, rounds=0)
        return wire.Evaluation(
            type=self.type,
            summary=self.summary,
            improvements=[self._improvement(finding, lines) for finding in self.findings],
            patch_plan=[self._planned(patch) for patch in self.patches],
            score=self.score,
            metadata=wire.Metadata(
                validation_report=wire.ValidationReport(
                    passed=self.passed,
                    score=None if overall is None else overall / 100,
                    reason=self.headline,
                    pairwise=compared.ranking if compared else None,
                    complementarity=compared.complementarity if compared else None,
                ),
                eval_state=self.state or alone,
                eval_feedback=[excerpt(finding.message, 300) for finding in self.findings],
                model=self.model,
                judge=self.judge,
                focus=self.focus,
                genre=self.genre,
                verdict=standing.verdict if standing else None,
                changed_requirements=standing.changed_requirements if standing else [],
                compare_mode=compared.mode if compared else None,
                snapshot_roles=compared.roles if compared else None,
                compare_judgements=compared.judgements if compared else None,
                compare_stop_signals=compared.stop_signals if compared else None,
                compare_insights=compared.insights if compared else None,
            ),
        )

    def _improvement(self, finding: Finding, lines: LineIndex) -> wire.Improvement:
        return wire.Improvement(
            id=finding.id,
            message=finding.message,
            range=Range.of(lines, finding.span),
            evidence=self.evidence(finding),
            dimension=finding.dimension,
            sample_specific=finding.sample_specific,
        )

    def _planned(self, patch: Patch) -> wire.PlannedPatch:
        old_text = patch.anchor.of(self.prompt.text)
        places = occurrences(self.prompt.text, old_text)
        return wire.PlannedPatch(
            op=patch.op,
            old_text=old_text,
            new_text=patch.new_text,
            occurrence=places.index(patch.anchor) + 1 if len(places) > 1 else None,
            instruction=patch.instruction,
            improvement_id=patch.finding_id,
            trial=patch.trial,
        )
