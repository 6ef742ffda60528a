"""The sentences of a prompt that instruct: not its examples, its code or its conditional parts."""

import re
from collections.abc import Iterator

from promptassay.prompt.model import Prompt
from promptassay.text.lines import line_start, with_line_feeds
from promptassay.text.patterns import lazy
from promptassay.text.prose import blank, code_blocks, sentences, trimmed
from promptassay.text.spans import Span
from promptassay.text.stretches import line_matches

_BLANK_LINE = lazy(r"\n[ \t]*\r?\n")
# A pattern that begins with a line end, not with `^`, is searched several times faster.
_HEADING = lazy(r"\n[ \t]*+(#{1,6})(?![#!])([^\n]*)")
_CAPTION = lazy(
    r"""\n[ \t*]*+(?:(?:for|an?|good|bad|some|here\ is|here's|here\ are)\ ){0,2}
        (?:example|sample)s?\b[^\n:.]{0,30}:""",
    re.X,
)
_GAP = lazy(r"[\s*]*")
_QUOTATION = lazy(r"\n[ \t]*+>[^\n]*")
_EXAMPLE = lazy(r"\b(?:examples?|samples?|few.shot)\b")
_EXAMPLE_TAG = lazy(r"<((?:(?:good|bad)[_-])?(?:example|sample)[\w-]{0,30})[^<>\n]{0,200}>")
_MATERIAL = lazy(r"<(document|article|email|transcript|passage)>[^<]*+</\1>")


def folded(text: str) -> str:
    """The text in lower case, with every line ending in a line feed. Offsets are unchanged."""
    return with_line_feeds(text.replace("İ", "i").lower())


def headings(lower: str) -> list[tuple[int, int, str]]:
    """The offset, level and words of each heading in a folded text."""
    found = line_matches(_HEADING, f"\n{lower}")
    return [(h.start(), len(h[1]), h[2].strip("#*: \t")) for h in found]


def example_turns(prompt: Prompt) -> list[Span]:
    """The model's turns, and the user's words that they answer."""
    turns, found = prompt.turns, []
    for index, (role, span) in enumerate(turns):
        if role != "model":
            continue
        found.append(span)
        if index and turns[index - 1][0] != "system":
            asked = trimmed(prompt.unmarked, turns[index - 1][1])
            if index == 1:  # the first turn also holds the instructions
                breaks = list(_BLANK_LINE.finditer(prompt.unmarked, asked.start, asked.end))
                start = breaks[-1].end() if breaks else line_start(prompt.unmarked, asked.end)
                asked = Span(max(start, asked.start), asked.end)
            found.append(asked)
    return found


def example_passages(lower: str) -> list[Span]:
    """What a tag, a heading or a caption marks as examples in a folded text."""
    if "ample" not in lower and "shot" not in lower:
        return []
    return [*_tagged(lower), *_headed(lower), *_captioned(lower)]


def _tagged(lower: str) -> Iterator[Span]:
    at = 0
    while tag := _EXAMPLE_TAG.search(lower, at):
        closing = lower.find(f"</{tag[1]}>", tag.end())
        at = len(lower) if closing < 0 else closing + len(tag[1]) + 3
        yield Span(tag.start(), at)


def _headed(lower: str) -> Iterator[Span]:
    opened: tuple[int, int] | None = None
    for start, level, title in [*headings(lower), (len(lower), 0, "")]:
        # Under the title, as under any heading of the first level, rules may follow the examples.
        if opened and (level <= opened[1] or (opened[1] == 1 and not _EXAMPLE.search(title))):
            yield Span(opened[0], start)
            opened = None
        if not opened and _EXAMPLE.search(title):
            opened = start, level


def _captioned(lower: str) -> Iterator[Span]:
    text, at = f"\n{lower}", 0
    for caption in line_matches(_CAPTION, text):
        if caption.start() >= at and (gap := _GAP.match(text, caption.end())):
            end = _BLANK_LINE.search(text, gap.end())
            at = end.start() if end else len(text)
            yield Span(caption.start(), at - 1)


def not_instructions(prompt: Prompt, lower: str) -> list[Span]:
    """Examples and quoted material. `lower` is the folded prompt without its code blocks."""
    return [
        *example_turns(prompt),
        *example_passages(lower),
        *(Span(line.start(), line.end() - 1) for line in line_matches(_QUOTATION, f"\n{lower}")),
        *(Span(*material.span()) for material in _MATERIAL.finditer(lower)),
    ]


def instructions(prompt: Prompt) -> list[Span]:
    """Sentences that hold for every input, in order."""
    text = blank(prompt.unmarked, code_blocks(prompt.unmarked))
    hidden = [*not_instructions(prompt, folded(text)), *prompt.conditionals]
    return list(sentences(blank(text, hidden)))
