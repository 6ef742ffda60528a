"""Groups failed criteria by their cause, a finding for each."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence, Sized
from dataclasses import replace

from promptassay.judge.causes import Cause, Causes
from promptassay.judge.grading import Mark, status_of
from promptassay.models.calls import Reply
from promptassay.prompt.cases.model import Assertion, Case
from promptassay.prompt.model import Prompt
from promptassay.protocol.assessment import Finding, finding_id
from promptassay.text.prose import count, excerpt

Graded = tuple[Reply, list[Mark]]

_QUOTES_LOOKED_UP = 60
# These say only that a check failed. Every other cause says how, and has a fix of its own.
_UNSPECIFIC = ("criterion-failed", "check-failed")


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
        self._prompt, self._file, self._cases = prompt, file, cases
        self._causes = Causes(prompt, cases.values(), derived, labels)

    def findings(self, graded: Mapping[int, Graded], counted: Collection[int]) -> list[Finding]:
        groups: dict[Cause, dict[int, Mark]] = defaultdict(dict)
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

    def _placed(self, graded: Mapping[int, Graded]) -> Iterator[tuple[Cause, int, Mark]]:
        """A judged failure goes where its judge quoted, or else where most of its kind did."""
        failures = [
            (cause, index, mark)
            for index in sorted(graded.keys() & self._cases.keys())
            for cause, mark in self._causes.of(*graded[index])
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

    def _finding(self, causes: dict[Cause, dict[int, Mark]], total: int, decisive: bool) -> Finding:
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


def _by_instruction(groups: Mapping[Cause, Sized]) -> list[list[Cause]]:
    """An instruction that is disobeyed is one cause, however many checks notice it."""
    merged: list[list[Cause]] = []
    for cause in sorted(groups, key=lambda c: (c.code in _UNSPECIFIC, -len(groups[c]))):
        span = cause.span if cause.code in _UNSPECIFIC else None
        hosts = (m for m in merged if span and m[0].span and m[0].span.overlaps(span))
        if host := next(hosts, None):
            host.append(cause)
        else:
            merged.append([cause])
    return merged
