"""Why a check failed, and which passage of the prompt is responsible."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from promptassay.checks.constraints import bare
from promptassay.checks.instructions import instructions
from promptassay.judge.grading import Mark
from promptassay.models.calls import Reply
from promptassay.prompt.cases.model import MEASURED, Assertion, Case
from promptassay.prompt.model import Prompt
from promptassay.text.prose import excerpt, trimmed
from promptassay.text.spans import Span

_NO_INSTRUCTION = "No single instruction is responsible."
_LITERAL = ("contains", "icontains", "starts-with", "istarts-with", "iends-with")


@dataclass(frozen=True)
class Cause:
    code: str
    criterion: str
    span: Span | None
    what: str = field(compare=False)
    """Completes "In 3 of 9 cases, "."""
    missing: str = field(default=_NO_INSTRUCTION, compare=False)
    by_wording: bool = field(default=False, compare=False)
    """Its passage was found by a word that the check names, and is no part of its id."""


class Causes:
    def __init__(
        self,
        prompt: Prompt,
        cases: Iterable[Case],
        derived: Sequence[Assertion],
        labels: Sequence[str],
    ) -> None:
        self._derived, self._mentions = derived, dict[str, Span | None]()
        self._prompt, self._labels = prompt, labels
        self._asks_for = {assertion.type: assertion.span for assertion in derived}
        self._shared = Counter(repr(a.value) for case in cases for a, _ in case.whole.leaves())
        self._label_list = self._asks_for.get("one-of") or _naming(prompt, labels)

    def of(self, reply: Reply, marks: list[Mark]) -> Iterator[tuple[Cause, Mark]]:
        failed = [mark for mark in marks if mark.status == "fail"]
        if limit := self._prompt.header.token_limit if reply.ending == "limit" else None:
            for mark in failed[:1]:
                yield Cause("token-limit", "", limit, "the reply is cut off by this limit"), mark
        for mark in failed:
            cause = self._cause(mark, reply.text)
            # Of a reply that was cut off, only a wrong start is the instructions' fault.
            if not limit or cause.code == "unlisted-label":
                yield cause, mark

    def _source_of(self, assertion: Assertion) -> Span | None:
        """The instruction that a check was derived from, if this text still has it."""
        return next((own.span for own in self._derived if own == assertion), None)

    @cached_property
    def _instructions(self) -> list[tuple[Span, str]]:
        return [(span, self._prompt.say(span)) for span in instructions(self._prompt)]

    def _mention_of(self, assertion: Assertion) -> Span | None:
        """The one instruction that names the very text which a check looks for."""
        if assertion.type not in _LITERAL or len(wanted := str(assertion.value).strip()) < 3:
            return None
        if wanted not in self._mentions:
            word = re.compile(rf"(?<!\w){re.escape(wanted)}(?!\w)", re.I)
            found = [span for span, text in self._instructions if word.search(text)]
            self._mentions[wanted] = found[0] if len(found) == 1 else None
        return self._mentions[wanted]

    def _cause(self, mark: Mark, output: str) -> Cause:
        criterion, assertion = mark.criterion, mark.criterion.assertion
        if assertion and assertion.type == "chooses":
            what = (
                "chosen for a request that it is not"
                if assertion.negated
                else "passed over for a request that it is"
            )
            described = self._prompt.header.keys.get("description")
            place = trimmed(self._prompt.text, described.span) if described else None
            return Cause(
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
            return Cause(
                "broken-instruction", criterion.criterion, self._source_of(assertion), what
            )
        if assertion and assertion.type in MEASURED:
            return Cause("over-limit", text, None, f"the call fails “{text}”")
        if criterion.origin == "focus":
            return Cause("criterion-failed", text, None, f"the reply gives ground for “{text}”")
        if assertion and self._shared[repr(assertion.value)] == 1:  # this case's own
            kind = f"{'not-' * assertion.negated}{assertion.type}"
            return Cause("check-failed", kind, None, f"the reply fails the case's `{kind}` check")
        code = "check-failed" if criterion.code_check else "criterion-failed"
        span = self._mention_of(assertion) if assertion else None
        what = f"the reply fails “{text}”"
        return Cause(code, criterion.criterion, span, what, by_wording=span is not None)

    def _by_shape(self, assertion: Assertion, mark: Mark, output: str) -> Cause | None:
        """The causes that the form of a reply shows."""
        kind, value = assertion.type, assertion.value
        whole = kind in ("equals", "expected")
        if kind == "length":
            what = "the reply is not of the length that is asked for"
            return Cause("wrong-length", mark.criterion.criterion, self._source_of(assertion), what)
        if kind == "is-json" or (whole and not isinstance(value, str)):
            span = self._asks_for.get("is-json")
            if (mark.reason or "").startswith("not "):
                return Cause(
                    "not-json",
                    "",
                    span,
                    "the reply is not plain JSON",
                    "No instruction asks for that.",
                )
            return Cause(
                "wrong-fields",
                "",
                span,
                "the JSON has a missing, extra or wrong field",
                "No instruction describes the fields.",
            )
        if kind == "one-of" or (whole and self._labels):
            if kind == "one-of" or output.strip() not in self._labels or output.strip() == value:
                what = "the reply is not exactly one of the labels"
                return Cause(
                    "unlisted-label", "", self._label_list, what, "No instruction names them."
                )
            return Cause(
                "wrong-label",
                "",
                self._label_list,
                "the reply is the wrong label",
                "No instruction tells them apart.",
            )
        if whole and re.search(rf"(?<!\w){re.escape(bare(value))}(?!\w)", output.casefold()):
            what = "the reply holds the expected answer, but not alone or not exactly"
            return Cause("extra-text", "", None, what, "No instruction prevents that.")
        return (
            Cause("wrong-answer", "", None, "the reply is not the expected answer")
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
