"""How a reply opens and closes: a set phrase, quotation marks, a title, a postscript."""

import re
from collections.abc import Iterator

from promptassay.checks.derived.clauses import Scope, Via
from promptassay.checks.derived.demand import Kind, Mention
from promptassay.checks.derived.grammar import CLAUSE_END, MODAL, NEGATION, QUOTED, REPLY, pattern
from promptassay.checks.derived.reading import Reading
from promptassay.checks.derived.scope import scope
from promptassay.checks.derived.sentence import Sentence
from promptassay.text.patterns import lazy

_EXACTLY = (
    r"(?:(?:exactly|this|the|these|following|exact|same|phrase|sentence|words?|question|line|text"
    r"|statement|string|like),? ?)*"
)
_SET_PHRASE = pattern(
    rf"""(?:\b(?:(?P<opens>start|begin|open)|end|finish|conclude|close|sign off)s?
            (?P<object>(?: \w+){{0,4}}?) (?:with|by saying)
          |\b(?:very )?(?:(?P<first>first)|last|final|end|ending)
            (?: sentence| words?| line| phrase)?
            \ (?:of|in) (?P<owner>(?:\w+ ){{1,3}}){MODAL} (?:be|read|say))
        \ ?(?P<exactly>{_EXACTLY})(?P<colon>:)? ?"""
)
_QUOTED_PHRASE = pattern(
    rf"""{QUOTED}(?= ?(?:$|[.;(]|,? (?:and (?![\"`])|with no
          |as the|at the|exactly|verbatim|no |nothing)))"""
)
_PLACEHOLDER = lazy(r"[\[<{]|\.\.\.|…|\b[XN]\b")
_IN_QUOTES = pattern(
    r"""\b(?:(?:in|with|within|inside|into|by|using|between) (?:a pair of )?)?
        (?:double[- ])?(?:quotations? marks?|quotes|quotations)\b"""
)
_WRAPS = pattern(r"\b(?:wrap|enclos|surround|put|place|be in|be within|be inside)")
_AROUND = pattern(
    rf"(?: {MODAL})?(?: be \w+| go)? (?:around|(?:to )?(?:wrap|enclose|surround)) {REPLY}"
)
_TITLE = pattern(r"<<[^<>]{1,80}>>|double ang(?:ular|led?) brackets")
_POSTSCRIPT = pattern(r"\bpost[- ]?script\b|\bp\.(?:p\.)?s\b")
_MARKER = lazy(r"\bP\. ?(?:P\. ?)*S\b\.?|\bP+S\b")
_ADDS = pattern(r"\b(?:add|includ|append|put|end|finish|ha[sv]|contain|with|be|writ|clos|conclud)")


def _set_phrase(reading: Reading, sentence: Sentence) -> Iterator[Mention]:
    text = sentence.masked
    for asked in _SET_PHRASE.finditer(text):
        phrase = _phrase(reading, sentence, asked)
        if not phrase or _PLACEHOLDER.search(phrase) or _POSTSCRIPT.search(text):
            continue
        if asked["owner"]:
            about = scope(f"{asked['owner']}must be", len(asked["owner"]) + 7, len(text))
        else:
            about = scope(text, asked.end("object"), len(text))
        if about and not about.negated:
            type_ = "opens-with" if asked["opens"] or asked["first"] else "closes-with"
            yield Mention(type_, (phrase,), about, asked.start())


def _phrase(reading: Reading, sentence: Sentence, asked: re.Match[str]) -> str | None:
    if quoted := _QUOTED_PHRASE.match(sentence.masked, asked.end()):
        return sentence.quotations(*quoted.span())[0]
    if not (asked["colon"] and re.search("exact|phrase", asked["exactly"])):
        return None
    if rest := sentence.text[asked.end() :]:
        return None if '"' in sentence.masked[asked.end() :] else rest
    below = next(reading.entries_below(sentence), None)
    return below[0].strip('"“”') if below and not below[1] else None


def _quotation(reading: Reading, sentence: Sentence) -> Iterator[Mention]:
    text = sentence.masked
    for marks in _IN_QUOTES.finditer(text):
        head = text[: marks.start()]
        if head.endswith(("single ", "triple ", "block ", "no ")):
            continue
        if _AROUND.match(text, marks.end()):
            about: Scope | None = Scope(Via.NOUN, negated=bool(NEGATION.search(text)))
        elif _WRAPS.search(head) and re.match(rf"(?: \(.*?\))?{CLAUSE_END}", text[marks.end() :]):
            about = scope(text, *marks.span())
        else:
            continue
        if about and not about.negated:
            yield Mention("quoted", (), about, marks.start())


def _addition(text: str, at: int) -> Scope | None:
    """A title or a postscript is in the reply, whichever piece of it is to have one."""
    clause = re.split(r"[;,] (?:and|but) | and | but ", text[:at])[-1]
    return (
        None
        if NEGATION.search(re.sub(r"\b(?:who|that|which) .* with\b", "", clause))
        else Scope(Via.IMPLIED)
    )


def _title(reading: Reading, sentence: Sentence) -> Iterator[Mention]:
    title = re.search(r"\btitled?\b", sentence.masked)
    if (
        title
        and _TITLE.search(sentence.text.lower())
        and (about := _addition(sentence.masked, title.start()))
    ):
        yield Mention("title", (), about, title.start())


def _postscript(reading: Reading, sentence: Sentence) -> Iterator[Mention]:
    named = _POSTSCRIPT.search(sentence.text.lower())
    if not named or not _ADDS.search(sentence.masked, 0, named.start()):
        return
    marker = _MARKER.search(sentence.text)
    if (marker or "PostScript" not in sentence.text) and (
        about := _addition(sentence.masked, named.start())
    ):
        yield Mention("postscript", (marker[0] if marker else "P.S.",), about, named.start())


SET_PHRASE = Kind(
    (" with", "by saying", " be ", " read"),
    _set_phrase,
    near=pattern(
        r"""\b(?:start|begin|open|end|finish|conclude|close|sign)s?\b[\w\s]{1,35}(?:with|by saying)
            |\b(?:first|last|final|end)(?: \w+)? (?:of|in) """
    ),
)
QUOTATION = Kind(("quotation", "quotes"), _quotation)
TITLE = Kind(("<<", "double ang"), _title)
POSTSCRIPT = Kind(("postscript", "post script", "post-script", "p.s"), _postscript)
