"""“Do not use any commas”."""

from collections.abc import Iterator

from promptassay.checks.derived.clauses import Scope, Via
from promptassay.checks.derived.demand import Kind, Mention
from promptassay.checks.derived.grammar import (
    CLAUSE_END,
    MODAL,
    NEGATION,
    QUOTED,
    WHEREVER,
    pattern,
)
from promptassay.checks.derived.reading import Reading
from promptassay.checks.derived.scope import scope
from promptassay.checks.derived.sentence import Sentence

_NAMES = {
    "com": "comma",
    "sem": "semicolon",
    "exc": "exclamation mark",
    "em ": "em dash",
    "em-": "em dash",
    "emo": "emoji",
}
_MARK = pattern(
    rf"""\b(?:(?:any|a single|an?|the|all) )?
        (?P<mark>commas?|semi-?colons?|exclamation (?:mark|point)s?|em[- ]dash(?:es)?|emojis?)\b
        (?: \((?:{QUOTED}|\W)\))?
        (?P<predicate> (?:{MODAL}(?: not| never)? be|is|are)(?: not| never)?
          \ (?:allowed|used|permitted|present|(?P<banned>forbidden|banned|prohibited|avoided))
          |\ allowed|\ {MODAL}(?: not| never)? appear)?
        (?={WHEREVER}(?:{CLAUSE_END}| n?or\b))"""
)
_DIRECT = pattern(
    r"""(?:^|\b(?:no|without|use|using|uses|contains?|includes?|including|have|has|be|add|put|of
        |or|nor
        |avoid|with)|,) ?$"""
)


def _read(reading: Reading, sentence: Sentence) -> Iterator[Mention]:
    text = sentence.masked
    for named in _MARK.finditer(text):
        about = scope(text, *named.span())
        if predicate := named["predicate"]:
            denied = NEGATION.search(predicate) or text[: named.start()].endswith("no ")
            opens = text[: named.start()].removesuffix("no ")
            if opens and not opens.endswith((", ", "and ", "that ", "sure ", ": ")):
                continue
            about = about or Scope(Via.IMPLIED)
            about = about._replace(negated=bool(denied or named["banned"]), gap="")
        if about and about.negated and _DIRECT.search(about.gap):
            yield Mention("no-mark", (_NAMES[named["mark"][:3]],), about, named.start())


KIND = Kind(
    ("comma", "semi", "exclamation", "dash", "emoji"),
    _read,
    near=pattern(r"commas?\b|semi-?colon|exclamation|em.dash|emoji"),
)
