"""What a number counts or sets: “3 clarification rounds”, “Max retries: 3”, “80% coverage”."""

import re
from typing import NamedTuple

from promptassay.checks.derived.grammar import pattern
from promptassay.text.patterns import lazy
from promptassay.text.prose import FUNCTION_WORDS

MEASURES = frozenset(
    """word character line sentence paragraph token page second minute hour day week month year
    percent space millisecond""".split()
)
"""Units, which say nothing of what is measured."""
_SHORT = {"char": "character", "column": "character", "sec": "second", "ms": "millisecond"}
_BOUNDS = frozenset(
    """least most max maximum min minimum more less fewer than exactly precisely up under over below
    above between within limit limited cap capped exceed exceeding total number count only just
    never no not don't must should shall always per each every long longer shorter length""".split()
)
_PLAIN = frozenset(
    """use using include provide give return output write list make sure ensure keep have has
    contain generate produce create offer suggest extract add please need needs require required
    allow allowed set stay maintain aim target hard strict strictly important note rule response
    answer reply final ask cite show present pick select choose identify propose recommend run take
    wrap achieve reach restrict perform capture different distinct separate all""".split()
)
_NO_TOPIC = FUNCTION_WORDS | _BOUNDS
_COUNTED = pattern(
    r"""\+?(?: or (?:more|fewer|less))?\**(?:(?P<percent> ?%| percent\b)
        |(?P<of> of the (?:most |best |top )?(?:[a-z/]+,? ){0,5}?[a-z]+s\b)
        |[ -]\**(?P<words>[a-z][a-z-]*(?: [a-z][a-z-]*){0,3}))"""
)
_LABEL = pattern(
    r"""(?<![a-z])(?P<name>[a-z][a-z_ -]{2,40}?)[*` ]*
        (?:[:=|]| is| of| to| at|(?: must| should)(?: not| never)?(?: be)?)[* ]*
        (?:(?:at (?:least|most)|up to|exactly|exceed|max\w*|min\w*|under|over|between|[<>≤≥]=?
          |no more than) ?)?(?:\d+(?: ?[-–] ?| to | and ))?$"""
)
_NAMES_A_LIMIT = ("max", "minimum", "min ", "min_", "limit", "number of", " count")
_WORD = lazy(r"[a-z][a-z']+")


class Topic(NamedTuple):
    head: str
    """In the singular."""
    start: int
    """Where the counted noun begins, or else where the number ends."""
    end: int
    kinds: frozenset[str] = frozenset()
    """The words that narrow the noun."""
    is_label: bool = False


def singular(word: str) -> str:
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    if word.endswith(("ches", "shes", "xes", "sses")):
        return word[:-2]
    word = word[:-1] if _is_plural(word) else word
    return _SHORT.get(word, word)


def telling(text: str) -> frozenset[str]:
    """The words that tell one limit from another."""
    found = {singular(word) for word in _WORD.findall(text) if word not in _NO_TOPIC}
    return frozenset(found - _PLAIN)


def topic(text: str, start: int, end: int) -> Topic | None:
    """Of the number that stands from `start` to `end`."""
    counted = _COUNTED.match(text, end)
    if counted and counted["percent"]:
        return Topic("percent", end, counted.end())
    if counted and counted["of"]:
        return Topic(singular(counted["of"].rpartition(" ")[2]), end, counted.end())
    if counted and (found := _noun(counted, is_one=text[start:end] in ("1", "one"))):
        return found
    before = text[max(0, start - 60) : start].rpartition("\n")[2]
    nearby = before + text[end : end + 9]
    label = any(cue in nearby for cue in _NAMES_A_LIMIT) and _LABEL.search(before)
    names = [w for w in _WORD.findall(label["name"]) if telling(w)] if label else []
    return Topic(singular(names[-1]), end, end, is_label=True) if names else None


def _is_plural(word: str) -> bool:
    return len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "sis"))


def _noun(counted: re.Match[str], *, is_one: bool) -> Topic | None:
    words: list[str] = []
    for word in counted["words"].split():
        if word in _NO_TOPIC:
            break
        words.append(word)
        if _is_plural(word) or singular(word) in MEASURES:
            break
    if not words or not (is_one or _is_plural(words[-1]) or singular(words[-1]) in MEASURES):
        return None
    start = counted.start("words")
    end = start + len(" ".join(words))
    if words[-2:] == ["bullet", "points"]:
        words.pop()
    return Topic(singular(words[-1]), start, end, telling(" ".join(words[:-1])))
