"""Whether the rest of a prompt takes back what one sentence demands."""

import re

from promptassay.checks.derived.clauses import Via
from promptassay.checks.derived.demand import Demand
from promptassay.checks.derived.grammar import HOLE, NEGATION, pattern
from promptassay.checks.derived.sentence import Sentence
from promptassay.checks.derived.stated import Stated

_TOPICS = {
    "length": pattern(
        rf"""\b(?:longer|shorter|more detail|elaborate|at length|exceed|in (?:depth|detail)|limit)\b
            |(?:\d|{HOLE}) (?:words|sentences|paragraphs|characters|bullet)"""
    ),
    "language": pattern(r"\b(?:language|translat)"),
    "case": pattern(r"case\b|\bcapital|\bcaps\b"),
}
_STILL_JSON = pattern(r"json|null|[{\[]|\b(?:empty|field|key|array|object|value)\b")
_WORDS_AROUND = pattern(
    r"\b(?:before|after|outside) (?:the|your) json|\bthink\b|step.by.step|<\w+> tags?"
)
_MORE_THAN_A_LABEL = pattern(
    r"""(?:^|[,;:] |\b(?:and|then|also|please|must|should) )
          (?:explain|justify|quote|cite|list|suggest|add|append|include|provide|give|extract|write
            |draft|recommend|propose|summari[sz]e|describe|state|show|mention|think|reason|rate)\b
          (?! (?:only|just) )
        |\b(?:followed by|step.by.step|along with)\b"""
)


def is_overridden(stated: Stated, demand: Demand) -> bool:
    if demand.type == "format":
        return _json_is_overridden(stated)
    if demand.type == "one-of":
        return _labels_are_overridden(stated, demand)
    if _has_variant(stated, demand):
        return True
    for sentence in stated.reading.sentences:
        is_other = sentence is not demand.sentence
        if is_other and _bears_on(sentence, demand) and stated.is_exception(sentence):
            return True
    # "If you cannot help, say so" is a reply that lacks whatever the others must have.
    return _asks_for_presence(demand) and not demand.universal and bool(stated.other_replies)


def _bears_on(sentence: Sentence, demand: Demand) -> bool:
    if demand.via is Via.NAME and f"the {demand.name} and " in sentence.masked:
        return True  # "If there is feedback, return the article and the feedback."
    if topic := _TOPICS.get(demand.type):
        return bool(topic.search(sentence.masked))
    if demand.type not in ("uses", "no-mark"):
        return False
    words = demand.value[0] if demand.type == "uses" else demand.value
    return any(word.lower() in sentence.text.lower() for word in words)


def _asks_for_presence(demand: Demand) -> bool:
    if demand.type in ("length", "uses"):
        return bool(demand.value[1])
    return demand.type not in ("no-mark", "language", "case")


def _has_variant(stated: Stated, demand: Demand) -> bool:
    """Another length, language or case is asked for in some cases, or for some piece."""
    if demand.type not in _TOPICS:
        return False
    for other in stated.demands():
        if other.type != demand.type or other.value == demand.value:
            continue
        if demand.type != "length":
            return True
        if (other.conditional or other.section) and other.via is not Via.PIECE and not other.name:
            return True
    return False


def _json_is_overridden(stated: Stated) -> bool:
    if not all(_STILL_JSON.search(s.text.lower()) for s in stated.other_replies):
        return True
    others = (d for d in stated.demands() if d.type == "format" and d.conditional)
    return any(d.value != ("json",) and not d.name for d in others) or any(
        _WORDS_AROUND.search(s.masked) and not NEGATION.search(s.masked)
        for s in stated.reading.sentences
    )


def _labels_are_overridden(stated: Stated, demand: Demand) -> bool:
    named = re.compile(
        "|".join(rf"(?<!\w){re.escape(label)}(?!\w)" for label in demand.value), re.I
    )
    if not all(named.search(s.text) for s in stated.other_replies):
        return True
    lists = {d.value for d in stated.demands() if d.type == "one-of"}
    if len(lists) > 1:  # two lists are for two parts of a reply
        return True
    if "nothing else" in demand.sentence.masked:
        return False
    return any(
        not NEGATION.search(sentence.masked, 0, order.start())
        for sentence in stated.reading.sentences
        for order in _MORE_THAN_A_LABEL.finditer(
            sentence.masked.split(":")[0] if sentence is demand.sentence else sentence.masked
        )
    )
