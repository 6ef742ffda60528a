"""Limits on any counted noun or named quantity. No check follows from them, but they can clash."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from promptassay.checks.derived.clauses import Scope, Via
from promptassay.checks.derived.demand import is_conditional
from promptassay.checks.derived.grammar import FILL, NEGATION, number, pattern
from promptassay.checks.derived.quantity import Quantity, quantity
from promptassay.checks.derived.reading import Reading
from promptassay.checks.derived.sentence import Sentence
from promptassay.checks.derived.topics import MEASURES, Topic, singular, telling, topic
from promptassay.text.stretches import line_matches

_NUMBER = pattern(
    r"""[ (|*~<>=≤≥:–-](?=[\dotfsen])
        (\d{1,3}(?:,\d{3})+|\d{1,6}|one|two|three|four|five|six|seven|eight|nine|ten
        |twelve|fifteen|twenty)(?!\w|[.,]\d|[.)] [a-z*]| ?[-–] ?\d| (?:to|or|and) \d)"""
)
_CUE = pattern(
    r"""most|least|max|min|than|up to|exact|under|over|below|exceed|limit|only|top|or more|must
        |\d(?:\+| ?[-–] ?\d| to \d| and \d)|[:|<>≤≥] ?\d"""
)
_CLAUSE = pattern(r"[,;] (?!but)| and (?!at |no )| then ")
_CEILING = pattern(r"(?<![a-z])(?:max(?:imum)?|limit(?:ed)?|cap(?:ped)?|restrict|wrap)(?![a-z])")
_FLOOR = pattern(r"(?<![a-z])min(?:imum)?(?![a-z])")
_ORDER = pattern(
    r"""(?:^|\b(?:must|should|always|please|to) )(?:give|provide|return|list|generate|suggest|write
        |include|extract|offer|produce|output|cite|ask|propose|create|use|pick|select|identify)
        (?: me| only| the top)? $|\b(?:must|should) (?:be|have|contain) $"""
)
_PER = pattern(r"\b(?:per|each|every) ([a-z]+)|\b(at a time|at once)")
_COMPLEMENT = pattern(
    r"(?: (?:for|in|of|on|about|from|with|that) (?:the |an? |your )?)?[^,;:.(|—]{0,30}"
)
_ENDS_COMPLEMENT = pattern(
    r" (?:before|after|and|but|then|so|to|into|using|in a section|from the (?:input|content))\b.*"
)
_OPENS_A_CASE = pattern(
    r" ?(?::|[=-]>|→)| (?:do|does|is|are|means?|gets?|makes?)\b(?! allowed| required| permitted)"
)
_MOST_ON_A_TOPIC = 40


class Count(NamedTuple):
    sentence: Sentence
    topic: Topic
    amount: Quantity
    subject: frozenset[str]
    """The telling words before it in its clause."""
    complement: frozenset[str]
    """Those after it."""
    per: str
    section: str

    @property
    def context(self) -> frozenset[str]:
        return self.subject | self.complement | self.topic.kinds


def rival_counts(reading: Reading) -> Iterator[list[Count]]:
    """The unconditional limits on each topic that is given more than one number, in order."""
    places: dict[str, list[re.Match[str]]] = {}
    for found in line_matches(_NUMBER, reading.orders):
        if about := topic(reading.orders, *found.span(1)):
            places.setdefault(about.head, []).append(found)
    for head, numbers in places.items():
        if len({found[1] for found in numbers}) > 1 and any(map(_may_limit, numbers)):
            held = dict.fromkeys(reading.at(found.start(1)) for found in numbers[:_MOST_ON_A_TOPIC])
            yield [count for s in held if s for count in _counts(reading, s, head)]


def _may_limit(found: re.Match[str]) -> bool:
    """A sieve, which spares reading the sentences of most topics."""
    return bool(_CUE.search(found.string, max(0, found.start() - 30), found.end() + 25))


def _counts(reading: Reading, sentence: Sentence, head: str) -> Iterator[Count]:
    text = sentence.masked
    for found in _NUMBER.finditer(f" {text}"):
        start, end = found.start(1) - 1, found.end(1) - 1
        about = topic(text, start, end)
        amount = _amount(text, about, found[1]) if about and about.head == head else None
        if not about or not amount or _is_no_limit(text, amount):
            continue
        section, conditional = reading.outline.place(sentence.span.start)
        if conditional or is_conditional(sentence, amount.start, Scope(Via.NAME)):
            continue
        before = _CLAUSE.split(text[: amount.start])[-1]
        complement = _COMPLEMENT.match(text, amount.end)
        after = _ENDS_COMPLEMENT.sub("", complement[0]) if complement else ""
        per = _PER.search(before + after)
        unit = singular(per[1] or "time") if per else ""
        named = {name.lower() for name in sentence.quotations(0, amount.start) if FILL in before}
        own = {head, unit, "time"}
        subject, rest = (telling(before) | named) - own, telling(after) - own
        unit = "" if unit in ("response", "answer", "reply") else unit
        yield Count(sentence, about, amount, subject, rest, unit, section)


def _is_no_limit(text: str, amount: Quantity) -> bool:
    """A question, code, or a case: “Over 500 files: stop”."""
    is_case = amount.start == 0 and _OPENS_A_CASE.match(text, amount.end)
    return bool(is_case) or text.endswith(("?", ";", "{", "}")) or "{ " in text


def _amount(text: str, about: Topic, written: str) -> Quantity | None:
    amount = quantity(text, about.start, about.end)
    if not amount or amount.rough:
        return None
    before = _CLAUSE.split(text[: amount.start])[-1]
    if NEGATION.search(before):
        return amount.negated()
    if not amount.plain:
        return amount
    if amount.least != amount.most:
        return amount
    tail = text[amount.end : amount.end + 16]
    if _FLOOR.search(before) or _FLOOR.search(tail):
        return amount._replace(most=None, plain=False)
    if _CEILING.search(before) or _CEILING.search(tail):
        return amount._replace(least=0, plain=False)
    is_setting = about.head in MEASURES and before.endswith((": ", "| ", " is ", " of ", " to "))
    is_order = _ORDER.search(before) and number(written) > 1
    return amount if is_setting or is_order or about.is_label else None
