"""A prompt's instructions, read only as far as someone asks for them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache

from promptassay.checks.derived.grammar import HOLE
from promptassay.checks.derived.outline import Outline
from promptassay.checks.derived.sentence import LONGEST, Sentence, prepared, whole_sentences
from promptassay.checks.instructions import folded, not_instructions
from promptassay.prompt.model import Prompt
from promptassay.text.patterns import lazy
from promptassay.text.prose import blank, code_blocks
from promptassay.text.spans import Span, occurrences
from promptassay.text.stretches import by_stretch

# The end of a line, unless the next one goes on with a sentence that was wrapped by hand.
_BREAK = lazy(r"\n(?:\n+|(?![ \t]*+[a-z0-9(](?![.)] )))")
_ENTRY = lazy(r"\s*\n(?P<indent>[ \t]*+)(?P<marker>(?:[-*•]|\d+[.)]) +)?(?P<entry>[^\n]+)")
_NEARBY = 45
_LONGEST_LIST = 200


class Reading:
    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt
        self.lower = folded(prompt.unmarked)
        """The whole prompt, folded."""
        self.code = code_blocks(prompt.unmarked)
        prose = blank(self.lower, self.code)
        self.examples = not_instructions(prompt, prose)
        """Passages that show or quote, and do not instruct."""
        self.orders = blank(prose, self.examples)
        """The folded prompt with nothing but its instructions."""
        self.outline = Outline(self.orders, prompt)
        self._variables = [tag.span for tag in prompt.tags if tag.kind == "variable"]
        self._variable_starts = [span.start for span in self._variables]
        self._lines: dict[int, list[Sentence]] = {}

    @cached_property
    def _text(self) -> str:
        logic = [tag.span for tag in self.prompt.tags if tag.kind == "logic"]
        return blank(self.prompt.unmarked, [*self.code, *self.examples, *logic])

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(end.end() for end in _BREAK.finditer(self._text)), len(self._text) + 1]

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [s for index in range(len(self._starts) - 1) for s in self._line(index)]

    def mentioning(self, cues: tuple[str, ...], near: re.Pattern[str] | None) -> list[Sentence]:
        """The sentences that hold one of the cues, with a match of `near` close to it."""
        found: dict[int, Sentence] = {}
        for start, places in by_stretch(_places, self.orders, cues):
            for cue in places:
                at, end = start + cue.start, start + cue.end
                if (not near or self._is_near(near, at, end)) and (sentence := self.at(at)):
                    found[sentence.span.start] = sentence
        return [found[start] for start in sorted(found)]

    def at(self, offset: int) -> Sentence | None:
        line = self._line(bisect_right(self._starts, offset) - 1)
        index = bisect_right(line, offset, key=lambda sentence: sentence.span.start) - 1
        return line[index] if index >= 0 and offset < line[index].span.end else None

    def entries_below(self, sentence: Sentence) -> Iterator[tuple[str, bool]]:
        """The lines of the block that follows a sentence, and whether each has a list marker."""
        at, first = sentence.span.end, None
        for _ in range(_LONGEST_LIST):
            if not (line := _ENTRY.match(self.lower, at)):
                return
            indent = len(line["indent"])
            apart = line[0].count("\n") > 1 and not line["marker"]
            first, at = first or line, line.end()
            if indent > len(first["indent"]):
                continue
            alike = indent == len(first["indent"]) and bool(line["marker"]) == bool(first["marker"])
            if line is not first and (apart or not alike):
                return
            span = Span(*line.span("entry"))
            yield prepared(span, self.say(span)[:LONGEST]).text, bool(line["marker"])

    def shows(self, at: int) -> bool:
        """Whether the line that begins at `at` stands among the examples."""
        return not self.orders[at : at + 40].partition("\n")[0] and self.lower[at] != "\n"

    def say(self, span: Span) -> str:
        """A passage as the model reads it, with `HOLE` for each variable."""
        said = self.prompt.say(span)
        index = bisect_left(self._variable_starts, span.start)
        if index == (end := bisect_left(self._variable_starts, span.end, index)):
            return said
        for variable in sorted({*map(self.prompt.say, self._variables[index:end])}, key=len)[::-1]:
            said = said.replace(variable, HOLE)
        return said

    def _is_near(self, near: re.Pattern[str], start: int, end: int) -> bool:
        start = max(0, start - _NEARBY)
        behind = min(start, 1)  # for a pattern that begins at the edge of a word
        return _holds(near, self.orders[start - behind : end + _NEARBY], behind)

    def _line(self, index: int) -> list[Sentence]:
        if index not in self._lines:
            start, line = self._starts[index], []
            previous = None
            for place in whole_sentences(self._text[start : self._starts[index + 1]].rstrip()):
                if place.end - place.start < LONGEST:
                    span = place.shifted(start)
                    line.append(previous := prepared(span, self.say(span), previous))
            self._lines[index] = line
        return self._lines[index]


def _places(stretch: str, cues: tuple[str, ...]) -> list[Span]:
    return [place for cue in cues if cue in stretch for place in occurrences(stretch, cue)]


@lru_cache(maxsize=4096)
def _holds(pattern: re.Pattern[str], passage: str, start: int) -> bool:
    return pattern.search(passage, start) is not None
