"""An evaluation as editors and programs receive it."""

from typing import Literal

from pydantic import Field

from promptassay.protocol.base import Payload, Range
from promptassay.protocol.comparison import (
    Complementarity,
    Insights,
    Judgement,
    Mode,
    Ranking,
    SnapshotRole,
    StopSignals,
    Verdict,
)

EvaluationType = Literal["prompt-only", "result", "compare"]
Status = Literal["pass", "fail", "error", "unscored"]
Severity = Literal["error", "warning", "info", "hint"]
Op = Literal["insert", "replace", "delete"]
Halt = Literal["passed", "converged", "budget_exhausted", "stop", "review", "cancelled", "error"]


class Evidence(Payload):
    """What a finding rests on: a failing case, or only the judge's reason."""

    reason: str
    case: str | None = None
    input: str | None = None
    expected: str | None = None
    actual: str | None = None

    @property
    def facts(self) -> dict[str, str]:
        """By their labels, for people to read."""
        why = None if self.reason.startswith('expected "') else self.reason  # said just above
        actual = self.actual if (self.actual or "").strip() else "(empty)"
        facts = {
            "input": self.input,
            "expected": self.expected,
            "actual": actual,
            "why": why,
        }
        return {label: value for label, value in facts.items() if value}


class Improvement(Payload):
    id: str
    message: str
    range: Range
    evidence: list[Evidence]
    dimension: str
    sample_specific: bool


class Trial(Payload):
    fixes: int
    breaks: int


class PlannedPatch(Payload):
    op: Op
    old_text: str
    new_text: str
    occurrence: int | None = None
    """Which of several places is meant, counted from 1."""
    instruction: str
    improvement_id: str
    trial: Trial | None = None


class Dimension(Payload):
    key: str
    label: str
    score: int | None


class Score(Payload):
    overall: int | None
    dimensions: list[Dimension]


class ValidationReport(Payload):
    passed: bool = Field(serialization_alias="pass")
    score: float | None
    reason: str
    pairwise: Ranking | None = None
    complementarity: Complementarity | None = None


class EvalState(Payload):
    halt: bool
    reason: Halt | None
    rounds: int


class Metadata(Payload):
    validation_report: ValidationReport
    eval_state: EvalState
    eval_feedback: list[str]
    model: str | None = None
    judge: str | None = None
    focus: str | None = None
    genre: str | None = None
    verdict: Verdict | None = None
    changed_requirements: list[str] = []
    compare_mode: Mode | None = None
    snapshot_roles: list[SnapshotRole] | None = None
    compare_judgements: list[Judgement] | None = None
    compare_stop_signals: StopSignals | None = None
    compare_insights: Insights | None = None


class Evaluation(Payload):
    type: EvaluationType
    summary: str
    improvements: list[Improvement]
    patch_plan: list[PlannedPatch]
    score: Score
    metadata: Metadata


class CheckResult(Payload):
    """One criterion of the rubric, on one output."""

    criterion: str
    status: Status
    weight: int
    dimension: str
    reason: str | None = None


class CaseResult(Payload):
    name: str
    status: Status
    output: str | None = None
    checks: list[CheckResult] = []
    input: str | None = None
    expected: str | None = None
    error: str | None = None
    quoted: bool = False
    """The prompt quotes this case's input, so the case was not run and is not counted."""
    flaky: bool = False
    """It passes only sometimes."""
    runs: int = 1
    passes: int | None = None
    """Of its runs, where it was repeated."""
    stopped_early: bool = False
    """The reply was ended once it could no longer pass."""

    def evidence(self, reason: str | None = None) -> Evidence:
        return Evidence(
            reason=reason or next((c.reason or "" for c in self.checks if c.status == "fail"), ""),
            case=self.name,
            input=self.input,
            expected=self.expected,
            actual=(self.output or "") + "…" * self.stopped_early,
        )


class Usage(Payload):
    calls: int
    cached: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """In US dollars. None where a price is not known."""
    at_most: bool = False
    """A call whose real cost was not reported is in `cost` at its worst."""
