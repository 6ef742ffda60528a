"""A prompt's instructions, sorted by whether they always hold."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from promptassay.checks.instructions import instructions
from promptassay.prompt.model import Prompt
from promptassay.text.prose import sentences
from promptassay.text.spans import Span

_LONGEST_SENTENCE = 3000  # beyond this it is data, and the patterns would be slow


def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.I | re.X)


REPLY = (
    r"(?:(?:the|your|an?|all)\ )?(?:(?:final|whole|entire)\ )?"
    r"(?:answers?|responses?|reply|replies|outputs?|results?)"
)
ORDER = (
    r"(?:^|[,;:]\ |\band\ )"
    r"(?:(?:please|always|only|just|strictly|you\ (?:must|should|will|are\ to))\ )*"
)
"""What stands before the verb of an order."""

NEGATION = pattern(r"\b(?:not|never|no|avoid|without|instead|rather)\b|n['’]t\b")
_CONDITION = pattern(
    r"""\b(?:if|when|whenever|unless|otherwise|except|in\ case|depending|for\ example|e\.g
          |ideally|preferably|usually|typically|try|aim|may|optionally)\b
      | ^for\b"""
)
PART = pattern(
    r"""\b(?:each|every|per|sections?|fields?|keys?|title|headline|heading|subject|bullets?|items?
          |lines?|paragraphs?|steps?|first|last|end|begin|start|then|followed|intro\w*)\b"""
)
_ASKS_FOR_OUTPUT = pattern(
    rf"""(?:{ORDER}|\b(?:then|also|finally|next|first),?\ )
        (?:explain|justify|quote|cite|list|suggest|add|append|include|provide|give|extract|write
          |draft|recommend|propose|summari[sz]e|describe|state|show|mention|think|reason|rate)\b
      | \b(?:followed\ by|step\ by\ step|along\ with)\b"""
)
_GIVES_A_REPLY = pattern(
    r"\b(?:reply|respond|answer|say|output|return|ask|write|tell|refuse|decline)\b"
)
_HEADING = re.compile(r"^[ \t]*#+[^\r\n]*", re.M)
_LIST_ENTRY = re.compile(r"\s*(?:(?:[-*•]|\d+[.)]) |$)")


@dataclass(frozen=True)
class Sentence:
    span: Span
    text: str
    """On one line, without emphasis or a leading symbol."""


class Reading:
    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt
        self._headings = list(_HEADING.finditer(prompt.unmarked))
        self._heading_starts = [heading.start() for heading in self._headings]
        self.sentences = self._read(instructions(prompt))

    def always(self, sentence: Sentence) -> bool:
        """No condition stands in it, in its heading, or in the line that introduces its list."""
        text, start = self.prompt.text, sentence.span.start
        if _CONDITION.search(re.split(r"(?i)one of\b[^:]*:", sentence.text)[0]):
            return False
        index = bisect_right(self._heading_starts, start) - 1
        if index >= 0 and _CONDITION.search(self._headings[index][0].lstrip("# \t")):
            return False
        *above, _ = f"{text[max(self.prompt.body.start, start - 2000) : start]}.".splitlines()
        lead = next((line for line in reversed(above) if not _LIST_ENTRY.match(line)), "")
        introduces = lead.rstrip("* ").endswith(":")
        return not (introduces and (_CONDITION.search(lead) or PART.search(lead)))

    def exceptions(self) -> list[Sentence]:
        """The sentences that hold only sometimes, in prose or in a template's condition."""
        text = self.prompt.text
        inner = [
            s.shifted(b.start) for b in self.prompt.conditionals for s in sentences(b.of(text))
        ]
        return [s for s in self.sentences if not self.always(s)] + self._read(inner)

    def other_replies(self) -> list[str]:
        """The exceptions that say what to reply instead."""
        return [s.text for s in self.exceptions() if _GIVES_A_REPLY.search(s.text)]

    def asks_for_more(self, sentence: Sentence, at: int) -> bool:
        """Whether some order, besides the one at `at` in this sentence, adds to the reply."""
        rest = [other.text for other in self.sentences if other != sentence]
        orders = list(_ASKS_FOR_OUTPUT.finditer(sentence.text))
        if any(order.start() > at for order in orders):
            return True
        return any(
            not NEGATION.search(text[: order.start()])
            for text in rest
            for order in _ASKS_FOR_OUTPUT.finditer(text)
        )

    def _read(self, spans: list[Span]) -> list[Sentence]:
        def plainly(raw: str) -> str:
            return re.sub(r"^[^\w{\"']+", "", " ".join(raw.replace("*", "").split()))

        short = (span for span in spans if span.end - span.start < _LONGEST_SENTENCE)
        return [Sentence(span, plainly(span.of(self.prompt.text))) for span in short]
