"""`--format junit`: a suite for each prompt, and a test for each case and each error in a file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from promptassay.reports.file_report import FileReport, shown_path
from promptassay.reports.ink import paint
from promptassay.reports.marks import facts, marks
from promptassay.text.prose import excerpt

_NOT_IN_XML = dict.fromkeys([0xFFFE, 0xFFFF], "\ufffd")


class _Test(NamedTuple):
    name: str
    outcome: str = ""
    """`failure`, `error` or `skipped`, as the element is named. Empty for a pass."""
    detail: str = ""


def render(reports: Sequence[FileReport]) -> str:
    root = Element("testsuites", name="promptassay")
    root.extend(map(_suite, reports))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}'


def _suite(report: FileReport) -> Element:
    def text(said: str) -> str:
        return paint(report.masked(said)).translate(_NOT_IN_XML)

    name, tests = text(shown_path(report.path)), list(_tests(report)) or [_Test("rules")]
    counts = Counter(test.outcome for test in tests)
    suite = Element("testsuite", name=name, tests=str(len(tests)), skipped=str(counts["skipped"]))
    suite.attrib |= {"failures": str(counts["failure"]), "errors": str(counts["error"])}
    for test in tests:
        case = SubElement(suite, "testcase", name=text(test.name), classname=name)
        if test.outcome:
            brief = (
                {} if test.outcome == "skipped" else {"message": text(excerpt(test.detail, 200))}
            )
            SubElement(case, test.outcome, brief).text = text(test.detail)
    return suite


def _tests(report: FileReport) -> Iterator[_Test]:
    # A comparison asks only what the change did, and a rewrite how the new text does.
    assessment, is_gate = report.assessment, report.gate is not None
    counts = report.blocked or not (is_gate or (report.rewrite and report.rewrite.draft))
    for mark in (mark for mark in marks(report) if mark.severity == "error"):
        name = f"{mark.code} at {mark.place.path}:{mark.place.range.start.line + 1}"
        yield _Test(name, "failure" if counts else "skipped", mark.in_full)
    broken = set(assessment.standing.broken if assessment and assessment.standing else ())
    for index, case in enumerate(report.cases):
        if case.status == "fail":
            outcome = "skipped" if is_gate and not (report.gate and index in broken) else "failure"
            yield _Test(case.name, outcome, facts(case.evidence()))
        else:
            outcome = {"error": "error", "unscored": "skipped"}.get(case.status, "")
            why = "The prompt quotes this case." if case.quoted else case.error or "Not scored."
            yield _Test(case.name, outcome, why)
    if is_gate:
        said = "\n".join([report.summary, *report.weakened])
        yield _Test("gate", "failure" * bool(report.gate), said)
    elif report.rewrite and report.rewrite.draft and report.rewrite.draft.worse:
        yield _Test("rewrite", "failure", report.summary)
    if report.obstacles:
        yield _Test("run", "error", "\n".join(report.obstacles))
