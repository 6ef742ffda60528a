"""Sentences, words and code in Markdown-like prose."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from promptassay.text.patterns import lazy
from promptassay.text.spans import Span
from promptassay.text.stretches import line_matches

# Scripts written without spaces: each character counts as a word.
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"
_WORD = lazy(rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])\w|(?<=\w)['’-](?=\w))+")
_FENCE = lazy(r"[\r\n][ \t]*+(`{3,}|~{3,})([^\r\n`]*)(?![^\r\n])")
_INLINE_CODE = lazy(r"`[^`\r\n]+`")
# A line, with the following ones that begin in lower case: a sentence wrapped by hand.
_WRAPPED = lazy(r"\S[^\r\n]*(?:(?<![.:!?>}])(?:\r\n|\r|\n)[ \t]*[a-z0-9(](?![.)] )[^\r\n]*)*")
_MARKER = lazy(r"(?:[-*+•>]|#+|\d+[.)])\s+")
_ABBREVIATIONS = r"e\.g i\.e vs max min Mr Mrs Ms Dr Prof St [A-Z]\.[A-Z] [ap]\.m".split()
_STOP = lazy(
    r"(?:[!?]|\."
    + "".join(rf"(?<!\b{short}\.)" for short in _ABBREVIATIONS)
    + r")[\"'”)*]*(?=\s)(?!\s+[a-z])|[。！？]"
)
_CONTROL = lazy(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

FUNCTION_WORDS = frozenset(
    "a an the and or but of to in on at for with from by as is are was be been it its this that "
    "these those you your i my me we our they their he she do does have has will can should "
    "would what which who how if then than so into about any all".split()
)


def words(text: str) -> list[str]:
    """Case-folded words."""
    return _WORD.findall(text.casefold())


def content_words(text: str) -> set[str]:
    return set(words(text)) - FUNCTION_WORDS


def is_unspaced(text: str) -> bool:
    return re.search(f"[{_UNSPACED}]", text) is not None


@lru_cache(maxsize=2)
def code_blocks(text: str) -> tuple[Span, ...]:
    """Fenced blocks. One that is never closed runs to the end."""
    blocks, opening = [], None
    fenced = "```" in text or "~~~" in text
    for fence in line_matches(_FENCE, f"\n{text}") if fenced else ():
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2].strip():
            blocks.append(Span(opening.start(1) - 1, fence.end(1) - 1))
            opening = None
    return (*blocks, Span(opening.start(1) - 1, len(text))) if opening else tuple(blocks)


def without_code(text: str) -> str:
    """The text with blocks and inline code blanked out. Offsets are unchanged."""
    text = blank(text, code_blocks(text))
    return _INLINE_CODE.sub(lambda code: " " * len(code[0]), text)


def blank(text: str, spans: Iterable[Span], fill: str = "\n") -> str:
    """The text with `spans` overwritten. Offsets are unchanged."""
    pieces, done = [], 0
    for span in sorted(spans, key=lambda span: span.start):
        start = max(span.start, done)
        pieces += [text[done:start], fill * (span.end - start)]
        done = max(done, span.end)
    return "".join([*pieces, text[done:]])


def sentences(text: str) -> Iterator[Span]:
    """Sentences, without list or heading markers."""
    for line in _WRAPPED.finditer(text):
        marker = _MARKER.match(text, line.start(), line.end())
        start = marker.end() if marker else line.start()
        for end in [*(stop.end() for stop in _STOP.finditer(text, start, line.end())), line.end()]:
            if (span := trimmed(text, Span(start, end))).end > span.start:
                yield span
            start = end


def trimmed(text: str, span: Span) -> Span:
    passage = span.of(text)
    start = span.end - len(passage.lstrip())
    return Span(start, start + len(passage.strip()))


def printable(text: str) -> str:
    """Without the control characters that move a cursor or reorder what is shown."""
    return _CONTROL.sub("\ufffd", text)


def excerpt(text: str, limit: int = 160) -> str:
    """The start of a text, on one line."""
    line = printable(" ".join(text[: limit * 4].split()))
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def tokens(text: str) -> int:
    """A rough count."""
    return len(text.encode(errors="replace")) // 4
