"""“Answer with one of: a, b, c”."""

import re

from promptassay.checks.derived.reading import NEGATION, ORDER, PART, Reading, Sentence, pattern
from promptassay.prompt.cases.model import Assertion

_VERB = (
    rf"{ORDER}(?:(?P<whole>answer|reply|respond|return|output)"
    r"|classify|categori[sz]e|label|choose|pick)"
)
_ONE_OF = pattern(
    rf"""{_VERB}\b[^:]*?\bone\ of(?:\ (?:the|these))?(?:\ following)?(?:\ \w+)?
        (?P<alone>,?\ and\ nothing\ else)?\s*:\s*(?P<listed>.*)"""
)
_EITHER = pattern(
    rf"""{_VERB}(?:(?:\ \S+){{1,3}}\ as|(?:\ only)?\ with)?(?P<alone>\ (?:only|either|just))?
        \ (?P<listed>(?:\S+,\ )*\S+\ or\ \S+)$"""
)
_USUAL = ({"yes", "no"}, {"true", "false"})
_LABEL = re.compile(r"[\w(][\w()/&+.-]*(?: [\w/&-]+){0,3}")
_BULLET = re.compile(r"\s*[\r\n][ \t]*(?:[-*•]|\d+[.)]) +([^\r\n]+)")


def derive(reading: Reading) -> list[Assertion]:
    found = [a for sentence in reading.sentences if (a := _assertion(reading, sentence))]
    if len(set(found)) != 1:  # two lists are for two parts of a reply
        return []
    named = pattern("|".join(rf"(?<!\w){re.escape(label)}(?!\w)" for label in found[0].value))
    return found[:1] if all(map(named.search, reading.other_replies())) else []


def _assertion(reading: Reading, sentence: Sentence) -> Assertion | None:
    asked = _ONE_OF.search(sentence.text) or _EITHER.search(sentence.text)
    if not asked or not reading.always(sentence):
        return None
    head = sentence.text[: asked.start("listed")]
    if NEGATION.search(head) or PART.search(head):
        return None
    labels = _listed(reading, sentence, asked["listed"])
    if len(labels) < 2 or "etc" in labels or not all(map(_LABEL.fullmatch, labels)):
        return None
    # "Reply with empathy or humour" names no labels, though it has the form.
    marked = asked["alone"] or "only" in head.lower() or asked["listed"][:1] in "\"'`“"
    usual = {label.lower() for label in labels} in _USUAL
    if asked.re is _EITHER and asked["whole"] and not (marked or usual):
        return None
    if "nothing else" not in head and reading.asks_for_more(sentence, asked.start()):
        return None
    return Assertion("one-of", labels, span=sentence.span)


def _listed(reading: Reading, sentence: Sentence, listed: str) -> tuple[str, ...]:
    """From the sentence, or else from the list below it."""
    entries = re.split(r",? or |[,|]", listed.rstrip(".")) if listed else []
    at = sentence.span.end
    while not listed and (bullet := _BULLET.match(reading.prompt.text, at)):
        entries.append(re.split(r":| [-–—(]", bullet[1])[0])
        at = bullet.end()
    return tuple(entry.strip(" \"'`*“”") for entry in entries)
