"""`--format github`: annotations for GitHub Actions, and a line of summary for each file."""

from collections.abc import Iterator, Sequence

from promptassay.reports.file_report import FileReport, shown_path
from promptassay.reports.ink import paint
from promptassay.reports.marks import marks

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(reports: Sequence[FileReport]) -> str:
    return "\n".join(line for report in reports for line in _lines(report))


def _lines(report: FileReport) -> Iterator[str]:
    def command(level: str, message: str, **properties: object) -> str:
        given = (f"{k}={paint(str(v)).translate(_IN_PROPERTY)}" for k, v in properties.items())
        return (
            f"::{level} {','.join(given)}::{paint(report.masked(message)).translate(_IN_MESSAGE)}"
        )

    for mark in marks(report):
        start, end = mark.place.range.start, mark.place.range.end
        where = {"file": mark.place.path, "line": start.line + 1, "endLine": end.line + 1}
        if start.line == end.line:  # GitHub takes columns only within one line
            where |= {"col": start.character + 1, "endColumn": end.character + 1}
        level = mark.severity if mark.severity in ("error", "warning") else "notice"
        yield command(level, mark.in_full, **where, title=mark.code)
    path = shown_path(report.path)
    yield from (command("warning", w, file=path, title="weakened-test") for w in report.weakened)
    yield from (command("error", why, file=path, title="not run") for why in report.obstacles[:3])
    if report.gate:
        yield command("error", report.summary or "Tests were weakened.", file=path, title="gate")
    if report.summary:
        yield paint(report.masked(f"{path}: {report.summary}"))
