"""A sentence, prepared for matching."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from promptassay.checks.derived.grammar import FILL, HOLE, pattern
from promptassay.checks.instructions import folded
from promptassay.text.patterns import lazy
from promptassay.text.prose import sentences
from promptassay.text.spans import Span

LONGEST = 1500
"""Beyond this a sentence is data, and the patterns would be slow."""
_REMEMBERED = 8192

_QUOTATION = pattern(
    r"""["“”«][^"“”»]+["“”»]|`[^`]+`
        |(?<!\w)['‘](?:[^'’]|(?<=\w)['’](?=\w)){1,200}+['’](?!\w)"""
)
_VARIABLE = lazy(r"\{\{[^{}]*\}\}\}?|\$\{[^{}]*\}|\{[A-Za-z_][\w.]*\}|\$ARGUMENTS\b")
_EMPHASIS = lazy(r"(?<![*\w])\*{1,3}(?=[\w\"'`])|(?<=[^\s*])\*{1,3}(?![*\w])")
_ORNAMENT = lazy(rf"^(?:\[[ x]\]|[^\w\"'`“”‘<≤≥{HOLE}])+")
_QUOTES = '"“”'


@dataclass(frozen=True, eq=False)
class Sentence:
    span: Span
    text: str
    """On one line, without emphasis or a leading symbol, and with `HOLE` for each variable."""
    masked: str
    """`text` in lower case with plain quotation marks, and `FILL` between them."""
    previous: "Sentence | None" = field(default=None, repr=False)
    """The one before it on its line."""

    def quotations(self, start: int, end: int) -> list[str]:
        """What stands in quotation marks in a stretch of the sentence."""
        runs = re.finditer(f"{FILL}+", self.masked[start:end])
        return [self.text[start + run.start() : start + run.end()].strip() for run in runs]

    def unmasked(self, passage: str) -> str:
        """A passage of `masked` with its quotations restored, less their marks."""
        at = self.masked.find(passage) if FILL in passage else -1
        return (
            passage if at < 0 else re.sub("[`\"'“”]", "", self.text[at : at + len(passage)]).lower()
        )


def prepared(span: Span, said: str, previous: Sentence | None = None) -> Sentence:
    return Sentence(span, *_text_and_masked(said), previous)


@lru_cache(maxsize=_REMEMBERED)
def _text_and_masked(said: str) -> tuple[str, str]:
    text = " ".join(said.split())
    if "*" in text:
        text = _EMPHASIS.sub("", text)
    if "{" in text or "$" in text:
        text = _VARIABLE.sub(HOLE, text)
    text = _ORNAMENT.sub("", text)
    return text, _QUOTATION.sub(_mask, folded(text)).replace("’", "'")


def _mask(quotation: re.Match[str]) -> str:
    mark = "`" if quotation[0][0] == "`" else '"'
    return mark + FILL * (len(quotation[0]) - 2) + mark


def whole_sentences(line: str) -> Iterable[Span]:
    """Like `sentences`, but a full stop inside or between quotations ends none."""
    return _of_short_line(line) if len(line) < LONGEST else _whole_sentences(line)


@lru_cache(maxsize=_REMEMBERED)
def _of_short_line(line: str) -> tuple[Span, ...]:
    return tuple(_whole_sentences(line))


def _whole_sentences(line: str) -> Iterator[Span]:
    held: Span | None = None
    quotes = 0
    for span in sentences(line):
        if held and not quotes % 2 and not {line[held.end - 1], line[span.start]} <= {*_QUOTES}:
            yield held
            held = None
        held = Span(held.start, span.end) if held else span
        quotes += sum(line.count(mark, span.start, span.end) for mark in _QUOTES)
    if held:
        yield held
