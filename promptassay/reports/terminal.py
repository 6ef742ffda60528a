"""Results as a compiler would print them: the source line, the evidence, and the fix as a diff."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from promptassay.models.budget import dollars
from promptassay.protocol.assessment import Assessment, Finding, Patch, Problem, Source
from promptassay.protocol.evaluation import Evidence, Usage
from promptassay.reports import comparison
from promptassay.reports.blame import blame_lines
from promptassay.reports.file_report import FileReport, shown_path
from promptassay.reports.ink import diff_lines, labelled, paint
from promptassay.reports.marks import Place
from promptassay.text.lines import LineIndex
from promptassay.text.prose import count, excerpt
from promptassay.text.secrets import masked
from promptassay.text.spans import Span, apply

if TYPE_CHECKING:
    from promptassay.workflows.optimizing.outcome import Optimized

_COLOURS = {"error": "red", "warning": "yellow", "info": "blue", "hint": "cyan"}
_CASES_SHOWN = 2
_SOURCE_WIDTH = 110
_MESSAGES_SHOWN = 3


@dataclass(frozen=True)
class Row:
    """A line, with what it is about."""

    text: str
    place: Place | None = None
    about: Problem | Finding | None = None
    patch: Patch | None = None


def report_lines(report: FileReport) -> Iterator[str]:
    return map(report.masked, _lines(report))


def _lines(report: FileReport) -> Iterator[str]:
    flag = " (with check --fix)" if report.blame else " (with --fix)"
    for source, problem in report.problems:
        yield from (row.text for row in problem_rows(source, problem, flag))
    name, assessment = paint(shown_path(report.path), bold=True), report.assessment
    if report.drafted and not report.written:
        yield paint(report.drafted.text)
    for weakening in report.weakened:
        yield labelled(
            "warning[weakened-test]", f"{shown_path(report.path)}: {weakening}.", "yellow"
        )
    if report.preview and report.estimate:
        yield f"{name}: {paint(str(report.preview))}"
    elif report.estimate:
        yield f"{name}: {', '.join(filter(None, [str(report.estimate), report.estimate_holds]))}"
    if report.optimized:
        yield from optimized_lines(report, report.optimized)
    if report.blame:
        yield from blame_lines(report, report.blame)
    if (report.optimized or report.blame) and report.usage:
        yield paint(f"  {spend(report.usage)}", dim=True)
    if not assessment:
        return
    for finding in [] if report.rewrite else report.findings:
        yield from (row.text for row in finding_rows(assessment, finding))
    if report.rewrite and report.rewrite.draft:
        yield from diff_lines(assessment.prompt.text, report.rewrite.draft.text)
        yield ""
    yield from remark_lines(report, assessment)
    yield from outcome_lines(report, assessment)


def remark_lines(report: FileReport, assessment: Assessment) -> Iterator[str]:
    if assessment.comparison and not report.rewrite:
        heading, *rows = comparison.table(assessment.comparison)
        yield from [paint(heading, dim=True), *map(paint, rows), ""]
        yield from (
            labelled(*remark, "cyan") for remark in comparison.remarks(assessment.comparison)
        )
    if assessment.type == "prompt-only" and not report.rewrite:
        for sample in filter(lambda case: case.output, assessment.cases):
            yield labelled("sample", excerpt(sample.output or "", 600), "cyan")
    for case in filter(lambda case: case.flaky, assessment.cases):
        yield labelled(
            "flaky", f"{case.name} passes only sometimes: {excerpt(case.input or '', 80)}", "yellow"
        )


def outcome_lines(report: FileReport, assessment: Assessment) -> Iterator[str]:
    name = paint(shown_path(report.path), bold=True)
    outcome = "green" if assessment.passed else "red" if assessment.counts["fail"] else None
    yield f"{name}: {paint(assessment.summary, outcome)}"
    if report.rewrite:
        yield f"{name}: {paint(report.rewrite.summary)}"
    facts = [
        f"v{assessment.version}" if assessment.version and not report.rewrite else "",
        f"score {assessment.score.overall}"
        if assessment.score.overall is not None and not report.rewrite
        else "",
        spend(report.usage) if report.usage else "",
    ]
    yield paint(f"  {' · '.join(filter(None, facts))}", dim=True)


def optimized_lines(report: FileReport, result: "Optimized") -> Iterator[str]:
    if result.text:
        yield from [*diff_lines(result.original, result.text), ""]
    yield labelled(shown_path(report.path), result.summary, "green" if result.text else "yellow")


def message_lines(report: FileReport) -> Iterator[str]:
    """What belongs on standard error."""
    for notice in report.notices:
        yield labelled("note", notice, "cyan")
    for warning in report.assessment.fix_errors if report.assessment else []:
        yield labelled("note", warning, "cyan")
    for error in report.errors[:_MESSAGES_SHOWN]:
        yield labelled("error", error, "red")
    if (more := len(report.errors) - _MESSAGES_SHOWN) > 0:
        yield labelled("error", f"and {more} more; `--format json` has them all.", "red")


def spend(usage: Usage) -> str:
    text = count(usage.calls, "call") + (f", {usage.cached} cached" if usage.cached else "")
    return f"{text} · {'at most ' * usage.at_most}{dollars(usage.cost)}" if usage.cost else text


def problem_rows(source: Source, problem: Problem, if_safe: str = "") -> Iterator[Row]:
    lines = list(_marked(source, problem))
    if fix := problem.fix:
        lines.append(labelled("fix", fix.title + if_safe * fix.safe, "green"))
    yield from (Row(line, Place(source, problem.span), problem) for line in lines)
    yield Row("")


def finding_rows(assessment: Assessment, finding: Finding) -> Iterator[Row]:
    prompt = assessment.prompt
    own = Row("", Place(prompt, finding.span), finding)
    yield from (replace(own, text=line) for line in _marked(prompt, finding))
    for index, case in zip(
        finding.reasons, assessment.evidence(finding, _CASES_SHOWN), strict=False
    ):
        place = Place(*assessment.place(index))
        yield from (Row(line, place, finding) for line in _case(case, place))
    if (more := len(finding.reasons) - _CASES_SHOWN) > 0:
        yield replace(own, text=f"    {paint('=', 'blue')} and {count(more, 'more case')}")
    for patch in assessment.patches:
        if patch.finding_id == finding.id:
            diff = diff_lines(prompt.text, apply(prompt.text, [patch.edit]), "    ")
            lines = [labelled("fix", patch.title, "green"), *diff]
            yield from (Row(line, Place(prompt, patch.anchor), finding, patch) for line in lines)
    yield Row("")


def _marked(source: Source, found: Problem | Finding) -> Iterator[str]:
    colour = _COLOURS[found.severity]
    yield labelled(f"{found.severity}[{found.code}]", found.message, colour)
    yield from _source(source, found.span, colour, found.id)


def _case(case: Evidence, place: Place) -> Iterator[str]:
    line = LineIndex(place.source.text).position(place.span.start)[0] + 1
    where = f"{case.case} ({shown_path(place.source.path)}:{line})"
    yield f"    {paint('=', 'blue')} {paint(where)}"
    for label, value in case.facts.items():
        yield f"      {paint(f'{label:>8}', dim=True)}  {paint(excerpt(value, 200))}"


def _source(source: Source, span: Span, colour: str, note: str) -> Iterator[str]:
    lines = LineIndex(source.text, hide_bom=True)
    number, column = lines.position(span.start)
    line = masked(lines.line(number).of(source.text)).replace("\t", " ")
    skipped = max(column - 30, 0) if len(line) > _SOURCE_WIDTH else 0
    shown, start = line[skipped : skipped + _SOURCE_WIDTH], column - skipped
    marked = shown[start : start + span.end - span.start]
    place = paint(f"{shown_path(source.path)}:{number + 1}:{column + 1}")
    yield f"   {paint('-->', 'blue')} {place}" + (paint(f"  id {note}", dim=True) if note else "")
    more = "…" if len(line) > skipped + _SOURCE_WIDTH else ""
    yield f"{paint(f'{number + 1:>3} |', 'blue')} {paint(shown)}{more}"
    gutter = paint(f"{'':>{max(len(str(number + 1)), 3)}} |", "blue")
    yield f"{gutter} {' ' * _cells(shown[:start])}{paint('^' * max(_cells(marked), 1), colour)}"


def _cells(text: str) -> int:
    from rich.cells import cell_len

    return len(text) if text.isascii() else cell_len(text)
