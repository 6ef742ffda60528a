"""The things that a prompt asks to have written. If there is only one, it is the reply."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from promptassay.checks.derived.clauses import BOUNDARY, LEAD_IN, PRODUCING, TRANSFORMING, noun
from promptassay.checks.derived.grammar import NEGATION, NUMBER, REPLY, pattern
from promptassay.checks.derived.sentence import Sentence

TASK = pattern(
    rf"""{LEAD_IN}(?:(?P<producing>{PRODUCING}|(?:add|append)(?= (?:an?|{NUMBER}) )
        |i (?:want|need)(?= an? )|make(?= an? ))
        |{TRANSFORMING}|answer(?= the question)|justify|quote|cite|rate)\b(?P<object>.*)"""
)
_NO_NEW_THING = pattern(
    rf"""\ (?:{REPLY}|it\b|them\b|this\b|that\b|in\b|as\b|like\b|exactly|at (?:least|most)
        |{NUMBER} (?:par|sen|bul|word)
        |(?:less|more|fewer) than|no\b|only\b|an? (?:post ?script|title|p\.))"""
)
_GENRES = frozenset("poem song essay article story letter email post joke riddle speech".split())
"""What an author may call the one thing that was asked for, whatever its name was at first."""
_RESULTS = frozenset("summary translation explanation rewrite list description critique".split())


class Task(NamedTuple):
    sentence: Sentence
    names: frozenset[str]
    """The words by which later sentences may refer to its result."""


def tasks_of(sentences: Iterable[Sentence]) -> list[Task]:
    found: list[Task] = []
    for sentence in sentences:
        for clause in BOUNDARY.split(sentence.masked):
            order = TASK.match(clause)
            if (
                not order
                or not order["object"]
                or NEGATION.search(clause, 0, order.start("object"))
            ):
                continue
            if not (found and _refines(order, found[-1])):
                found.append(Task(sentence, _names(order)))
    return found


def _refines(order: re.Match[str], last: Task) -> bool:
    """“Write it in verse” says more about the last thing, and asks for no other."""
    if _NO_NEW_THING.match(order["object"]):
        return bool(order["producing"]) or "explain" not in order[0]
    head = noun(order["object"]).rpartition(" ")[2]
    return bool(order["producing"]) and head in last.names - _GENRES


def _names(order: re.Match[str]) -> frozenset[str]:
    if order["producing"]:
        return _GENRES.union(re.findall(r"\w+", order["object"]))
    into = " ".join(re.split(r" (?:as|into) ", order[0])[1:])
    return _RESULTS.union(re.findall(r"\w+", into))
