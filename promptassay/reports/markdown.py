"""`--format markdown`: a summary for a pull request."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from promptassay.reports.file_report import FAILED, NOT_SCORED, FileReport, shown_path
from promptassay.reports.ink import paint
from promptassay.reports.marks import facts, marks
from promptassay.reports.terminal import spend
from promptassay.text.prose import count

_STATUS = {FAILED: "**failed**", NOT_SCORED: "**not scored**"}
_MARKS_SHOWN = 10
_LONGEST = 60_000  # a comment on GitHub holds 65,536 characters
# GitHub makes links and mentions of these even where they are escaped.
_LIVE = re.compile(r"[@#]|:(?=//)|www(?=\.)|GH(?=-\d)", re.I)


def render(reports: Sequence[FileReport]) -> str:
    worth_a_row = [r for r in reports if r.summary or r.problems or r.errors or r.weakened]
    reports, quiet = (
        sorted(worth_a_row, key=lambda r: -r.exit_status),
        len(reports) - len(worth_a_row),
    )
    lines = ["## promptassay", ""]
    if reports:
        lines += ["| Prompt | Status | Result | Spend |", "| --- | --- | --- | --- |"]
    lines += [*map(_row, reports), ""]
    if quiet or not reports:
        lines += [f"Nothing to report for {count(quiet, 'prompt')}.", ""]
    text = "\n".join([*lines, *(line for report in reports for line in _details(report))])
    if len(text) > _LONGEST:
        text = text[: text.rindex("\n", 0, _LONGEST)] + "\n\nThe rest is left out, for length."
    return text


def _literal(report: FileReport, text: str) -> str:
    """On one line, with nothing in it that Markdown or GitHub would act on."""
    inert = _LIVE.sub("\\g<0>\u200b", paint(" ".join(report.masked(text).split())))
    return re.sub(r"[\\`*_\[\]<>&|~$]", r"\\\g<0>", inert)


def _row(report: FileReport) -> str:
    result = report.summary or count(len(report.problems) + len(report.weakened), "finding")
    cells = [
        _literal(report, shown_path(report.path)),
        _STATUS.get(report.exit_status, "passed"),
        _literal(report, result),
        spend(report.usage) if report.usage else "",
    ]
    return f"| {' | '.join(cells)} |"


def _details(report: FileReport) -> Iterator[str]:
    found = list(marks(report))
    if not (found or report.errors or report.weakened):
        return
    yield from [f"### {_literal(report, shown_path(report.path))}", ""]
    yield from (f"- **Not run:** {_literal(report, error)}" for error in report.errors[:3])
    yield from (f"- **Weakened test:** {_literal(report, said)}" for said in report.weakened)
    for mark in islice(found, _MARKS_SHOWN):
        where = _literal(report, f"{mark.place.path}:{mark.place.range.start.line + 1}")
        yield f"- **{mark.severity}** `{mark.code}` at {where}: {_literal(report, mark.message)}"
        yield from (
            f"  - Case {_literal(report, facts(case)).removeprefix('case ')}"
            for case, _ in mark.cases
        )
        yield from (f"  - Fix: {_literal(report, title)}" for title in mark.fixes)
    if len(found) > _MARKS_SHOWN:
        yield f"- and {len(found) - _MARKS_SHOWN:,} more"
    yield ""
