"""The parts of a prompt that can be taken out one at a time, and the text without them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from promptassay.checks.instructions import example_passages, example_turns, folded
from promptassay.prompt.model import Prompt
from promptassay.text.diff import diff
from promptassay.text.lines import BOM, line_end, line_start
from promptassay.text.prose import blank, code_blocks, sentences, trimmed, words
from promptassay.text.spans import Edit, Span, apply

# A heading, a caption such as "Message:", or a tag on its own gives structure, and no instruction.
_STRUCTURE = re.compile(r"</?[\w-]+[^<>]*>|(?:\S+ ?){1,3}[:：]")
_BULLET = re.compile(r"[ \t]*(?:(?:[-*+•>]|\d+[.)])[ \t]+)?")
_BLANK_LINES = re.compile(r"(?:[ \t]*(?:\r\n|\r|\n))*")
_OWN_WORDS = 4


@dataclass(frozen=True)
class Part:
    span: Span
    kept: str = ""
    """The variables in it, which stay."""


def parts(prompt: Prompt) -> list[Part]:
    """Each sentence, example and code block, in order."""
    return sorted({part for own in prompt.variants for part in _parts(own)}, key=lambda p: p.span)


def _parts(prompt: Prompt) -> Iterator[Part]:
    logic = [tag.span for tag in prompt.tags if tag.kind != "variable"]
    variables = [tag.span for tag in prompt.tags if tag.kind == "variable"]
    text = blank(prompt.unmarked, [*example_turns(prompt), *logic])
    tagged = [span for span in example_passages(folded(text)) if text[span.start] == "<"]
    blocks = [*tagged, *code_blocks(blank(text, tagged))]
    for block in blocks:
        if not any(map(block.overlaps, [*variables, *logic])):
            yield Part(trimmed(text, block))
    yield from _exchanges(prompt)
    own = blank(text, variables, " ")
    for span in sentences(blank(text, blocks)):
        inside = [variable for variable in variables if span.overlaps(variable)]
        is_heading = text[line_start(text, span.start) : span.start].lstrip().startswith("#")
        enough = len(words(span.of(own))) >= (_OWN_WORDS if inside else 1)
        whole = all(map(span.contains, inside))
        if enough and whole and not (is_heading or _STRUCTURE.fullmatch(span.of(text))):
            yield Part(span, " ".join(map(prompt.say, inside)))


def _exchanges(prompt: Prompt) -> Iterator[Part]:
    """An example in turns: the user's words, the answer, and the marker that opens the next."""
    shown, turns = example_turns(prompt), prompt.turns
    for (_, asked), (role, answer), (then, rest) in zip(turns, turns[1:], turns[2:], strict=False):
        given = next((span for span in shown if asked.contains(span)), None)
        if given and (role, then) == ("model", "user") and not prompt.scalars:
            span = trimmed(prompt.text, Span(given.start, rest.start))
            if answer in shown and all(
                t.kind == "role" for t in prompt.tags if span.overlaps(t.span)
            ):
                yield Part(span)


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
