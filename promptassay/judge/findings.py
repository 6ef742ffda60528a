"""Groups failed criteria by their cause, and puts each cause on the passage responsible."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property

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
_QUOTES_LOOKED_UP = 60
_LITERAL = ("contains", "icontains", "starts-with", "istarts-with", "iends-with")
# These say only that a check failed. Every other cause says how, and has a fix of its own.
_UNSPECIFIC = ("criterion-failed", "check-failed")


@dataclass(frozen=True)
class _Cause:
    code: str
    criterion: str
    span: Span | None
    what: str = field(compare=False)
    """Completes "In 3 of 9 cases, "."""
    missing: str = field(default=_NO_INSTRUCTION, compare=False)
    by_wording: bool = field(default=False, compare=False)
    """Its passage was found by a word that the check names, and is no part of its id."""


class Diagnosis:
    def __init__(
        self,
        prompt: Prompt,
        file: str,
        cases: Mapping[int, Case],
        derived: Sequence[Assertion],
        labels: Sequence[str],
    ) -> None:
        """`cases` are those that run this prompt, by their index in the suite.

        `derived` are this text's own checks. The rubric may be an earlier text's.
        """
        self._derived, self._mentions = derived, dict[str, Span | None]()
        self._prompt, self._file, self._cases, self._labels = prompt, file, cases, labels
        self._asks_for = {assertion.type: assertion.span for assertion in derived}
        self._shared = Counter(
            repr(a.value) for case in cases.values() for a, _ in case.whole.leaves()
        )
        self._label_list = self._asks_for.get("one-of") or _naming(prompt, labels)

    def findings(self, graded: Mapping[int, Graded], counted: Collection[int]) -> list[Finding]:
        groups: dict[_Cause, dict[int, Mark]] = defaultdict(dict)
        decisive = set()
        for cause, index, mark in self._placed(graded):
            groups[cause].setdefault(index, mark)
            weighed = mark.criterion.origin == "case"
            if mark.criterion.decisive or (
                weighed and status_of(self._cases[index], graded[index][1]) == "fail"
            ):
                decisive.add(cause)
        kinds = Counter(c.rivals is None for i, c in self._cases.items() if i in counted)
        return [
            self._finding(
                {cause: groups[cause] for cause in causes},
                kinds[causes[0].code != "wrong-choice"],
                not decisive.isdisjoint(causes),
            )
            for causes in _by_instruction(groups)
        ]

    def _placed(self, graded: Mapping[int, Graded]) -> Iterator[tuple[_Cause, int, Mark]]:
        """A judged failure goes where its judge quoted, or else where most of its kind did."""
        failures = [
            (cause, index, mark)
            for index in sorted(graded.keys() & self._cases.keys())
            for cause, mark in self._causes(*graded[index])
        ]
        quotes = Counter((cause, mark.quote) for cause, _, mark in failures if not cause.span)
        places = {
            (cause, quote): span
            for (cause, quote), _ in quotes.most_common(_QUOTES_LOOKED_UP)
            for span in self._prompt.find(quote)[:1]
        }
        usual = {cause: span for (cause, _), span in reversed(places.items())}
        for cause, index, mark in failures:
            span = cause.span or places.get((cause, mark.quote)) or usual.get(cause)
            yield replace(cause, span=span), index, mark

    def _finding(
        self, causes: dict[_Cause, dict[int, Mark]], total: int, decisive: bool
    ) -> Finding:
        """The first of the causes names it."""
        cause = next(iter(causes))
        marks = {i: mark for group in reversed(causes.values()) for i, mark in group.items()}
        criteria, span, what = [m.criterion for m in causes[cause].values()], cause.span, cause.what
        if cause.code == "check-failed" and len({c.criterion for c in criteria}) == 1:
            what = f"the reply fails “{excerpt(criteria[0].criterion).rstrip('.')}”"
        if others := len({c.criterion for c in causes}) - 1:
            what += f", or {count(others, 'other check')} of this instruction"
        message = f"In {len(marks)} of {count(total, 'case')}, {what}."
        passage = span.of(self._prompt.text) if span and not cause.by_wording else ""
        return Finding(
            id=finding_id(self._file, cause.code, cause.criterion, passage),
            code=cause.code,
            severity="warning" if decisive else "info",
            message=message if span else f"{message} {cause.missing}",
            span=span or self._prompt.first_line,
            names_passage=span is not None,
            dimension=criteria[0].dimension,
            reasons={index: marks[index].reason or "" for index in sorted(marks)},
            sample_specific=cause.code == "check-failed" and len(marks) == 1,
        )

    def _causes(self, reply: Reply, marks: list[Mark]) -> Iterator[tuple[_Cause, Mark]]:
        failed = [mark for mark in marks if mark.status == "fail"]
        if limit := self._prompt.header.token_limit if reply.ending == "limit" else None:
            for mark in failed[:1]:
                yield _Cause("token-limit", "", limit, "the reply is cut off by this limit"), mark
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
            return _Cause(
                "broken-instruction", criterion.criterion, self._source_of(assertion), what
            )
        if assertion and assertion.type in MEASURED:
            return _Cause("over-limit", text, None, f"the call fails “{text}”")
        if criterion.origin == "focus":
            return _Cause("criterion-failed", text, None, f"the reply gives ground for “{text}”")
        if assertion and self._shared[repr(assertion.value)] == 1:  # this case's own
            kind = f"{'not-' * assertion.negated}{assertion.type}"
            return _Cause("check-failed", kind, None, f"the reply fails the case's `{kind}` check")
        code = "check-failed" if criterion.code_check else "criterion-failed"
        span = self._mention_of(assertion) if assertion else None
        what = f"the reply fails “{text}”"
        return _Cause(code, criterion.criterion, span, what, by_wording=span is not None)

    def _by_shape(self, assertion: Assertion, mark: Mark, output: str) -> _Cause | None:
        """The causes that the form of a reply shows."""
        kind, value = assertion.type, assertion.value
        whole = kind in ("equals", "expected")
        if kind == "length":
            what = "the reply is not of the length that is asked for"
            return _Cause(
                "wrong-length", mark.criterion.criterion, self._source_of(assertion), what
            )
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


def _by_instruction(groups: Mapping[_Cause, Sized]) -> list[list[_Cause]]:
    """An instruction that is disobeyed is one cause, however many checks notice it."""
    merged: list[list[_Cause]] = []
    for cause in sorted(groups, key=lambda c: (c.code in _UNSPECIFIC, -len(groups[c]))):
        span = cause.span if cause.code in _UNSPECIFIC else None
        hosts = (m for m in merged if span and m[0].span and m[0].span.overlaps(span))
        if host := next(hosts, None):
            host.append(cause)
        else:
            merged.append([cause])
    return merged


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
