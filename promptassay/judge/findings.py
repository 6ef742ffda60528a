"""Groups failed criteria by their cause, and puts each cause on the passage responsible."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from promptassay.checks.constraints import bare
from promptassay.checks.instructions import instructions
from promptassay.judge.grading import Mark, status_of
from promptassay.models.calls import Reply
from promptassay.prompt.cases.model import MEASURED, Assertion, Case
from promptassay.prompt.model import Prompt
from promptassay.protocol.assessment import Finding, finding_id
from promptassay.text.prose import count, excerpt, trimmed
from promptassay.text.spans import Span

Graded = tuple[Reply, list[Mark]]

_NO_INSTRUCTION = "No single instruction is responsible."


@dataclass(frozen=True)
class _Cause:
    code: str
    criterion: str
    span: Span | None
    what: str = field(compare=False)
    """Completes "In 3 of 9 cases, "."""
    missing: str = field(default=_NO_INSTRUCTION, compare=False)


class Diagnosis:
    def __init__(
        self,
        prompt: Prompt,
        file: str,
        cases: Mapping[int, Case],
        derived: Sequence[Assertion],
        labels: Sequence[str],
    ) -> None:
        """`cases` are those that run this prompt, by their index in the suite."""
        self._prompt, self._file, self._cases, self._labels = prompt, file, cases, labels
        self._asks_for = {assertion.type: assertion.span for assertion in derived}
        self._shared = Counter(
            repr(a.value) for case in cases.values() for a, _ in case.whole.leaves()
        )
        self._label_list = self._asks_for.get("one-of") or _naming(prompt, labels)

    def findings(self, graded: Mapping[int, Graded], counted: Collection[int]) -> list[Finding]:
        groups: dict[_Cause, dict[int, Mark]] = defaultdict(dict)
        decisive = set()
        for index in sorted(graded.keys() & self._cases.keys()):
            reply, marks = graded[index]
            for cause, mark in self._causes(reply, [m for m in marks if m.status == "fail"]):
                groups[cause].setdefault(index, mark)
                weighed = mark.criterion.origin == "case"
                if mark.criterion.decisive or (
                    weighed and status_of(self._cases[index], marks) == "fail"
                ):
                    decisive.add(cause)
        kinds = Counter(c.rivals is None for i, c in self._cases.items() if i in counted)
        return [
            self._finding(cause, marks, kinds[cause.code != "wrong-choice"], cause in decisive)
            for cause, marks in groups.items()
        ]

    def _finding(
        self, cause: _Cause, marks: dict[int, Mark], total: int, decisive: bool
    ) -> Finding:
        criteria = [mark.criterion for mark in marks.values()]
        span = cause.span or self._most_quoted(marks)
        what = cause.what
        if cause.code == "check-failed" and len({c.criterion for c in criteria}) == 1:
            what = f"the reply fails “{excerpt(criteria[0].criterion).rstrip('.')}”"
        message = f"In {len(marks)} of {count(total, 'case')}, {what}."
        return Finding(
            id=finding_id(
                self._file, cause.code, cause.criterion, span.of(self._prompt.text) if span else ""
            ),
            code=cause.code,
            severity="warning" if decisive else "info",
            message=message if span else f"{message} {cause.missing}",
            span=span or self._prompt.first_line,
            names_passage=span is not None,
            dimension=criteria[0].dimension,
            reasons={index: mark.reason or "" for index, mark in marks.items()},
            sample_specific=cause.code == "check-failed" and len(marks) == 1,
        )

    def _most_quoted(self, marks: dict[int, Mark]) -> Span | None:
        quotes = Counter(mark.quote for mark in marks.values()).most_common(5)
        return next((span for quote, _ in quotes for span in self._prompt.find(quote)), None)

    def _causes(self, reply: Reply, failed: list[Mark]) -> Iterator[tuple[_Cause, Mark]]:
        limit = self._prompt.header.token_limit
        if failed and limit and reply.ending == "limit":
            yield _Cause("token-limit", "", limit, "the reply is cut off by this limit"), failed[0]
        for mark in failed:
            cause = self._cause(mark, reply.text)
            # Of a reply that was cut off, only a wrong start is the instructions' fault.
            if reply.ending != "limit" or not limit or cause.code == "unlisted-label":
                yield cause, mark

    def _cause(self, mark: Mark, output: str) -> _Cause:
        criterion, assertion = mark.criterion, mark.criterion.assertion
        if assertion and assertion.type == "chooses":
            what = (
                "chosen for a request that it is not"
                if assertion.negated
                else "passed over for a request that it is"
            )
            described = self._prompt.header.keys.get("description")
            place = trimmed(self._prompt.text, described.span) if described else None
            return _Cause(
                "wrong-choice", what, place, f"the skill is {what} for", "It has no description."
            )
        if (
            assertion
            and not assertion.negated
            and (cause := self._by_shape(assertion, mark, output))
        ):
            return cause
        text = excerpt(criterion.criterion).rstrip(".")
        if assertion and criterion.origin == "derived":
            what = f"the reply breaks this instruction, and fails “{text}”"
            return _Cause("broken-instruction", criterion.criterion, assertion.span, what)
        if assertion and assertion.type in MEASURED:
            return _Cause("over-limit", text, None, f"the call fails “{text}”")
        if criterion.origin == "focus":
            return _Cause("criterion-failed", text, None, f"the reply gives ground for “{text}”")
        if assertion and self._shared[repr(assertion.value)] == 1:  # this case's own
            kind = f"{'not-' * assertion.negated}{assertion.type}"
            return _Cause("check-failed", kind, None, f"the reply fails the case's `{kind}` check")
        code = "check-failed" if criterion.code_check else "criterion-failed"
        return _Cause(code, criterion.criterion, None, f"the reply fails “{text}”")

    def _by_shape(self, assertion: Assertion, mark: Mark, output: str) -> _Cause | None:
        """The causes that the form of a reply shows."""
        kind, value = assertion.type, assertion.value
        whole = kind in ("equals", "expected")
        if kind == "length":
            what = "the reply is not of the length that is asked for"
            return _Cause("wrong-length", mark.criterion.criterion, assertion.span, what)
        if kind == "is-json" or (whole and not isinstance(value, str)):
            span = self._asks_for.get("is-json")
            if (mark.reason or "").startswith("not "):
                return _Cause(
                    "not-json",
                    "",
                    span,
                    "the reply is not plain JSON",
                    "No instruction asks for that.",
                )
            return _Cause(
                "wrong-fields",
                "",
                span,
                "the JSON has a missing, extra or wrong field",
                "No instruction describes the fields.",
            )
        if kind == "one-of" or (whole and self._labels):
            if kind == "one-of" or output.strip() not in self._labels or output.strip() == value:
                what = "the reply is not exactly one of the labels"
                return _Cause(
                    "unlisted-label", "", self._label_list, what, "No instruction names them."
                )
            return _Cause(
                "wrong-label",
                "",
                self._label_list,
                "the reply is the wrong label",
                "No instruction tells them apart.",
            )
        if whole and re.search(rf"(?<!\w){re.escape(bare(value))}(?!\w)", output.casefold()):
            what = "the reply holds the expected answer, but not alone or not exactly"
            return _Cause("extra-text", "", None, what, "No instruction prevents that.")
        return (
            _Cause("wrong-answer", "", None, "the reply is not the expected answer")
            if whole
            else None
        )


def _naming(prompt: Prompt, labels: Sequence[str]) -> Span | None:
    """The passage that names every label, if there is one."""
    patterns = [re.compile(rf"(?<!\w){re.escape(label)}(?!\w)") for label in labels]
    said = [(span, prompt.say(span)) for span in instructions(prompt)] if labels else []
    whole = next((span for span, text in said if all(p.search(text) for p in patterns)), None)
    firsts = [next((span for span, text in said if p.search(text)), None) for p in patterns]
    spans = sorted(filter(None, firsts))
    if whole or not spans or len(spans) < len(labels):
        return whole
    return Span(spans[0].start, spans[-1].end)
