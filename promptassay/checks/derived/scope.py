"""Which text a demand is about, as far as its own sentence tells."""

import re
from functools import lru_cache

from promptassay.checks.derived.clauses import Scope, Via, governor, named, noun
from promptassay.checks.derived.grammar import PART, REPLY, REPLY_NOUN, pattern

_COMPONENT = pattern(
    r"""\b(?:(?:ha(?:ve|s)|includ(?:es?|ing)|contain(?:s|ing)?|add|append
        |(?:start|begin|open|end|close|finish|conclude)s?(?: \w+){0,2} with)
          \ (?:an? |the |one |(?=`))|followed by |(?:plus|with) an? )
        (?!(?:total|length|max\w*|min\w*|limit|word count|use)\b)
        (?P<name>[^\s,;:(][^,;:(]*?)(?: ?\(|,? (?:of|in|with|that|which|under)\b[^,;:]*)$"""
)
_UNITS_OF = pattern(r"\b(paragraph|sentence|bullet|point|line|section|item)s(?: of | \()$")
_NEAR_PART = pattern(
    rf"""\b(?:each|every|per)\b(?! (?:\w+ )?(?:separated|{REPLY_NOUN}|letter|word|time|question
        |day))
          (?: (?P<each>\w+))?
        |\b(?P<part>{PART})(?: (?:of|with|in|that|is|are|has|have|to|be))* ?$"""
)
_TAIL = pattern(
    rf"""(?: (?:long|in length|in total|total|anywhere|somewhere|at all|only))*
        (?:(?P<reply> (?:in|throughout|for|within|to|from|as|of) {REPLY}
          | to (?:answer|reply|respond))
          |(?: per |/|,? (?:in|for|on) (?:each|every) )(?P<each>\w+)|(?P<apiece> each\W*$)
          | (?:in|for|within|throughout) (?:(?:the|your|all|any) |(?={PART}\b))
              (?!form|style|following|same|markdown|\w+ format)(?P<name>(?:\w+ ?){{1,3}})
          |(?P<purpose> (?:to|for|on|about|of) ))"""
)
_REACH = 400


@lru_cache(maxsize=1024)
def scope(masked: str, start: int, end: int) -> Scope | None:
    """None where the words from `start` to `end` describe something and demand nothing."""
    found = governor(masked[max(0, start - _REACH) : start])
    if not found:
        return None
    component = _COMPONENT.search(masked, max(0, start - 120), start)
    if component and " and " not in component[0]:
        return found._replace(via=Via.PIECE, name=noun(component["name"]) or "piece")
    if units := _UNITS_OF.search(masked, max(0, start - 20), start):
        return found._replace(via=Via.PIECE, name=units[1])
    if found.via not in (Via.NOUN, Via.NAME) and (part := _NEAR_PART.search(found.gap)):
        name = part["each"] or part["part"]
        if not name:
            return None
        return found._replace(via=Via.PIECE, name=found.name if name in found.name else name)
    return narrowed(found, masked, end)


def narrowed(found: Scope, masked: str, end: int) -> Scope | None:
    """With what follows the demand taken in: “… per bullet”, “… in your reply”."""
    if not (tail := _TAIL.match(masked, end)):
        return found
    if tail["reply"]:
        return found if found.via is Via.PIECE else found._replace(via=Via.NOUN, name="")
    if tail["each"] and not re.fullmatch(REPLY_NOUN, tail["each"]):
        return found._replace(via=Via.PIECE, name=tail["each"])
    if tail["apiece"]:
        return None
    if tail["name"] and (found.via is not Via.TASK or re.search(rf"\b{PART}\b", tail["name"])):
        return named(tail["name"].strip(), Via.NAME)._replace(negated=found.negated, gap=found.gap)
    return found._replace(via=Via.TASK) if tail["purpose"] and found.via is Via.IMPLIED else found
