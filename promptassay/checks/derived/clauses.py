"""The clause that governs a demand, and the text that it speaks of."""

import re
from enum import Enum, auto
from typing import NamedTuple

from promptassay.checks.derived.grammar import (
    FILL,
    HOLE,
    MODAL,
    NEGATION,
    REPLY,
    REPLY_NOUN,
    pattern,
)
from promptassay.checks.derived.outline import is_general
from promptassay.text.patterns import lazy


class Via(Enum):
    NOUN = auto()
    """“Your reply must …”"""
    VERB = auto()
    """“Answer in …”"""
    IMPLIED = auto()
    """“Use …”, “Keep it …”"""
    TASK = auto()
    """“Write a poem of …”: the reply, if nothing else is asked for."""
    NAME = auto()
    """“The poem must …”: the reply, if that is all that is asked for."""
    PIECE = auto()
    """“Each bullet …”, “Include a summary of …”: never the reply."""


class Scope(NamedTuple):
    via: Via
    name: str = ""
    """Empty for the reply."""
    negated: bool = False
    gap: str = ""
    """The words between the governing verb and the demand."""


PRODUCING = (
    r"write|compose|create|generate|draft|craft|produce|provide|give|come up with|prepare|suggest"
    r"|propose|recommend|develop|design|plan|invent|brainstorm|tell|share|offer|present|deliver"
)
TRANSFORMING = (
    r"summari[sz]e|sum up|explain|describe|re-?write|rephrase|paraphrase|translate|expand|list"
    r"|elaborate|critique|compare|discuss|outline|condense|convert|turn|extract|classify"
    r"|categori[sz]e|label|decline|solve|analy[sz]e|identify|define|evaluate|continue|improve"
    r"|simplify|shorten|(?:name|review|edit|complete)(?= (?:the |this |an? |$))"
)
LEAD_IN = (
    r"(?:(?:please|kindly|always|also|only|just|strictly|now|finally|first|next|lastly|so"
    r"|explicitly|simply|briefly|(?:can|could|would|will) you|help me(?: to)?|let's|remember to"
    r"|(?:do not|don't) forget to|(?:i|we)(?: want| need| would like|'d like) you to"
    r"|your (?:task|job|goal) is to|it(?: is|'s) \w+ (?:that|to)"
    r"|(?P<sure>(?:mak(?:e|ing)|be) (?:sure|certain)|ensur(?:e|ing)|remember(?= that)"
    r"|that(?= (?:all|the|your|it|there|no|every) ))(?: that| to)?"
    rf"|you(?: {MODAL}| are (?:required|expected|allowed) to)?) )*"
)
BOUNDARY = pattern(
    r"[,;:(] ?| (?:--?|—|–) |—|\b(?:and|but|then|while) |(?<=\w) (?=make sure|please )"
)
_LEAD_IN = pattern(LEAD_IN)
_ORDER = pattern(
    rf"""(?P<denial>(?:(?:do(?:es)? not|do(?:es)?n't|never|not|avoid|refrain from
            |are not allowed to)
            (?: ever)? )?)
        (?:(?P<replying>answer|reply|respond|speak|talk|communicate|converse|say|mention)(?:ing)?
          |(?P<returning>return|output|print)
          |(?P<producing>{PRODUCING}
            |(?:i|we)(?: do not| don't)?(?: want| need| would like|'d like)
            |make(?= an? | me ))
          |(?P<transforming>{TRANSFORMING})
          |(?P<shaping>keep|limit|restrict|cap|make|hold|wrap|put|place|enclose|surround|format
            |structure|organi[sz]e|split|divide|break|end|finish|conclude|close|start|begin|open
            |sign off|capitali[sz]e)
          |(?P<using>us(?:e|ing)|includ(?:e|ing)|contain|have|be|add|append|stay|stick|go|do(?! not)
            |exclude|omit|avoid(?:ing)?|refrain|choose|pick|select|writing
            |there {MODAL}|there (?:is|are)))
        \b(?! {MODAL})"""
)
_STATEMENT = pattern(rf"(?:(?P<subject>.*?) )??{MODAL}")
_FACT = pattern(
    r"""(?P<subject>.*?)(?:'s| is| are| has| have| does| do
        | (?:contain|include|use|end|start|begin|stay|fit|consist)s?)\b"""
)
_PRESCRIBED = pattern(rf"(?:your {REPLY_NOUN}|{REPLY} format)$")
_ABOUT_REPLY = pattern(rf"\b(?:in|throughout|of|to|for|within|from|around) {REPLY}(?!')")
_IS_REPLY = pattern(
    rf"""(?:.* (?=your ))?{REPLY}(?: format| text| language)?(?: \(.*| to .*| you .*)?$
        |everything\b|(?:the )?(?:whole|entire) thing$|all (?:of )?(?:your |the )?text$"""
)
_MEASURE = pattern(
    r"""^(?:the |your |a )?(?:(?:total|overall|maximum|max|minimum) )?
          (?:length|size|number of \w+|word count|(?:all|every)(?: of)?(?: the)? (?:letter|word)s?
            |(?:not a single|no) (?:letter|word)s?)
          (?: (?:of|in|for) |$| you \w+$)
        |^(?:max(?:imum)?|min(?:imum)?) |(?:'s)? (?:length|width|word count|limit)\b.*"""
)
_NOUN_END = pattern(
    r"""(?:^| )(?:about|for|on|of|in|into|inside|within|with|without|to|that|that's|which|who|from
          |as|at|by|using|called|under|between|around|no|not|only|strictly|entirely|is|are|based
          |(?:describ|explain|summari[sz]|cover|contain|consist)ing)\b.*
        |(?<=\w) (?:short|brief|concise|long)$"""
)
_DETERMINER = pattern(r"^(?:(?:me|us|the|an?|your|this|these|all|any|each|every|its)(?: |$))+")
_ASIDE = lazy(r" ?\([^()]*\)")


def noun(phrase: str) -> str:
    """A noun phrase without its determiners and without what follows its head."""
    return _DETERMINER.sub("", _NOUN_END.sub("", phrase.strip())).strip(" .!?")


def named(phrase: str, via: Via) -> Scope:
    """What a noun phrase refers to. `via` applies unless that is the reply, or “it”."""
    phrase = _MEASURE.sub("", phrase.strip())
    name = noun(phrase)
    if _IS_REPLY.match(phrase) or _IS_REPLY.match(name):
        return Scope(Via.NOUN)
    if re.match(r"(?:each|every|one of)\b", phrase):
        return Scope(Via.PIECE, name or "piece")
    if name in ("", "it", "them", "things", "yourself", "that", "there", "anything"):
        return Scope(Via.IMPLIED)
    return Scope(via, name)


def governor(head: str) -> Scope | None:
    """Reads the clauses before a demand backwards, up to one that has a subject or an order."""
    head = _ASIDE.sub("", head)
    cuts = list(BOUNDARY.finditer(head))
    starts = [0, *(cut.end() for cut in cuts)]
    ends = [*(cut.start() for cut in cuts), len(head)]
    own = head[starts[-1] :]
    denied = bool(NEGATION.search(" ".join(own.split()[-2:])))
    nearest: Scope | None = None
    for start, end in reversed(list(zip(starts, ends, strict=True))):
        clause = head[start:end]
        found = _clause(clause, holds_demand=end == len(head))
        if not found and head[end : end + 1] in (":", "(") and 0 < len(clause.split()) <= 4:
            found = Scope(Via.IMPLIED) if is_general(clause) else named(clause, Via.PIECE)
        if not found:
            if end == len(head) and _describes(clause):
                return None
            continue
        second_object = own.startswith(("a ", "an ")) and "about" not in clause
        if not nearest and found.via is Via.TASK and second_object:
            return Scope(Via.PIECE, noun(own), denied)  # "Give a score and a reason of …"
        if not nearest:
            nearest = found._replace(negated=found.negated or denied, gap=found.gap + head[end:])
        if found.via is not Via.IMPLIED or clause.startswith(("there ", "you ")):
            return nearest._replace(via=found.via, name=found.name)
    if nearest or not re.sub(r"\b(?:no|only|in|all|please|always|never|with)\b|\W", "", own):
        bans = re.sub(r"\bno \w+(?: \w+)?,", "", head[: starts[-1]])  # "No links, no emoji, …"
        elliptical = is_general(bans)
        return nearest or (Scope(Via.IMPLIED, negated=denied) if elliptical else None)
    return None


def _describes(clause: str) -> bool:
    """“The input has …”, but not “… that has”."""
    fact = _FACT.match(clause)
    return bool(fact and fact["subject"] and not fact["subject"].endswith(("that", "which")))


def _clause(clause: str, *, holds_demand: bool) -> Scope | None:
    lead = _LEAD_IN.match(f"{clause} ")
    assert lead
    rest = clause[lead.end() :]
    if order := _ORDER.match(rest):
        gap = rest[order.end() :]
        found = _ordered(order, gap, holds_demand=holds_demand)
        return found._replace(negated=bool(NEGATION.search(lead[0] + order[0])), gap=gap)
    stated = _STATEMENT.match(rest)
    if not stated and (fact := _FACT.match(rest)):
        prescribes = _MEASURE.search(fact["subject"]) or _PRESCRIBED.match(fact["subject"])
        stated = fact if lead["sure"] or prescribes else None
    if stated:
        subject = stated["subject"] or ""
        if re.search(r"\b(?:that|who|which|i|we|they|users?)$", subject):
            return None
        negated = NEGATION.match(subject) or NEGATION.search(rest, len(subject), stated.end() + 8)
        return named(subject, Via.NAME)._replace(negated=bool(negated), gap=rest[stated.end() :])
    if re.match(r"(?:in|at|after|throughout) ", rest) and _ABOUT_REPLY.search(rest):
        return Scope(Via.NOUN)
    if lead["sure"] or rest.strip() in ("do not", "don't", "never", "not"):
        return Scope(Via.IMPLIED, negated=bool(NEGATION.search(rest)), gap=rest)
    return None


def _ordered(order: re.Match[str], gap: str, *, holds_demand: bool) -> Scope:
    if order["replying"]:
        return Scope(Via.VERB)
    target = named(gap, Via.TASK)
    if target.via is Via.NOUN:
        return target
    if order["transforming"]:
        verb = order["transforming"]
        if verb == "extract" and gap.startswith((" a ", " an ")):
            return target
        return Scope(Via.TASK, "summary" if verb.startswith("sum") else f"{verb} task")
    if order["returning"]:
        return Scope(Via.VERB) if target.via is Via.IMPLIED or order["denial"] else target
    if order["shaping"] in ("keep", "limit", "make") and gap.startswith(" them "):
        return Scope(Via.PIECE, "them")
    if order["shaping"]:
        return named(gap, Via.NAME)
    if order["using"]:
        included = holds_demand and re.match(r" (?:an?|the|one) (?!use )", gap) and target.name
        return Scope(Via.PIECE, target.name) if included else Scope(Via.IMPLIED)
    unnamed = gap.strip() in ("a", "an", "me a", "me an") or {FILL, HOLE} & {*target.name}
    return Scope(Via.TASK) if unnamed else target
