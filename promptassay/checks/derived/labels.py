"""“Answer with one of: a, b, c”."""

import re
from collections.abc import Iterator

from promptassay.checks.derived.clauses import Scope, Via
from promptassay.checks.derived.demand import Kind, Mention
from promptassay.checks.derived.grammar import FILL, MODAL, PART, QUOTED, REPLY, pattern
from promptassay.checks.derived.reading import Reading
from promptassay.checks.derived.scope import scope
from promptassay.checks.derived.sentence import Sentence
from promptassay.text.patterns import lazy

_ONE_OF = pattern(
    r"""\b(?:one(?: \w+)? (?:of|from)|(?<=choose )from|(?<=pick )from|(?<=select )from
            |(?<=choose )between|(?<=with )one word(?=:))\b
          (?:[^:"`(]{0,70}:|(?: (?:the|these|following|\w+s\b))*(?= [("`\[])|(?= \w+, )
            |(?: the| these| following| \w+s\b)+\.$) ?"""
)
_EITHER = pattern(
    rf"""\b(?:(?P<whole>(?:answer|reply|respond|return|output|say)(?: only)?(?: with)?
            |{REPLY} {MODAL} (?:only )?be)
          |(?:classify|categori[sz]e|label)(?: \S+){{1,5}}? as)
        (?P<alone>(?: (?:only|either|just|exactly|a single word|one word|the word))*)[:,]?
        \ (?P<listed>(?:[^\s,]+(?:,| or|, or) ){{0,30}}[^\s,]+,? or [^\s,]+?)
        (?P<only>,? only|,? and nothing else| in your (?:answer|response))?[.!]?$"""
)
_QUOTATIONS = pattern(rf"[(\[]?(?:{QUOTED}(?:,? or |,? and |, ?| ?[|/] ?| )?){{2,}}[)\]]?")
_CHOOSES = pattern(
    r"""\b(?:answer|reply|respond|return|output|classify|categori[sz]e|label|choose|pick|select|say
        |be|contain|include)s?\b"""
)
_HOLDS = pattern(r"\b(?:contain|include)")
_USUAL = ({"yes", "no"}, {"true", "false"}, {"yes", "no", "maybe"})
_LABEL = lazy(r"[\w(][\w()/&+.'’-]*(?: [\w/&'’.-]+){0,3}")
_TRAILER = pattern(r"(?:,? (?:and nothing else|only))?[.!]?$")


def _read(reading: Reading, sentence: Sentence) -> Iterator[Mention]:
    text = sentence.masked
    if asked := _ONE_OF.search(text):
        at = asked.start()
        labels = (
            _inline(sentence, asked.end()) if text[asked.end() :] else _below(reading, sentence)
        )
        type_ = "has-one-of" if _HOLDS.search(text, 0, at) and "only" not in text[:at] else "one-of"
        if not _CHOOSES.search(text, 0, at) or re.search(
            r"\b(?:tools?|files?|commands?)\b", asked[0]
        ):
            return
    elif asked := _EITHER.search(text):
        at, type_ = asked.start("listed"), "one-of"
        labels = _inline(sentence, at, asked.end("listed"))
        # "Reply with empathy or humour" names no labels, though it has the form.
        marked = asked["alone"] or asked["only"] or "only" in text[:at] or FILL in asked["listed"]
        if asked["whole"] and not (marked or {label.lower() for label in labels} in _USUAL):
            return
    else:
        return
    about = _field(sentence, at) or scope(text, at, len(text))
    if about and not about.negated and len(labels) > 1 and "etc" not in labels:
        if not about.name and re.search(rf"\b(?:start|begin|end|first|then|{PART}:)", text[:at]):
            return
        yield Mention(type_, labels, about, at)


def _field(sentence: Sentence, at: int) -> Scope | None:
    """“`verdict` must be one of …”."""
    field = re.match(
        rf"(?:the )?{QUOTED}(?: field| key)?(?: {MODAL} be| is|:)", sentence.masked[:at]
    )
    return field and Scope(Via.PIECE, sentence.quotations(0, field.end())[0].lower())


def _inline(sentence: Sentence, start: int, end: int | None = None) -> tuple[str, ...]:
    if quoted := _QUOTATIONS.match(sentence.masked[:end], start):
        rest = sentence.masked[quoted.end() : end]
        complete = not re.search(r"\w", rest) or re.match(
            r",? ?(?:and nothing|only|in your|as your)", rest
        )
        labels = (label.strip('"') for label in sentence.quotations(*quoted.span()))
        return tuple(labels) if complete else ()
    listed = _TRAILER.sub("", sentence.text[start:end])
    if listed[:1] + listed[-1:] in ("[]", "{}") or (listed[:1] == "(" and listed.count("(") == 1):
        listed = listed[1:-1]
    return _checked(re.split(r",? or |, and |[,|;]| / ", listed))


def _below(reading: Reading, sentence: Sentence) -> tuple[str, ...]:
    entries: list[str] = []
    for entry, marked in reading.entries_below(sentence):
        if marked:
            entries.append(re.split(r":| [-–—(]", entry)[0])
            if not _checked(entries[-1:]) or entries[-1] in entries[:-1]:
                return ()
        elif not entries and entry.count(",") > 1:
            return _checked(re.split(r",? or |,", entry.rstrip(".")))
        elif _checked([entry]):
            entries.append(entry)
        else:
            break
    return _checked(entries)


def _checked(entries: list[str]) -> tuple[str, ...]:
    labels = tuple(entry.strip(" ,\"'`*“”") for entry in entries)
    return labels if all(map(_LABEL.fullmatch, labels)) else ()


_CUES = (
    "one of", "one word", "choose", "pick ", "select ", "answer", "reply", "respon", "return",
    "output", "say ", "classif", "categori", "label",
)  # fmt: skip
KIND = Kind(
    _CUES,
    _read,
    near=pattern(
        r"""\bor\b|one (?:\w+ )?(?:of|from)|one word|(?:choose|pick|select) (?:from|between)
            | as |[\"”], """
    ),
)
