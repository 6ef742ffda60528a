"""Where the points of a small plot go. The page draws them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

WIDTH, HEIGHT = 420, 190
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 34, 22, 40
_LABELLED = 10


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
