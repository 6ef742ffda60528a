"""Spans of text, and edits to them."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, order=True, slots=True)
class Span:
    """The half-open interval [start, end)."""

    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def shifted(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by)

    def overlaps(self, other: "Span") -> bool:
        """They share a character, or one is empty and strictly inside the other."""
        return self.start < other.end and other.start < self.end

    def touches(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end

    def contains(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end


@dataclass(frozen=True, slots=True)
class Edit:
    span: Span
    text: str

    @staticmethod
    def insert(offset: int, text: str) -> "Edit":
        return Edit(Span(offset, offset), text)


def apply(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that were all made for `text`. Insertions at one offset keep their order."""
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: edit.span):
        if edit.span.start < done:
            raise ValueError("edits overlap")
        pieces += [text[done : edit.span.start], edit.text]
        done = edit.span.end
    return "".join([*pieces, text[done:]])


class Regions:
    """Spans that may nest or repeat, and a quick way to the one around a place."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._outermost: list[Span] = []
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):
            if not self._outermost or span.end > self._outermost[-1].end:
                self._outermost.append(span)
        self._starts = [span.start for span in self._outermost]

    def around(self, span: Span) -> Span | None:
        """An outermost one that contains it."""
        index = bisect_right(self._starts, span.start) - 1
        return (
            self._outermost[index] if index >= 0 and self._outermost[index].contains(span) else None
        )


def occurrences(text: str, passage: str, within: Span | None = None) -> list[Span]:
    """Every place where `passage` stands, overlapping ones included."""
    start, end = (within.start, within.end) if within else (0, len(text))
    found = []
    while passage and (start := text.find(passage, start, end)) >= 0:
        found.append(Span(start, start + len(passage)))
        start += 1
    return found


def find_quote(text: str, quote: str, within: Span) -> list[Span]:
    """Where a model's quote stands. Models re-wrap lines, so white space need not match."""
    if not quote.strip():
        return []
    if exact := occurrences(text, quote, within):
        return exact
    pattern = re.compile(r"\s+".join(map(re.escape, quote.split())))
    return [Span(*found.span()) for found in pattern.finditer(text, within.start, within.end)]
