"""One version of a prompt on its cases: the requests, and what has come back."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from promptassay.judge.findings import Graded
from promptassay.judge.grading import Mark, status_of
from promptassay.models.calls import Request
from promptassay.prompt.cases.model import Assertion, Case
from promptassay.prompt.rendered import as_text
from promptassay.protocol.evaluation import CaseResult
from promptassay.text.prose import excerpt
from promptassay.text.secrets import redacted

_LONGEST_INPUT_KEPT = 2000


@dataclass
class Run:
    """One version's requests, and what has come back so far."""

    cases: Sequence[Case]
    requests: Mapping[int, Request]
    not_run: Mapping[int, list[Mark]]
    """The cases that cost no call, as nothing in them can be run."""
    graded: dict[int, Graded] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)
    flaky: set[int] = field(default_factory=set)
    repeats: dict[int, list[list[Mark]]] = field(default_factory=dict)
    """The marks of each run of a case that was repeated."""
    _results: dict[int, tuple[object, CaseResult]] = field(default_factory=dict, compare=False)
    """The last result of each case, with all that it was made from."""

    def held_to(self, derived: Collection[Assertion]) -> "Run":
        """Without the derived checks that are not among these."""

        def kept(mark: Mark) -> bool:
            return mark.criterion.origin != "derived" or mark.criterion.assertion in derived

        graded = {i: (reply, [*filter(kept, marks)]) for i, (reply, marks) in self.graded.items()}
        repeats = {
            i: [[*filter(kept, marks)] for marks in runs] for i, runs in self.repeats.items()
        }
        return replace(self, graded=graded, repeats=repeats)

    def only(self, indexes: Collection[int]) -> "Run":
        """A run of these cases alone, which has not begun."""
        wanted = set(indexes)
        return Run(self.cases, {i: r for i, r in self.requests.items() if i in wanted}, {})

    def has(self, index: int) -> bool:
        return index in self.graded or index in self.errors

    def take_in(self, part: "Run") -> None:
        self.graded |= part.graded
        self.errors |= part.errors
        self.repeats |= part.repeats
        self._results |= part._results

    def so_far(self) -> "Run":
        """A copy that another thread can read while this goes on."""
        return replace(
            self, graded={**self.graded}, errors={**self.errors}, repeats={**self.repeats}
        )

    @property
    def results(self) -> list[CaseResult]:
        return [self.result(index) for index in range(len(self.cases))]

    @property
    def objections(self) -> list[str]:
        """Each reason, once, why something was not run or not scored."""
        groups = [*(marks for _, marks in self.graded.values()), *self.not_run.values()]
        marks = [mark for marks in groups for mark in marks]
        reasons = [
            *self.errors.values(),
            *(m.reason for m in marks if m.status in ("error", "unscored")),
        ]
        unchecked = (self.cases[i] for i, (_, marks) in self.graded.items() if not marks)
        if bare := [case.name for case in unchecked if not case.imported]:
            reasons.append(
                f"Nothing is checked in {excerpt(', '.join(bare), 80)}. "
                "Give each an expected answer or an assertion."
            )
        if not (self.requests or self.not_run):
            reasons.append(
                "The prompt quotes every case, so none counts. Add cases that it does not quote."
            )
        return list(dict.fromkeys(filter(None, reasons)))

    def result(self, index: int) -> CaseResult:
        outcome = self.graded.get(index), self.errors.get(index), self.repeats.get(index)
        basis = *outcome, index in self.flaky
        if not (known := self._results.get(index)) or known[0] != basis:
            known = self._results[index] = basis, self._result(index)
        return known[1]

    def _result(self, index: int) -> CaseResult:
        case = self.cases[index]
        reply, marks = self.graded.get(index, (None, self.not_run.get(index, [])))
        failed_call = next((mark.reason for mark in marks if mark.status == "error"), None)
        given, runs = (
            redacted(case.input),
            [status_of(case, m) for m in self.repeats.get(index, ())],
        )
        return CaseResult(
            name=case.name,
            status="error"
            if index in self.errors
            else status_of(case, marks)
            if reply
            else "unscored",
            output=reply and redacted(reply.text),
            checks=[mark.result for mark in marks],
            input=given if len(given) < _LONGEST_INPUT_KEPT else f"{given[:_LONGEST_INPUT_KEPT]}…",
            expected=None if case.answer is None else redacted(as_text(case.answer)),
            error=self.errors.get(index, failed_call),
            quoted=index not in self.requests and index not in self.not_run,
            flaky=index in self.flaky or {"pass", "fail"} <= set(runs),
            runs=len(runs) or 1,
            passes=runs.count("pass") if runs else None,
            stopped_early=bool(reply and reply.ending == "early"),
        )
