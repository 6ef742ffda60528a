"""The terminal's report for an editor's buffer: the outcome first, and styles by name."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from promptassay.protocol.optimization import Optimization
from promptassay.protocol.results import Part, Style
from promptassay.reports import terminal
from promptassay.reports.blame import blame_lines
from promptassay.reports.file_report import FileReport
from promptassay.reports.ink import labelled
from promptassay.reports.optimization import milestones
from promptassay.reports.terminal import Row

_FILE_WIDTH = 88
_STYLES: dict[int | None, Style] = {1: "bad", 2: "good", 3: "warning", 4: "frame", 6: "note"}
_IN_A_DIFF: dict[tuple[str, Style | None], Style] = {
    ("+", "good"): "added",
    ("-", "bad"): "removed",
}


def result_rows(report: FileReport, under_way: Optimization | None = None) -> Iterator[Row]:
    """Each is one line, and hides what the terminal would."""
    for row in _rows(report, under_way):
        yield from (replace(row, text=line) for line in report.masked(row.text).split("\n"))


def _rows(report: FileReport, under_way: Optimization | None) -> Iterator[Row]:
    assessment, optimized = report.assessment, None if under_way else report.optimized
    rounds = under_way or (optimized and optimized.state)
    sections = [
        [
            *(terminal.outcome_lines(report, assessment) if assessment else ()),
            *terminal.message_lines(report),
        ],
        [labelled(*milestone, "cyan") for milestone in milestones(rounds)] if rounds else [],
        list(terminal.optimized_lines(report, optimized)) if optimized else [],
        list(blame_lines(report, report.blame)) if report.blame else [],
        list(terminal.remark_lines(report, assessment)) if assessment else [],
    ]
    for lines in filter(None, sections):
        yield from map(Row, [*lines, ""])
    for source, problem in report.problems:
        yield from terminal.problem_rows(source, problem)
    if assessment:
        for finding in replace(report, optimized=None).findings:
            yield from terminal.finding_rows(assessment, finding)


def parts(line: str) -> list[Part]:
    """From the colours of a terminal."""
    from rich.ansi import AnsiDecoder
    from rich.style import Style as Look

    text = AnsiDecoder().decode_line(line)
    styles: list[Style | None] = [None] * len(text.plain)
    for start, end, look in text.spans:
        assert isinstance(look, Look)
        weight: Style | None = "muted" if look.dim else "title" if look.bold else None
        style = _STYLES.get(look.color.number) if look.color else weight
        styles[start:end] = [_IN_A_DIFF.get((text.plain[start], style), style)] * (end - start)
    runs = groupby(zip(text.plain, styles, strict=True), key=lambda letter: letter[1])
    return [Part(text="".join(letter for letter, _ in run), style=style) for style, run in runs]


def wrapped(line: list[Part]) -> str:
    """For an editor that would cut it short. A quoted line stays whole, above its carets."""
    text = "".join(part.text for part in line)
    if len(text) <= _FILE_WIDTH or line[0].style == "frame":
        return text
    indent = " " * (len(text) - len(text.lstrip()) + 2)
    return textwrap.fill(
        text, _FILE_WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
