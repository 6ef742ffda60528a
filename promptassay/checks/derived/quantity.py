"""“At most 50”, “3 to 5”, “ten or more”: the bounds that stand around a unit."""

from functools import lru_cache
from typing import NamedTuple

from promptassay.checks.derived.grammar import HOLE, NUMBER, number, pattern

_BEFORE = pattern(
    rf"""(?<![\w.,$#-])(?:
          (?P<most>at most|up to|within|(?:a )?max(?:imum)?\.?(?: \w+)??(?: of| is|:)?
            |(?:a )?(?:limit|cap)(?: of| is|:)|capped at|(?:limited|restricted) to|≤|<=) ?
          |(?P<least>at least|(?:a )?min(?:imum)?\.?(?: \w+)??(?: of| is|:)?|≥|>=) ?
          |(?P<no>not? (?:be )?)?(?:(?P<under>under|below|(?:fewer|less|shorter) than|<)
            |(?P<over>over|above|beyond|(?:more|longer|greater) than|exceed(?:s|ing)?|>)) ?
          |(?P<exactly>exactly|precisely) (?:in |with )?
          |(?P<about>about|around|roughly|approximately|approx\.|~|nearly) ?
            |(?P<ordinal>first|last|next) ?
        )?(?:a total of )?
        (?:(?:between |from |(?:in|within) the range of )?(?P<low>{NUMBER}|{HOLE})
            (?: ?[-–] ?| to | or | and (?:at most |no more than )?))?
        (?P<n>{NUMBER})
        (?:(?P<or_more>\+| or more)|(?P<or_less> or (?:less|fewer)))?[- ]?$"""
)
_AFTER = pattern(
    r""",? ?\(?(?:long |in length )?
        (?:(?P<or_less>or (?:less|fewer|shorter|under)|max(?:imum)?|at (?:the )?most|tops|limit)
          |(?P<or_more>or (?:more|longer)|min(?:imum)?|at least)|(?P<about>or so)
            |(?P<exactly>exactly))
        \b(?! (?:of )?\d)\)?"""
)
_REACH = 60


class Quantity(NamedTuple):
    start: int
    end: int
    least: int
    most: int | None
    plain: bool = False
    """A number with no word to say whether it is a floor, a ceiling or a rough aim."""
    rough: bool = False
    comparative: bool = False

    def negated(self) -> "Quantity | None":
        """“Do not write more than 50” is a limit; “do not write 50” is none."""
        if not self.comparative:
            return None
        if self.most is None:
            return self._replace(least=0, most=self.least - 1)
        return self._replace(least=self.most + 1, most=None)


@lru_cache(maxsize=1024)
def quantity(text: str, start: int, end: int) -> Quantity | None:
    """The bounds on the unit that stands from `start` to `end`."""
    before = _BEFORE.search(text, max(0, start - _REACH), start)
    if not before or before["low"] == HOLE:
        return None
    after = _AFTER.match(text, end)
    said = {
        name for found in (before, after) if found for name, v in found.groupdict().items() if v
    }
    n, place = number(before["n"]), (before.start(), after.end() if after else end)
    if "ordinal" in said:
        return None
    if "about" in said:
        return Quantity(*place, number(before["low"] or before["n"]), n, rough=True)
    if "low" in said:
        low = number(before["low"])
        if said & {"most", "under", "or_less"}:
            return Quantity(*place, 0, n)
        floor = said & {"least", "over", "or_more"} and " and " not in before[0]
        return Quantity(*place, low, None if floor else n)
    if said & {"under", "over"}:
        least, most = (0, n - 1) if "under" in said else (n + 1, None)
        strict = Quantity(*place, least, most, comparative=True)
        return strict.negated() if "no" in said else strict
    if said & {"most", "or_less"}:
        return Quantity(*place, 0, n)
    if said & {"least", "or_more"}:
        return Quantity(*place, n, None)
    return Quantity(*place, n, n, plain="exactly" not in said)
