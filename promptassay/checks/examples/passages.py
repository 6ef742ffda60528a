"""Finds the passages that show what a reply should be."""

import re
import textwrap
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from promptassay.checks.derived.grammar import HOLE, pattern
from promptassay.checks.derived.reading import Reading
from promptassay.text.prose import trimmed
from promptassay.text.spans import Span
from promptassay.text.stretches import line_matches

_REPLY = r"output|response|reply|answer|result|assistant|completion|json|ai|bot|agent|model|a"
_LABEL = r"label|category|class|classification|sentiment|intent|verdict|priority"
_GRADE = r"score|rating|stars|grade"
_PIECE = (
    r"summary|subject line|subject|title|headline|description|tweet|commit message|commit"
    r"|branch name"
)
_INPUT = r"input|user|human|question|q|customer|text|message|review|query|ticket|email|request"
_CAPTION = pattern(
    rf"""\n[ \t]*+(?=\#|[^\n:]{{1,120}}+:)
        (?:(?P<heading>\#+ )|[-*] |\d+\. )?[*_]*+(?:here(?: is|'s) an? |an? |for )?
        (?P<shown>(?:(?:example|sample|expected|good|ideal|correct
          |desired)s? (?:of (?:an? |the )?)?)*)
        (?:(?:{_REPLY}|(?P<grade>{_GRADE})|(?P<label>{_LABEL})|(?P<piece>{_PIECE})
          |(?P<input>{_INPUT}))s?
          (?P<trailing> example)?|(?P<bare>example))
        (?: \#?\d+)?(?: \([^)\n]{{0,30}}\))?[*_]*(?::[*_]*|(?(heading)[ \t]*(?=\n)|(?!)))[ \t]*"""
)
_TAG = pattern(
    r"""<(?P<name>(?:(?:example|sample|good|ideal|expected)[_-])?(?:output|response|reply|answer
        |assistant)
        |(?P<bare>(?:good[_-])?example)(?:[_-]?\d+)?)(?: [^<>\n]{0,100})?>"""
)
_BAD = pattern(
    r"""(?<![a-z])(?:bad|wrong|incorrect|invalid|poor|negative example|counter-?example
        |anti-?pattern
        |avoid|not like|(?:not to|don't|do not|never) (?:do|write|respond|reply|answer|output
          |emit) (?:like )?(?:this|these)
        |what not|too long|unacceptable|mistakes?|before:)(?![a-z])|[❌✗✘🚫]"""
)
_CAPTIONED_TEXT = pattern(rf"(?:{_INPUT}|{_REPLY}|{_LABEL})\W*: ?\w")
_GOOD = pattern(r"\b(?:good|correct|ideal)\b|[✅✓]")
_CORRECTION = pattern(r"\s*[(←#]*\s*(?:(?:this|that)(?: one)?(?: is|'s| was) |no[,.] )")
_ACKNOWLEDGES = pattern(r"(?:ok(?:ay)?|sure|understood|got it|i understand|ready|hello|hi)\b")
_BLOCK_END = pattern(r"\n[ \t]*+(?:\n(?![ \t]*+[-*•] )|\#|</|---|```|\*\*example)|</")
_SPECIMEN = pattern(r"[:\n][ \t]*+(?=[{\[]|```(?:json)?\s)")
_ARROW = pattern(r"(?:->|=>|→)[ \t]*+([^\n>→]{1,40})(?=\n|$)")
_PAIRED = pattern(r"->|=>|→|<[a-z_]+>|\n[ \t*]*+[a-z ]{1,20}:")
_NUMBERED = pattern(r"\n[*_]*example \#?\d+[*_:]*[ \t]*(?:\n[^\n]+){0,4}\n$")
_LONGEST = 8000


class Example(NamedTuple):
    span: Span
    text: str
    """With `HOLE` for each variable, and without a fence or quotation marks around it."""
    is_reply: bool = True
    """False where it may show only a layout, or a step of the work."""
    may_be_input: bool = False
    piece: str = ""
    """What its caption calls it, if not a reply."""
    is_label: bool = False


def example_replies(reading: Reading, layouts: Sequence[Span]) -> list[Example]:
    """In order. `layouts` are sentences that ask for JSON, which a specimen may follow."""
    finder = _Finder(reading)
    requests = {sentence.start for sentence in layouts}
    found: list[Example] = []
    candidates = [
        *finder.turns(),
        *finder.tagged(),
        *(example for example in finder.captioned() if example.span.start not in requests),
        *finder.arrows(),
        *finder.specimens(layouts),
    ]
    for example in sorted(candidates, key=lambda example: example.span.start):
        if example.text.strip(f"{HOLE} ") and not (found and found[-1].span.overlaps(example.span)):
            found.append(example)
    return found


class _Finder:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._lower = reading, reading.lower
        self._fences = [block.start for block in reading.code]

    def turns(self) -> Iterator[Example]:
        turns = self._reading.prompt.turns
        # A last turn of the model's is the start of its reply, not an example of one.
        for index, (role, span) in enumerate(turns[:-1]):
            said = trimmed(self._lower, span)
            greets = index < 3 and _ACKNOWLEDGES.match(self._lower, said.start)
            corrected = _CORRECTION.match(self._lower, turns[index + 1][1].start)
            if role == "model" and not greets and not corrected:
                yield self._example(said)
        if len(turns) > 2 and turns[-1][0] == "model":
            last = self._example(trimmed(self._lower, turns[-1][1]))
            yield from [last] if last.text.endswith(("}", ".")) else []

    def tagged(self) -> Iterator[Example]:
        for tag in _TAG.finditer(self._lower):
            end = self._lower.find(f"</{tag['name']}>", tag.end(), tag.end() + _LONGEST)
            named = tag["bare"] or "_" in tag["name"] or "-" in tag["name"]
            if (
                end < 0
                or self._is_bad(tag.start(), tag.end())
                or not (named or self._is_shown(tag.start()))
            ):
                continue
            example = self._example(trimmed(self._lower, Span(tag.end(), end)))
            paired = _PAIRED.search(f"\n{example.text.lower()}") and example.text[0] not in "{["
            if not tag["bare"]:
                yield example
            elif not paired and not example.text.endswith("?"):
                yield example._replace(may_be_input=True)

    def captioned(self) -> Iterator[Example]:
        captions = list(line_matches(_CAPTION, f"\n{self._lower}"))
        for index, caption in enumerate(captions):
            start, end = caption.start(), caption.end() - 1
            earlier = captions[index - 1] if index else None
            # What is graded may be captioned as an answer.
            follows = earlier and start - earlier.end() < 1000
            answers = earlier and follows and (earlier["input"] or caption["grade"])
            shown = caption["shown"] or caption["trailing"] or caption["bare"]
            if caption["input"] or not (
                shown or answers or self._is_shown(start) or self._is_numbered(start)
            ):
                continue
            limit = (
                captions[index + 1].start() - 1 if index + 1 < len(captions) else len(self._lower)
            )
            body = self._body(end, limit)
            if body and not self._is_bad(start, end, body.end):
                example = self._example(body)
                piece = caption["label"] or caption["piece"] or ""
                piece = "commit message" if piece == "commit" else piece
                yield example._replace(
                    is_reply=not caption["bare"], piece=piece, is_label=bool(caption["label"])
                )

    def arrows(self) -> Iterator[Example]:
        """`Where is my card? -> delivery`."""
        for passage in self._reading.examples:
            for arrow in _ARROW.finditer(self._lower, passage.start, passage.end):
                if not self._is_bad(arrow.start(), arrow.start()):
                    example = self._example(trimmed(self._lower, Span(*arrow.span(1))))
                    if example.text[:1] not in "{[":
                        yield example._replace(piece="label", is_label=True)

    def specimens(self, layouts: Sequence[Span]) -> Iterator[Example]:
        for sentence in layouts:
            opening = _SPECIMEN.search(self._lower, sentence.start, sentence.end + 300)
            body = opening and self._body(opening.end(), len(self._lower))
            if not body or re.search("input|given|receive", self._lower[sentence.end : body.start]):
                continue
            if not self._is_bad(body.start, body.start):
                yield self._example(body)._replace(is_reply=False)

    def _body(self, at: int, limit: int) -> Span | None:
        """The fenced block, the bracketed value or else the paragraph that begins at `at`."""
        window = self._lower[at : at + _LONGEST]
        start = at + len(window) - len(window.lstrip())
        index = bisect_left(self._fences, start)
        if index < len(self._fences) and self._fences[index] == start:
            return self._reading.code[index]
        if start >= limit or self._lower.startswith(("#", "</"), start):
            return None
        if self._lower[start] in "{[" and (end := _closing(window, start - at)):
            return Span(start, at + end)
        stop = _BLOCK_END.search(self._lower, start, min(limit, start + _LONGEST))
        end = stop.start() if stop else min(limit, start + _LONGEST)
        if (
            "\n" not in window[: start - at]
        ):  # on its caption's line, it ends with the sentence there
            line = re.search(r"\n(?![ \t]*+[-*•a-z])", self._reading.prompt.unmarked[start:end])
            end = start + line.start() if line else end
        return trimmed(self._lower, Span(start, end))

    def _example(self, span: Span) -> Example:
        first, _, rest = self._reading.say(span).partition("\n")
        text = f"{first}\n{textwrap.dedent(rest)}".strip()
        if text.startswith(("```", "~~~")):
            text = textwrap.dedent(rest).rstrip().rstrip("`~").strip()
        text = re.sub(r"(?m)^> ?", "", text)
        if text[:1] + text[-1:] in ('""', "“”", "``") and text[0] not in text[1:-1]:
            text = text[1:-1]
        return Example(span, text)

    def _is_shown(self, at: int) -> bool:
        """Whether it stands among the examples, and not in code that is none."""
        reading = self._reading
        index = bisect_right(self._fences, at) - 1
        if index >= 0 and at < reading.code[index].end:
            return "example" in self._lower[max(0, self._fences[index] - 80) : self._fences[index]]
        return reading.shows(at)

    def _is_numbered(self, at: int) -> bool:
        """Whether it stands close below a line such as “**Example 2**”."""
        return bool(_NUMBERED.search(self._lower, max(0, at - 600), at))

    def _is_bad(self, start: int, end: int, after: int | None = None) -> bool:
        """By the nearest mark in its caption or in the titles above it, or by a remark after it."""
        if after and (remark := _CORRECTION.match(self._lower, after)):
            return bool(_BAD.search(self._lower, remark.end(), remark.end() + 30))
        return _is_marked_bad(self._lower[max(0, start - 600) : end])


@lru_cache(maxsize=256)
def _is_marked_bad(above: str) -> bool:
    for distance, line in enumerate(reversed(above.split("\n"))):
        words = line.strip("*_ \t")
        is_title = words.endswith(":") or words.startswith(("#", "<", "❌")) or len(words) < 16
        if distance and not is_title:
            continue
        if _BAD.search(words) and not _CAPTIONED_TEXT.match(words):
            return not words.startswith("</")
        if _GOOD.search(words) or words.startswith("#"):
            return False
    return False


def _closing(text: str, start: int) -> int | None:
    """Where the bracket at `start` is closed, if that is before the next paragraph of prose."""
    depth = 0
    for mark in re.compile(r'"(?:[^"\\\n]|\\.)*+"|[{}\[\]]|\n\n(?=[a-z#*<])').finditer(text, start):
        if mark[0] == "\n\n":
            return None
        depth += (mark[0] in ("{", "[")) - (mark[0] in ("}", "]"))
        if depth == 0:
            return mark.end()
    return None
