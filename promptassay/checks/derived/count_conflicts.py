"""Two limits on one counted noun or named quantity that disagree."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from promptassay.checks.derived.counts import Count, rival_counts
from promptassay.checks.derived.grammar import pattern
from promptassay.checks.derived.reading import Reading
from promptassay.checks.derived.topics import MEASURES

# Sections with such titles are alternatives or stages, each with rules of its own.
A_CASE = pattern(
    r"""\b(?:step|phase|stage|turn|round|mode|case|option|level|tier|scenario|variant|style|for
        |questions|requests|queries|users|customers|simple|complex|short|long|quick|detailed)s?\b"""
)
CODE = pattern(
    r"""\b(?:python|java|javascript|typescript|go|rust|ruby|sql|shell|markdown|yaml|comment
        |docstring|commit)s?\b"""
)
ANOTHER = pattern(r"(?:then|also|next|finally|after)\b")
_TEXT_UNITS = frozenset("word character sentence paragraph bullet line token".split())
_VAGUE = MEASURES | {"bullet", "item", "point", "time", "thing"}
_MOST_COUNTS = 60


class Clash(NamedTuple):
    earlier: Count
    later: Count
    is_certain: bool


def clashes(reading: Reading) -> Iterator[Clash]:
    for counts in rival_counts(reading):
        for one, other in combinations(counts[:_MOST_COUNTS], 2):
            excludes = _exceeds(one, other) or _exceeds(other, one)
            if (excludes or _restates(one, other)) and _same_thing(one, other):
                alike = one.context == other.context and one.section == other.section
                firm = not (one.amount.plain and other.amount.plain)
                yield Clash(one, other, excludes and alike and firm)


def _exceeds(floor: Count, ceiling: Count) -> bool:
    if ceiling.amount.most is None:
        return False
    # "In 50 words" means about 50.
    loose = floor.topic.head == "word" and (floor.amount.plain or ceiling.amount.plain)
    return floor.amount.least > ceiling.amount.most * (1.5 if loose else 1)


def _restates(one: Count, other: Count) -> bool:
    """Two maxima, or two minima: both can be met, but only one can be the limit."""
    ours, theirs = one.amount, other.amount
    if ours.most is None and theirs.most is None:
        gap = abs(ours.least - theirs.least)
    elif ours.most and theirs.most and not ours.least and not theirs.least:
        gap = abs(ours.most - theirs.most)
    else:
        return False
    return gap > (ours.comparative or theirs.comparative)


def _same_thing(one: Count, other: Count) -> bool:
    if one.per != other.per or ANOTHER.match(other.sentence.masked):
        return False
    if one.sentence is other.sentence:
        return False
    ours, theirs = ({*CODE.findall(f"{c.section} {c.sentence.masked}")} for c in (one, other))
    if ours and theirs and ours != theirs:
        return False
    apart = one.section != other.section and one.section and other.section
    if apart and all(A_CASE.search(count.section) for count in (one, other)):
        return False
    labels = {c.sentence.masked[: c.amount.start].rpartition(":")[0] for c in (one, other)}
    if len(labels) > 1 and all(map(A_CASE.search, labels)):
        return False
    fewer, more = sorted((one.context, other.context), key=len)
    if not fewer <= more:
        return False
    if one.topic.head in _VAGUE:
        named = fewer and (fewer == more or one.topic.head not in _TEXT_UNITS or len(fewer) > 1)
        return bool(named or (fewer == more and not apart and _needs_no_name(one)))
    if fewer:
        return True
    # A limit on all of a kind is no limit on some of them, but it does cap them.
    if more and (apart or one.topic.kinds or other.topic.kinds):
        part, whole = (one, other) if one.context else (other, one)
        return _exceeds(part, whole)
    return True


def _needs_no_name(count: Count) -> bool:
    return bool(count.per) or count.topic.head not in _TEXT_UNITS
