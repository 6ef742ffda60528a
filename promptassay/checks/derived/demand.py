"""What one sentence demands, and of what."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from promptassay.checks.derived.clauses import Scope, Via
from promptassay.checks.derived.grammar import REPLY_NOUN, pattern
from promptassay.checks.derived.reading import Reading
from promptassay.checks.derived.sentence import Sentence

_EVERY_TIME = rf"(?! (?:you )?(?:answer|respond|reply|writ)(?:e|ing)?(?: {REPLY_NOUN})?(?:[,.!]|$))"
_OPENS_CONDITION = rf"""(?:^|[,;:(] ?|\b(?:and|but|only) )
    (?:when(?:ever)?\b{_EVERY_TIME}|(?<!\()where\b|once\b|in (?:the )?(?:case|event)
      |should (?:the|a|you))
    |^for (?!(?:all|every|each|your|the|this) (?:{REPLY_NOUN}|task|request))|^by default"""
_ANYWHERE = r"""\b(?:(?<!as )(?<!even )if|unless|otherwise|else(?=,)|(?<!language )
    (?<!thing )except|depending|by default
    |as long as|provided that)\b"""
CONDITION = pattern(rf"{_ANYWHERE}|{_OPENS_CONDITION}")
_HEDGE_BEFORE = pattern(
    r"""\b(?:for (?:example|instance)|e\.g|ideally|prefer\w*|usually|typically|generally|sometimes
        |often|try(?:ing)? to|aim(?:ing)? (?:for|to)|(?:you|it) (?:may|can|could|might)\b(?!'t
          | not| only)
        |optionally|feel free|consider|either|such as$|need not|no need
          |(?:not|n't) (?:need|have) to)\b
        |^(?:on|upon|after|before|during|in)
          \ (?!(?:your|this|the) \w+,|addition|other words|particular|all|every)[^,]{1,40},"""
)
_HEDGE_AFTER = pattern(
    rf"""\bwhen(?:ever)?\b{_EVERY_TIME}|\b(?:where(?:ver)?|as) (?:possible|appropriate|needed)
        |\b(?:ideally|preferably)\b"""
)
_UNIVERSAL = pattern(rf"\b(?:always|never|entire|whole|(?:all|every)(?: your)? {REPLY_NOUN})\b")
_REPORTED = pattern(
    r"\b(?:ask|tell|instruct|prompt)(?:s|ed|ing)? (?!me\b|us\b)(?:\w+ ){1,3}to \w+ (?:\w+ )?$"
)


class Mention(NamedTuple):
    """What a kind finds in a sentence."""

    type: str
    value: tuple[Any, ...]
    scope: Scope
    at: int


@dataclass(frozen=True)
class Kind:
    cues: tuple[str, ...]
    """Every sentence of this kind holds one of these, so the others need not be read."""
    read: Callable[[Reading, Sentence], Iterator[Mention]]
    near: re.Pattern[str] | None = None
    """A further sieve, for cues that are common: this must match close to the cue."""


@dataclass(frozen=True, eq=False)
class Demand:
    type: str
    value: tuple[Any, ...]
    sentence: Sentence
    via: Via
    name: str
    """What it is about. Empty for the reply."""
    section: str
    """The heading or lead-in that narrows it, if one does."""
    conditional: bool

    @property
    def universal(self) -> bool:
        """It says in so many words that it holds for all of every reply."""
        return self.via in (Via.NOUN, Via.VERB) and bool(_UNIVERSAL.search(self.sentence.masked))


def demands_of(kind: Kind, reading: Reading) -> Iterator[Demand]:
    for sentence in reading.mentioning(kind.cues, kind.near):
        for type_, value, scope, at in kind.read(reading, sentence):
            if _REPORTED.search(sentence.masked, max(0, at - 80), at):
                continue
            section, conditional = reading.outline.place(sentence.span.start)
            conditional = conditional or is_conditional(sentence, at, scope)
            name = sentence.unmasked(scope.name)
            yield Demand(type_, value, sentence, scope.via, name, section, conditional)


def is_conditional(sentence: Sentence, at: int, scope: Scope) -> bool:
    text = re.sub(r"(one of\b[^:]{0,60}:).*", r"\1", sentence.masked)
    if CONDITION.search(text) or _HEDGE_BEFORE.search(text, 0, at) or _HEDGE_AFTER.search(text, at):
        return True
    # "If they are angry, apologise. Keep it short."
    previous = sentence.previous
    if not previous or previous.masked.endswith("?") or not CONDITION.match(previous.masked):
        return False
    return scope.via is Via.IMPLIED or text.startswith(("then ", "in that ", "in this "))
