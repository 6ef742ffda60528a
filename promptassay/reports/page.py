"""`--format html`: one page with no script, that loads nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from rapidfuzz.distance import Indel

from promptassay.judge.scoring import score_cases
from promptassay.protocol.assessment import Assessment
from promptassay.protocol.comparison import CONFLICTS
from promptassay.protocol.evaluation import CaseResult
from promptassay.reports.file_report import FileReport, shown_path
from promptassay.reports.marks import Mark, marks
from promptassay.reports.plots import HEIGHT, WIDTH, Plot, Point
from promptassay.reports.terminal import spend
from promptassay.text.lines import plain
from promptassay.text.prose import printable
from promptassay.text.secrets import known_secrets
from promptassay.text.spans import Edit, apply

_WORD = re.compile(r"\s+|[^\W\u3040-\u9fff]+|.", re.S)
_PASSES = re.compile(r"(\d+)/(\d+) pass")
_LONGEST_OUTPUT = 6000
_ORDER = ("error", "fail", "unscored", "pass")


@dataclass(frozen=True)
class _Row:
    results: Sequence[CaseResult]
    """The prompt's own, then each other's."""
    outputs: Sequence[Sequence[tuple[str, bool]]]
    """In pieces, each with whether it differs."""

    @property
    def statuses(self) -> list[str]:
        """An earlier version is never called for a case that was added since."""
        return [
            "quoted" if case.quoted else "not run" if case.error == "" else case.status
            for case in self.results
        ]

    @property
    def differs(self) -> bool:
        return len(set(self.statuses) - {"quoted", "not run"}) > 1


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "page_parts"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals |= {"CONFLICTS": CONFLICTS, "WIDTH": WIDTH, "HEIGHT": HEIGHT}
    environment.globals |= {"shown_path": shown_path, "spend": spend}
    return environment.get_template("page.html")


def render(reports: Sequence[FileReport]) -> str:
    files = []
    for report in reports:
        found, result = list(marks(report)), _result(report)
        files.append(
            {
                "report": report,
                "result": result,
                "lines": list(_lines(report, found)),
                "elsewhere": [
                    mark
                    for mark in found
                    if report.new_text or mark.place.source.path != report.path
                ],
                "rows": _rows(report, result) if result else [],
                "plots": [plot for plot in _plots(report) if len(plot.points) > 1],
            }
        )
    return _template().render(files=files)


def _result(report: FileReport) -> Assessment | None:
    """For a rewrite, the new text's cases beside the old one's."""
    before = report.assessment
    if not (before and report.rewrite and report.rewrite.draft):
        return report.evaluated
    if not report.cases:
        return None
    new = {
        "cases": report.cases,
        "score": score_cases(report.cases),
        "version": report.rewrite.version,
    }
    return before.model_copy(update=new | {"others": {"before": before.cases}, "comparison": None})


def _lines(
    report: FileReport, found: Sequence[Mark]
) -> Iterator[tuple[str, list[Mark], list[str]]]:
    """The prompt's lines, each with the findings that begin on it and what blame says of it."""
    own = [m for m in found if m.place.source.path == report.path and not report.new_text]
    result = report.assessment or report.blame
    source = result.prompt if result else own[0].place.source if own else None
    text = report.new_text or (source.text if source else "")
    blamed = report.blame.instructions if report.blame else []
    at = [(plain(text[: entry.span.end]).count("\n"), entry.label) for entry in blamed]
    starts = [(mark.place.range.start.line, mark) for mark in own]
    for _, span in known_secrets(text):  # a private key has many lines, which must stay
        text = apply(text, [Edit(span, re.sub(r"\S", "*", span.of(text)))])
    for number, line in enumerate(plain(text).rstrip("\n").split("\n") if text else ()):
        here = [mark for start, mark in starts if start == number]
        yield report.masked(line), here, [label for end, label in at if end == number]


def _rows(report: FileReport, result: Assessment) -> list[_Row]:
    """Those that changed come first, then those that fail."""
    rows = []
    for results in zip(result.cases, *result.others.values(), strict=True):
        said = [_WORD.findall(_shown(report, case)) for case in results]
        # The prompt's own reply is held against the next, and each other against it.
        outputs = [_marked(own, said[min(not n, len(said) - 1)]) for n, own in enumerate(said)]
        rows.append(_Row(results, outputs))
    return sorted(
        rows, key=lambda r: (r.results[0].quoted, not r.differs, _ORDER.index(r.results[0].status))
    )


def _shown(report: FileReport, case: CaseResult) -> str:
    text = report.masked(case.output or "")
    return text[:_LONGEST_OUTPUT] + "…" * (len(text) > _LONGEST_OUTPUT or case.stopped_early)


def _marked(own: list[str], other: list[str]) -> list[tuple[str, bool]]:
    if not other:
        return [("".join(own), False)]
    steps = (step for step in Indel.opcodes(own, other) if step.src_end > step.src_start)
    return [("".join(own[s.src_start : s.src_end]), s.tag != "equal") for s in steps]


def _plots(report: FileReport) -> Iterator[Plot]:
    if report.optimized and (state := report.optimized.state).start:
        levels = [("start", state.start, not state.accepted)]
        levels += [(str(r.number), r.result, r is state.accepted) for r in state.rounds if r.result]
        scored = [(name, level, best) for name, level, best in levels if level.score is not None]
        series = [Point(name, n, at.score or 0, best) for n, (name, at, best) in enumerate(scored)]
        sizes = [Point(name, at.tokens, at.score or 0, best) for name, at, best in scored]
        yield Plot("Accepting cases' score by round", "round", series, is_series=True)
        yield Plot("Score against the prompt's length", "tokens", sizes, is_series=False)
        return
    counts = ((v, _PASSES.match(v.summary)) for v in reversed(report.versions[:40]))
    shares = [(v, 100 * int(found[1]) / int(found[2])) for v, found in counts if found]
    series = [Point(f"v{v.version}", n, y, v.current) for n, (v, y) in enumerate(shares)]
    yield Plot("Percent passed by version", "version", series, is_series=True)
    if report.assessment and (compared := report.assessment.comparison):
        slots = [
            Point(entry.slot, entry.length_cost, 100 * entry.quality, entry.recommended)
            for entry in compared.ranking.objectives
            if entry.quality is not None
        ]
        yield Plot("Quality against length cost", "words", slots, is_series=False)
