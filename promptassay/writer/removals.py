"""A prompt's text without some of its parts."""

from collections.abc import Sequence

from promptassay.prompt.model import Prompt
from promptassay.text.diff import diff
from promptassay.text.lines import BOM, line_end, line_start
from promptassay.text.patterns import lazy
from promptassay.text.prose import trimmed
from promptassay.text.spans import Edit, Span, apply
from promptassay.writer.parts import Part

_BULLET = lazy(r"[ \t]*(?:(?:[-*+•>]|\d+[.)])[ \t]+)?")
_BLANK_LINES = lazy(r"(?:[ \t]*(?:\r\n|\r|\n))*")


def without(prompt: Prompt, gone: Sequence[Part]) -> str:
    """The file's text. Raises if a YAML string cannot be changed so."""
    scalars = [scalar for own in prompt.variants for scalar in own.scalars]
    if not scalars:
        return _cut(prompt.text, gone)
    edits = []
    for scalar in {scalar.span: scalar for scalar in scalars}.values():
        inside = [
            Part(scalar.in_value(p.span), p.kept) for p in gone if scalar.span.overlaps(p.span)
        ]
        if inside:
            value = scalar.value.rstrip()
            edits += scalar.edits(prompt.text, diff(value, _cut(value, inside)))
    return apply(prompt.text, edits)


def _cut(text: str, gone: Sequence[Part]) -> str:
    """From the end, so that the spans before each cut still hold."""
    for part in sorted(gone, key=lambda part: part.span, reverse=True):
        text = apply(
            text, [Edit(part.span if part.kept else _with_space(text, part.span), part.kept)]
        )
    return text


def _with_space(text: str, span: Span) -> Span:
    """With the bullet, line or gap that would otherwise be left over."""
    start, end = line_start(text, span.start), line_end(text, span.end)
    start += text.startswith(BOM, start)
    if text[span.end : end].strip():
        return Span(span.start, trimmed(text, Span(span.end, end)).start)
    if not _BULLET.fullmatch(text, start, span.start):
        return Span(start + len(text[start : span.start].rstrip()), span.end)
    before = len(text[:start].rstrip())
    gap_before, gap_after = text[before:start], _BLANK_LINES.match(text, end)
    assert gap_after
    # Of the two gaps around the line, the wider stays, unless that would begin or end the text.
    is_first, is_last = not text[:start].strip(BOM).strip(), not text[end:].strip()
    if is_first or (not is_last and len(gap_before) >= len(gap_after[0])):
        return Span(start, max(gap_after.end(), end))
    return Span(before, end)
