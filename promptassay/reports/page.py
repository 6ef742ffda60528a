"""`--format html`: one page with no script, that loads nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from rapidfuzz.distance import Indel

from promptassay.judge.scoring import score_cases
from promptassay.protocol import commands
from promptassay.protocol.assessment import Assessment, Patch
from promptassay.protocol.comparison import CONFLICTS
from promptassay.protocol.evaluation import CaseResult
from promptassay.reports.file_report import FileReport, shown_path
from promptassay.reports.marks import Mark, lines_of, marks
from promptassay.reports.plots import HEIGHT, WIDTH, Plot, plots_of
from promptassay.reports.terminal import spend
from promptassay.text.lines import plain
from promptassay.text.prose import printable
from promptassay.text.secrets import known_secrets
from promptassay.text.spans import Edit, apply

_WORD = re.compile(r"\s+|[^\W\u3040-\u9fff]+|.", re.S)
_LONGEST_OUTPUT = 6000
_LONGEST_UNFOLDED = 12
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


class _Line(NamedTuple):
    text: str
    gutter: str
    marks: Sequence[Mark] = ()
    """The findings that begin on it."""
    labels: Sequence[str] = ()
    """What blame says of it."""
    change: Literal["", "added", "removed"] = ""


@dataclass(frozen=True)
class LaidOut:
    """What the templates show of one file."""

    report: FileReport
    result: Assessment | None
    lines: Sequence[_Line]
    elsewhere: Sequence[Mark]
    rows: Sequence[_Row]
    plots: Sequence[Plot]

    @property
    def outcome(self) -> str:
        report, word = self.report, ("pass", "fail", "error")[self.report.exit_status]
        if (run := report.optimized) and run.state.reason == "cancelled":
            return "cancelled"
        if run and word != "error":
            confirmed = (
                "shorter" if run.state.shorten else run.state.verdict and run.state.verdict.outcome
            )
            return (confirmed or "unconfirmed") if run.text else "unchanged"
        is_review = self.result and self.result.type == "prompt-only" and report.gate is None
        return "reviewed" if is_review and word == "pass" else word

    @property
    def stretches(self) -> Iterator[tuple[bool, list[_Line]]]:
        """The lines, with whether each run of them is long and has nothing to say."""
        told = [n for n, line in enumerate(self.lines) if line.marks or line.labels or line.change]
        near = {n + step for n in told for step in range(-2, 3)}
        for is_near, run in groupby(enumerate(self.lines), lambda entry: entry[0] in near):
            lines = [line for _, line in run]
            yield not is_near and len(lines) > _LONGEST_UNFOLDED, lines

    def patches_for(self, mark: Mark) -> list[tuple[Patch, str, str]]:
        """Each with the text that it takes out and the text that it puts in."""
        if not (assessment := self.report.assessment):
            return []
        text, hide = assessment.prompt.text, self.report.masked
        return [
            (patch, hide(patch.edit.span.of(text)).strip(), hide(patch.new_text).strip())
            for patch in assessment.patches
            if mark.id in patch.finding_ids
        ]


@cache
def templates() -> Environment:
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
    environment.globals |= {"commands": commands, "offers": None, "actions": None}
    return environment


def render(reports: Sequence[FileReport]) -> str:
    return templates().get_template("page.html").render(files=[*map(laid_out, reports)])


def laid_out(report: FileReport) -> LaidOut:
    found, result = list(marks(report)), _result(report)
    own = [m for m in found if m.place.source.path == report.path and not report.new_text]
    return LaidOut(
        report,
        result,
        list(_changed_lines(report) if report.new_text else _lines(report, own)),
        [mark for mark in found if report.new_text or mark.place.source.path != report.path],
        _rows(report, result) if result else [],
        [plot for plot in plots_of(report) if len(plot.points) > 1],
    )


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


def _lines(report: FileReport, own: Sequence[Mark]) -> Iterator[_Line]:
    result = report.assessment or report.blame
    text = result.prompt.text if result else own[0].place.source.text if own else ""
    starts, ends = defaultdict(list), defaultdict(list)
    for mark in own:
        starts[mark.place.range.start.line].append(mark)
    for entry in report.blame.instructions if report.blame else ():
        ends[lines_of(text).position(entry.span.end)[0]].append(entry.label)
    for number, line in enumerate(_hidden(report, text)):
        yield _Line(line, str(number + 1), starts[number], ends[number])


def _changed_lines(report: FileReport) -> Iterator[_Line]:
    before = report.assessment.prompt.text if report.assessment else ""
    old = _hidden(report, report.optimized.original if report.optimized else before)
    new = _hidden(report, report.new_text or "")
    gone = added = 0
    for same in Indel.opcodes(old, new).as_matching_blocks():  # the last is empty
        yield from (_Line(line, "−", change="removed") for line in old[gone : same.a])
        yield from (_Line(line, "+", change="added") for line in new[added : same.b])
        gone, added = same.a + same.size, same.b + same.size
        yield from (_Line(new[number], str(number + 1)) for number in range(same.b, added))


def _hidden(report: FileReport, text: str) -> list[str]:
    """Its lines, without their secrets."""
    for _, span in known_secrets(text):  # a private key has many lines, which must stay
        text = apply(text, [Edit(span, re.sub(r"\S", "*", span.of(text)))])
    return [report.masked(line) for line in plain(text).rstrip("\n").split("\n") if text]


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
