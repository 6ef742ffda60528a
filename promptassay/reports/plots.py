"""The plots of a report, and where their points go. The page draws them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from promptassay.protocol.optimization import Optimization
from promptassay.reports.file_report import FileReport

WIDTH, HEIGHT = 420, 190
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 34, 22, 40
_LABELLED = 10
_PASSES = re.compile(r"(\d+)/(\d+) pass")


class Point(NamedTuple):
    label: str
    x: float
    y: float
    """From 0 to 100."""
    stands_out: bool = False


@dataclass(frozen=True)
class Plot:
    title: str
    across: str
    points: Sequence[Point]
    is_series: bool
    """The points follow each other, and their labels are on the axis."""

    @property
    def description(self) -> str:
        def said(p: Point) -> str:
            return f"{p.label}: {p.y:.0f}" + f" at {p.x:g} {self.across}" * (not self.is_series)

        return f"{self.title}. {'; '.join(map(said, self.points))}."

    @property
    def placed(self) -> list[Point]:
        """In the picture's own units. Of a long series, only some keep their label."""
        every = -(-len(self.points) // _LABELLED)
        return [
            Point(p.label * (n % every == 0), self.left_of(p.x), self.top_of(p.y), p.stands_out)
            for n, p in enumerate(self.points)
        ]

    @property
    def ends(self) -> list[float]:
        return sorted({min(p.x for p in self.points), max(p.x for p in self.points)})

    def left_of(self, x: float) -> float:
        low, high = self.ends[0], self.ends[-1]
        share = (x - low) / (high - low) if high > low else 0.5
        return round(_LEFT + share * (WIDTH - _LEFT - _RIGHT), 1)

    def top_of(self, y: float) -> float:
        return round(_TOP + (1 - y / 100) * (HEIGHT - _TOP - _BOTTOM), 1)


def by_round(state: Optimization) -> Iterator[Plot]:
    levels = [("start", state.start, not state.accepted)] if state.start else []
    levels += [(str(r.number), r.result, r is state.accepted) for r in state.rounds if r.result]
    scored = [(name, level, best) for name, level, best in levels if level.score is not None]
    series = [Point(name, n, at.score or 0, best) for n, (name, at, best) in enumerate(scored)]
    sizes = [Point(name, at.tokens, at.score or 0, best) for name, at, best in scored]
    yield Plot("Accepting cases' score by round", "round", series, is_series=True)
    yield Plot("Score against the prompt's length", "tokens", sizes, is_series=False)


def plots_of(report: FileReport) -> Iterator[Plot]:
    if report.optimized:
        yield from by_round(report.optimized.state)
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
