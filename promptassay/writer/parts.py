"""The parts of a prompt that can be taken out whole, leaving the rest well formed."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from promptassay.checks.instructions import example_passages, example_turns, folded
from promptassay.prompt.model import Prompt
from promptassay.text.json_values import json_values
from promptassay.text.lines import line_end, line_start
from promptassay.text.patterns import lazy
from promptassay.text.prose import blank, code_blocks, sentences, trimmed, without_code
from promptassay.text.spans import Span

_TABLE = lazy(r"(?:(?<![^\r\n])[ \t]*\|[^\r\n]*(?:\r\n|\r|\n|$)){2,}")
# These lead into what follows them.
_LEAD = lazy(r"</?[\w-]+[^<>]*>|\*\*[^*.!?]+\*\*|.*[:：][*_]*", re.S)
_FIELD = lazy(r"""^[ \t]*(?:"[^"\n]*"|[a-z_]\w*|[A-Z]\w*(?: \w+){0,2})[*_]*[:：]""", re.M)
_CLAUSE = lazy(r"[^a-z].*[.!?。！？][\"'”)*]*", re.S)
_TEMPLATE = lazy(r"\{[{%#]|[%#]\}")
_TAG = lazy(r"<(/?)([\w-]+)[^<>]*>")
_LONGEST_RUN = 40  # sentences that may be joined to close a bracket


@dataclass(frozen=True)
class Part:
    span: Span
    kept: str = ""
    """The variables in it, which stay."""
    is_data: bool = False
    """Code, JSON or a table."""
    under: int | None = None
    """Where the heading, caption or condition above it begins."""


def parts(prompt: Prompt) -> list[Part]:
    """Each sentence, example, table and block, in order."""
    found = {part for own in prompt.variants for part in _parts(own) if not _is_message(own, part)}
    return sorted(found, key=lambda part: part.span)


def _is_message(prompt: Prompt, part: Part) -> bool:
    """A message in a YAML file may not be empty."""
    return not part.kept and any(part.span.contains(scalar.span) for scalar in prompt.scalars)


def _parts(prompt: Prompt) -> Iterator[Part]:
    logic = [tag.span for tag in prompt.tags if tag.kind != "variable"]
    variables = [tag.span for tag in prompt.tags if tag.kind == "variable"]
    text = blank(prompt.unmarked, [*example_turns(prompt), *logic])
    fixed = blank(" " * len(text), [*variables, *logic], "x")
    conditions = blank(" " * len(text), [t.span for t in prompt.tags if t.kind == "logic"], "x")
    yield from _exchanges(prompt)

    examples = [s for s in example_passages(folded(text)) if not s.of(fixed).strip()]
    blocks = list[Span]()
    for find, is_data in ((lambda _: examples, False), (code_blocks, True), (_data, True)):
        for block in sorted(find(blank(text, blocks))):
            if not (blocks and any(map(block.overlaps, blocks))):
                blocks.append(block)
                if not block.of(fixed).strip():
                    yield Part(trimmed(text, block), is_data=is_data or "{" in block.of(text))

    prose = blank(text, blocks)
    own, starts = (
        without_code(blank(prose, variables, " ")),
        sorted(s.start for s in prompt.conditionals),
    )
    leads: list[int] = []
    for span in _closed(own, list(sentences(prose))):
        line = Span(line_start(text, span.start), line_end(text, span.end))
        if _leads(prose, span, line):
            leads.append(span.start)
            continue
        inside = [v for v in variables if span.overlaps(v)] if span.of(fixed).strip() else []
        whole_line = Span(line_start(prompt.text, span.start), line_end(prompt.text, span.end))
        beside_logic = "x" in whole_line.of(conditions)
        if _is_instruction(span.of(own), bool(inside), beside_logic) and all(
            map(span.contains, inside)
        ):
            under = max(
                [*leads[-1:], *starts[: bisect_right(starts, span.start)][-1:]], default=None
            )
            yield Part(span, " ".join(map(prompt.say, inside)), under=under)


def _data(text: str) -> list[Span]:
    """Tables, and JSON of several lines."""
    values = (span for span, _ in json_values(text) if "\n" in span.of(text))
    return [*values, *(Span(*table.span()) for table in _TABLE.finditer(text))]


def _leads(text: str, span: Span, line: Span) -> bool:
    """A heading, a caption, a tag, or a list's item that has items of its own."""
    before, after = text[line.start : span.start], text[span.end : line.end]
    if before.lstrip().startswith("#") or _LEAD.fullmatch(span.of(text)):
        return True
    below = trimmed(text, Span(line.end, min(line.end + 200, len(text))))
    indent = below.start - line_start(text, below.start)
    is_item = not after.strip() and bool(re.fullmatch(r"\s*(?:[-*+•]|\d+[.)])\s+", before))
    return is_item and below.end > below.start and indent > len(before) - len(before.lstrip())


def _is_instruction(said: str, has_variables: bool, beside_logic: bool) -> bool:
    """Not a field of a record, a stray number, or half of a sentence that logic completes."""
    if not any(map(str.isalpha, said)) or _TEMPLATE.search(said) or not _is_closed(said):
        return False
    is_whole = _CLAUSE.fullmatch(said.strip()) is not None
    field = _FIELD.search(said)
    is_record = field and (not is_whole or not field[0].strip()[0].isupper() or has_variables)
    return not is_record and (is_whole or not beside_logic)


def _closed(text: str, spans: Sequence[Span]) -> Iterator[Span]:
    """Sentences, joined where a bracket, a quote or an emphasis runs on into the next."""
    at = 0
    while at < len(spans):
        start, said = spans[at].start, spans[at].of(text)
        later = range(at, at + 1 if _TAG.fullmatch(said) else min(at + _LONGEST_RUN, len(spans)))
        at = next((n for n in later if _is_closed(text[start : spans[n].end])), at) + 1
        yield Span(start, spans[at - 1].end)


def _is_closed(said: str) -> bool:
    pairs = all(said.count(a) == said.count(b) for a, b in ("()", "[]", "{}", "“”"))
    tags = _TAG.findall(said)
    shut = all(("", name) in tags for slash, name in tags if slash)
    # A tag that is only named is never closed. One that opens the sentence is.
    opened = (first := _TAG.match(said)) and not first[1] and ("/", first[2]) not in tags
    return pairs and shut and not opened and not any(said.count(mark) % 2 for mark in ('"', "**"))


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
