"""“Write in lower case”, “use only capital letters”."""

import re
from collections.abc import Iterator

from promptassay.checks.derived.clauses import Scope, Via
from promptassay.checks.derived.demand import Kind, Mention
from promptassay.checks.derived.grammar import CLAUSE_END, WHEREVER, pattern
from promptassay.checks.derived.reading import Reading
from promptassay.checks.derived.scope import scope
from promptassay.checks.derived.sentence import Sentence

_CASE = pattern(
    rf"""\b(?P<total>(?:(?:all|only|entirely|completely|fully|exclusively|any|english|in)[- ])*)
        (?:(?P<lower>lower[- ]?cased?|small(?= letters))
          |upper[- ]?cased?|(?P<capital>capital(?= letters?)|capitals|caps)
          |(?P<capitalised>capitali[sz](?:ed|ation)))
        (?: english)?(?: (?:letters?|characters?|text|(?<=case )words))?(?P<only> only)?
        (?P<allowed>(?: (?:is|are|should be))? (?:allowed|permitted|used))?
        (?={WHEREVER}(?:{CLAUSE_END}| (?:about|without|with no)\b))"""
)
_CAPITALISE = pattern(
    r"\bcapitali[sz]e (?P<letters>(?:all|every|each)(?: of)?(?: the| your| single)? letters?)\b"
)
_EVERY_LETTER = pattern(r"\b(?:all|every|single|no)(?: of)?(?: the| your)? letters?\b")
_SOME_WORDS = pattern(
    r"""(?<!all )(?<!all the )(?<!every )(?<!single )\b(?:words?|phrases?)\b(?! in (?:the|your))
        |\b(?:some|few|first|times)\b"""
)
_SELECTIVE = pattern(
    r"""\b(?:highlight|emphasi[sz]e|stress|write them)\b[^.]{0,50}(?:caps|capital|upper)
        |(?:caps|capitals?|case)(?: letters| words)?(?:, then |,? (?:but )?at (?:least|most) )"""
)
_GOVERNS = pattern(
    r"""(?:^|\b(?:in|use|uses|using|with|be|is|are|it|everything|contains?|ha(?:s|ve)|no|without|to|into|and
        |letters|written|response|answer|reply)|[,:]) ?$"""
)


def _read(reading: Reading, sentence: Sentence) -> Iterator[Mention]:
    text = sentence.masked
    for verb in _CAPITALISE.finditer(text):
        about = scope(text, *verb.span("letters"))
        if about and not about.negated:
            yield Mention("case", ("upper",), about, verb.start())
    for named in _CASE.finditer(text):
        head = text[: named.start()]
        about = scope(text, *named.span())
        if named["allowed"] and re.search(r"(?:^|[,;] |and )no $", head):
            about = Scope(Via.IMPLIED, negated=True)
        if not about or _SOME_WORDS.search(about.gap) or _SELECTIVE.search(text):
            continue
        if "in " not in named["total"] and not _GOVERNS.search(about.gap):
            continue
        total = named["total"].strip() or named["only"] or _EVERY_LETTER.search(head)
        if about.negated:
            # "Do not write in capitals" allows some; "no capitals" allows none.
            if (
                named["total"].startswith(("all", "only", "in", "entire"))
                or named["capital"] == "caps"
            ):
                continue
            if named[0].endswith(("ized", "ised")) and not total:
                continue
        elif (named["capital"] and not total) or (
            named["capitalised"] and not _EVERY_LETTER.search(head)
        ):
            continue
        lower = bool(named["lower"]) != about.negated
        yield Mention("case", ("lower" if lower else "upper",), about, named.start())


_CUES = (
    "lowerc", "lower c", "lower-c", "upperc", "upper c", "upper-c", "capital", "caps",
    "small letters",
)  # fmt: skip
KIND = Kind(
    _CUES,
    _read,
)
