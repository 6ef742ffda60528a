"""Lines and columns as LSP defines them: only LF, CRLF and CR end a line."""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import Literal

from promptassay.text.patterns import lazy
from promptassay.text.spans import Span

Encoding = Literal["utf-8", "utf-16", "utf-32"]

BOM = "\ufeff"
LINE_END = lazy(r"\r\n|\r|\n")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class LineIndex:
    """Converts between offsets and (line, column), with columns in an encoding's code units."""

    def __init__(self, text: str, encoding: Encoding = "utf-32", *, hide_bom: bool = False) -> None:
        """With `hide_bom`, columns are those of an editor, which shows no byte-order mark."""
        self.text = text
        self._codec, self._unit = _CODECS[encoding]
        first = int(hide_bom and text.startswith(BOM))
        lines = with_line_feeds(text).split("\n")
        self._starts = [first, *accumulate([len(line) + 1 for line in lines[:-1]])]

    def line(self, number: int) -> Span:
        """A line without its line end."""
        start = self._starts[number]
        end = LINE_END.search(self.text, start)
        return Span(start, end.start() if end else len(self.text))

    def position(self, offset: int) -> tuple[int, int]:
        number = max(bisect_right(self._starts, offset) - 1, 0)
        return number, self._width(self.text[self._starts[number] : offset])

    def offset(self, line: int, column: int) -> int:
        """Positions past the end of a line or of the text fall back to that end."""
        if line >= len(self._starts):
            return len(self.text)
        span = self.line(line)
        text = span.of(self.text)[:column]
        fitting = bisect_right(range(len(text) + 1), column, key=lambda n: self._width(text[:n]))
        return span.start + fitting - 1

    def _width(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._unit


def split_lines(text: str) -> list[str]:
    """Lines with their line ends."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def line_start(text: str, offset: int) -> int:
    start = text.rfind("\n", 0, offset) + 1
    return text.rfind("\r", start, offset) + 1 or start


def line_end(text: str, offset: int) -> int:
    end = LINE_END.search(text, offset)
    return end.start() if end else len(text)


def plain(text: str) -> str:
    """The text as a model sees it, however the file was saved."""
    return text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")


def with_line_feeds(text: str) -> str:
    """Every line ends in a line feed, and offsets are unchanged."""
    return text.replace("\r\n", " \n").replace("\r", "\n")


def with_line_ends_of(model: str, text: str) -> str:
    first = LINE_END.search(model)
    return LINE_END.sub(first[0] if first else "\n", text)
