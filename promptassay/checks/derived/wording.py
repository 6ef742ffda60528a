"""“Never say X”, “include the keywords a and b”, “use the word X at least twice”."""

import re
from collections.abc import Iterator
from functools import lru_cache

from promptassay.checks.derived.clauses import Scope, Via
from promptassay.checks.derived.demand import Kind, Mention
from promptassay.checks.derived.grammar import (
    CLAUSE_END,
    MODAL,
    NEGATION,
    QUOTED,
    REPLY,
    WHEREVER,
    pattern,
)
from promptassay.checks.derived.quantity import Quantity, quantity
from promptassay.checks.derived.reading import Reading
from promptassay.checks.derived.scope import narrowed, scope
from promptassay.checks.derived.sentence import Sentence
from promptassay.text.patterns import lazy
from promptassay.text.prose import FUNCTION_WORDS

_NO_WORD = FUNCTION_WORDS | frozenset(
    """above anything below count everything given like limit listed more must no not nothing only
    provided something such them things why""".split()
)
_WORD = rf"(?:{QUOTED}|(?!(?:and|or|nor)\b)[^\W_][\w'-]*+)"
_NOUN = r'(?:(?:key ?)?(?:word|phrase|term|expression)|(?:line|sentence|string)(?=:? "))'
_PREDICATE = (
    rf"(?: {MODAL}| is| are| does| do)?(?: not| never| also| only| each)*"
    r" (?:appears?|occurs?|shows? up|(?:be )?(?:used|included|mentioned|present|repeated|avoided)"
    r"|be(?= in)|allowed|forbidden|banned)\b"
)
_INTRODUCED = pattern(
    rf"""(?:\b(?:any|all|either|both|each|none) of )?(?:\b(?:the|these|those|any|some) )?
        (?:(?:following|two|three|four|exact|specific) )*
        (?:\b(?!us|incl|say|avoid|cont|with)\w+ (?=\w+s,? (?:such as|like)))?
        \b{_NOUN}(?P<plural>s)?\b(?: below)?
        (?:(?P<predicate>{_PREDICATE})(?=[^:"]{{0,30}}:))?(?: (?:in|from) {REPLY})?
        (?P<sample>,? (?:such as|like))?(?P<colon>:)? ?[(\[]?"""
)
_SPOKEN = pattern(
    r"""(?<=\bsay )|(?<=\bsaying )|(?<=\bmention )|(?<=\bmentioning )|(?<![^\s])(?="(?=.))"""
)
_LIST = pattern(
    rf"""(?P<list>{_WORD}(?:(?:,? (?:and|or|nor) |, ?|/
        | (?=")){_WORD}){{0,60}})[)\]]?(?:,? etc\.?,?)?
        (?P<predicate>{_PREDICATE})?
        (?:(?: (?:in|throughout) {REPLY})?
          (?P<often>(?: for)?(?: [\w+-]+){{0,5}}? (?P<times>times?|once|twice|thrice)\b)
          |{WHEREVER}(?=\s*(?:$|[.;!?()—–]|--? |,? (?:and|but|then|while|because|since|so|instead)\b
            |, (?:\w+ ){{2}})))"""
)
_VERB = pattern(
    r"""\b(?:(?P<speaking>say|saying|mention(?:s|ing)?)
        |(?P<holding>contain(?:s|ing)?|includ(?:es?|ing))
          |us(?:es?|ing)|ha(?:s|ve)|write|add|incorporate|with|without|avoid(?:ing)?|exclude|omit
          |no|output
          |repeat|(?P<banned>forbidden|banned|prohibited))(?: of)?:? $"""
)
_MULTIPLES = {"once": "1 time", "twice": "2 times", "thrice": "3 times"}
_NAME = lazy(r"[A-Z]\w+")


def _read(reading: Reading, sentence: Sentence) -> Iterator[Mention]:
    text, done = sentence.masked, 0
    earlier: Scope | None = None
    for intro in _introductions(text):
        if intro.start() < done:
            continue
        listed = _LIST.match(text, intro.end())
        if intro[0].rstrip().endswith(":") and intro.end() == len(text):
            words = _below(reading, sentence)
        else:
            words = _words(sentence, intro, listed) if listed else ()
        if not words:
            continue
        done = listed.end() if listed else len(text)
        about = _about(text, intro, listed, earlier)
        if about and (bounds := _bounds(text, intro, listed, about)):
            earlier = about
            yield Mention("uses", (words, *bounds), about, intro.start())


@lru_cache(maxsize=1024)
def _introductions(text: str) -> list[re.Match[str]]:
    return sorted([*_INTRODUCED.finditer(text), *_SPOKEN.finditer(text)], key=re.Match.start)


def _below(reading: Reading, sentence: Sentence) -> tuple[str, ...]:
    entries = [entry.strip("\"“”`'") for entry, marked in reading.entries_below(sentence) if marked]
    return tuple(entries) if all(re.fullmatch(r"[\w'’ -]{1,40}", e) for e in entries) else ()


def _words(sentence: Sentence, intro: re.Match[str], listed: re.Match[str]) -> tuple[str, ...]:
    if listed["list"][0] in '"`':
        quoted = sentence.quotations(*listed.span("list"))
        return tuple(word.rstrip(",.") or word for word in quoted)
    words = re.split(r"(?i),? (?:and|or|nor) |, ?|/", sentence.text[slice(*listed.span("list"))])
    if _NO_WORD.intersection(map(str.lower, words)) or '"' in listed["list"]:
        return ()
    head = sentence.masked[: intro.start()]
    if not intro[0]:  # "never say sorry" and "never mention Acme" name words, not topics
        literal = head.endswith("say ") or all(map(_NAME.fullmatch, words))
        return tuple(words) if literal and NEGATION.search(head) else ()
    if intro["plural"] and len(words) < 2:
        return ()
    definite = intro["colon"] or intro["sample"] or intro["plural"] or re.match("the|key", intro[0])
    return tuple(words) if definite else ()


def _about(
    text: str, intro: re.Match[str], listed: re.Match[str] | None, earlier: Scope | None
) -> Scope | None:
    head = text[: intro.start()]
    end = (
        max(listed.end("list"), listed.end("predicate"), listed.end("often"))
        if listed
        else len(text)
    )
    if predicate := (intro[0] and intro["predicate"]) or (listed and listed["predicate"]):
        if not re.search(r"(?:^|[,;:] |\b(?:and|but|sure|ensure|that|also) )$", head):
            return None
        denied = NEGATION.search(predicate) or intro[0].startswith("none")
        banned = predicate.endswith(("avoided", "forbidden", "banned"))
        if predicate.endswith("allowed") and not denied:
            return None
        return narrowed(Scope(Via.IMPLIED, negated=bool(denied or banned)), text, end)
    if not (verb := _VERB.search(head)):
        if intro[0] and head.endswith(" or ") and not earlier:  # "Use no slang or the word …"
            about = scope(text, intro.start(), end)
            return about if about and about.negated else None
        return earlier if intro[0] and head.endswith((" and ", " or ", ", ")) else None
    if verb["banned"]:
        return Scope(Via.IMPLIED, negated=True) if verb.start() == 0 else None
    about = scope(text, intro.start(), end)
    if not about or re.search(
        r"\b(?:start|begin|end|finish|open|close|conclude|sign)\w*\b.* with $", head
    ):
        return None
    if verb[0] == "with " and about.via is not Via.TASK:
        return None
    if not intro[0] and not verb["speaking"]:
        # `Use "UTF-8"` is no demand for those letters, and `a function that says "hi"` none either.
        code = listed and listed["list"][0] == "`"
        if code or not (verb["holding"] or about.negated or (listed and listed["often"])):
            return None
    return about


def _bounds(
    text: str, intro: re.Match[str], listed: re.Match[str] | None, about: Scope
) -> tuple[int, int | None] | None:
    if listed and listed["often"]:
        amount = _frequency(text, listed)
        amount = amount.negated() if amount and about.negated else amount
        return (amount.least, amount.most) if amount else None
    if about.negated:
        return 0, 0
    choice = listed and " or " in listed["list"]
    sample = intro[0] and (intro["sample"] or intro[0].startswith(("any", "either", "some")))
    return None if choice or sample else (1, None)


def _frequency(text: str, listed: re.Match[str]) -> Quantity | None:
    times = listed["times"]
    said = text[listed.start("often") : listed.start("times")] + _MULTIPLES.get(times, times)
    rest = text[listed.end("often") :]
    amount = quantity(said + rest, said.rindex("time"), len(said))
    if (
        not amount
        or amount.rough
        or not re.match(rf"{WHEREVER}{CLAUSE_END}", (said + rest)[amount.end :])
    ):
        return None
    return amount._replace(least=0) if amount.plain and "only" in said else amount


_CUES = (
    "word", "phrase", "term", "expression", "say", "mention", 'e "', 'g "', 'n "', 'd "',
    "e '", "n '", "e “", "g “", "n “", "d “", '" should', '" must',
)  # fmt: skip
KIND = Kind(
    _CUES,
    _read,
    near=pattern(
        r"""\b(?:key)?(?:word|phrase|term|expression)s?\b|\bsay|\bmention
            |\b(?:us(?:e|ing)|includ(?:e|ing)|contain|avoid|write|line|sentence|string) ["“']
              |" (?:should|must)"""
    ),
)
