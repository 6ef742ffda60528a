"""Every finding of a report in one shape, for the formats that CI systems read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from promptassay.protocol.assessment import Source
from promptassay.protocol.base import Range
from promptassay.protocol.evaluation import Evidence, Severity
from promptassay.reports.file_report import FileReport, shown_path
from promptassay.text.lines import LineIndex
from promptassay.text.prose import excerpt
from promptassay.text.spans import Span

_CASES_SHOWN = 3


@lru_cache(maxsize=4)
def lines_of(text: str) -> LineIndex:
    """Columns count UTF-16 units, as LSP's do by default."""
    return LineIndex(text, "utf-16", hide_bom=True)


@dataclass(frozen=True)
class Place:
    source: Source
    span: Span

    @property
    def path(self) -> str:
        return shown_path(self.source.path).replace("\\", "/")

    @property
    def range(self) -> Range:
        return Range.of(lines_of(self.source.text), self.span)


@dataclass(frozen=True)
class Mark:
    id: str
    code: str
    severity: Severity
    message: str
    place: Place
    cases: tuple[tuple[Evidence, Place], ...] = ()
    fixes: tuple[str, ...] = ()

    @property
    def in_full(self) -> str:
        cases = (facts(evidence) for evidence, _ in self.cases)
        return "\n".join([self.message, *cases, *(f"Fix: {title}" for title in self.fixes)])


def facts(case: Evidence) -> str:
    said = (f"{label} “{excerpt(value, 200)}”" for label, value in case.facts.items())
    return f"{excerpt(case.case or '', 80)}: {', '.join(said)}"


def marks(report: FileReport) -> Iterator[Mark]:
    for source, problem in report.problems:
        fixes: tuple[str, ...] = (problem.fix.title,) if problem.fix else ()
        place = Place(source, problem.span)
        yield Mark(problem.id, problem.code, problem.severity, problem.message, place, fixes=fixes)
    if assessment := report.assessment:
        for found in report.findings:
            shown = zip(found.reasons, assessment.evidence(found, _CASES_SHOWN), strict=False)
            cases = tuple((case, Place(*assessment.place(index))) for index, case in shown)
            fixes = tuple(p.title for p in assessment.patches if found.id in p.finding_ids)
            place = Place(assessment.prompt, found.span)
            yield Mark(found.id, found.code, found.severity, found.message, place, cases, fixes)
    if blame := report.blame:
        for entry in (entry for entry in blame.instructions if entry.effect == "harmful"):
            place, message = Place(blame.prompt, entry.span), f"This instruction {entry.label}."
            yield Mark("", "harmful-instruction", "warning", message, place)
