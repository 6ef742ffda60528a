"""“Use at most 50 words”."""

import re

from promptassay.checks.derived.reading import (
    NEGATION,
    ORDER,
    PART,
    REPLY,
    Reading,
    Sentence,
    pattern,
)
from promptassay.prompt.cases.model import Assertion

_NUMBERS = "one two three four five six seven eight nine ten".split()
_N = rf"(?:\d[\d,]*|{'|'.join(_NUMBERS)})"
_LIMIT = pattern(
    rf"""(?:(?P<most>at\ most|no\ (?:more|longer)\ than|up\ to|within|max(?:imum)?\.?(?:\ of|:)?
              |not\ (?:exceed|(?:use\ |be\ )?(?:more|longer)\ than))
          |(?P<under>under|below|(?:fewer|less|shorter)\ than)
          |(?P<least>at\ least|no\ (?:fewer|less)\ than|minimum(?:\ of|:)?)
          |(?P<exactly>exactly)
          |(?:between\ )?(?P<low>{_N})\ ?(?:-|–|to|and|or)
          |(?P<to>to)|(?P<bare>in)|)
        \ ?\b(?P<n>{_N})\ (?P<unit>word|sentence|character)s?\b
        (?:\ (?:(?P<or_less>or\ (?:less|fewer)|max(?:imum)?|at\ most)|(?P<or_more>or\ more)))?"""
)
# What stands before a limit on the whole reply, whatever else the prompt asks for.
_WHOLE = pattern(
    rf"""{ORDER}(?:answer|reply|respond|be\ (?:brief|concise)|(?:keep|limit)\ (?:it|{REPLY}))\b
      | ^{REPLY}\ (?:must|should|has\ to|needs\ to)\b
      | (?:{ORDER}(?:use|write|do))\ ?$ | ^$"""
)
# What stands before a limit on one task, which is the whole reply only if it is the only task.
_TASK = pattern(
    rf"{ORDER}(?:summari[sz]e|sum\ up|explain|describe"
    rf"|write\ {REPLY}|(?:keep|limit)\ the\ summary)\b"
)
_FOR_A_PART = pattern(r"\s*(?:for|on|in|to|about|of)\b(?!\ (?:total|all)\b)")


def derive(reading: Reading) -> list[Assertion]:
    found = [a for sentence in reading.sentences if (a := _assertion(reading, sentence))]
    if found and any(_LIMIT.search(exception.text) for exception in reading.exceptions()):
        return []
    return list(dict.fromkeys(found))


def _assertion(reading: Reading, sentence: Sentence) -> Assertion | None:
    text = sentence.text
    limit = _LIMIT.search(text)
    if not limit or PART.search(text) or _FOR_A_PART.match(text, limit.end()):
        return None
    head = text[: limit.start()]
    if NEGATION.search(head) or re.search(r'(?i)"|\b(?:sentences|words)\b', head):
        return None
    if not _WHOLE.search(head):
        task = _TASK.search(head)
        if not task or reading.asks_for_more(sentence, task.start()):
            return None
    bounds = _bounds(limit, head)
    if not bounds or bounds[1] == 0 or not reading.always(sentence):
        return None
    return Assertion("length", (limit["unit"].lower(), *bounds), span=sentence.span)


def _bounds(limit: re.Match[str], head: str) -> tuple[int, int | None] | None:
    n = _number(limit["n"])
    if limit["low"]:
        return _number(limit["low"]), n
    if limit["least"] or limit["or_more"]:
        return n, None
    if limit["exactly"]:
        return n, n
    if limit["under"]:
        return 0, n - 1
    capped = limit["to"] and re.search(r"(?i)\b(?:keep|limit)\b", head)
    # "In 50 words" means about 50, while "in two sentences" and "in one word" are limits.
    counted = limit["bare"] and (limit["unit"].lower() == "sentence" or n == 1)
    return (0, n) if limit["most"] or limit["or_less"] or capped or counted else None


def _number(written: str) -> int:
    word = written.lower()
    return _NUMBERS.index(word) + 1 if word in _NUMBERS else int(word.replace(",", "")[:9])
