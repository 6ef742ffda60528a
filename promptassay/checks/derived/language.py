"""“Answer in French”."""

from collections.abc import Iterator

from promptassay.checks.derived.clauses import Scope, Via
from promptassay.checks.derived.demand import Kind, Mention
from promptassay.checks.derived.grammar import CLAUSE_END, HOLE, WHEREVER, pattern
from promptassay.checks.derived.reading import Reading
from promptassay.checks.derived.scope import scope
from promptassay.checks.derived.sentence import Sentence
from promptassay.text.language import NAMES

_CODES = {name.lower(): code for code, name in NAMES.items()} | {"farsi": "fa", "mandarin": "zh"}
_ANY = f"(?:{'|'.join(_CODES)})"
_NAMED = pattern(
    rf"""\b(?P<before>(?:(?:only|entirely|the|language|simple|plain|formal|fluent|british|american
            |simplified|traditional|brazilian|standard|clear|natural) )*)
        (?P<language>{_ANY})\b(?P<after>(?: language)?(?: only)?)
        (?={WHEREVER}(?:{CLAUSE_END}
          | (?:about|with|without|using|regardless|no matter|even|in|for|that|on)\b))"""
)
_GOVERNS = pattern(
    r"(?:\b(?:in|into|use|using|speak)|(?:translate .*|language .*)\b(?:to|be|is)|language:) $"
)
_EMBEDS = pattern(r"\b(?:who|which|how|why|where|that|written|words?|phrases?|mean\w*|say|said)\b")
_SEVERAL = pattern(rf"{_ANY}(?:,| and| or|/)(?: then)?(?: in)? ?(?:{_ANY}\b|{HOLE})|\bboth\b")
_SOLE = pattern(r"\b(?:only|entirely|completely|exclusively)\b")
_NO_OTHER = pattern(r"\bno other language|\b(?:any|an) ?other language")


def _read(reading: Reading, sentence: Sentence) -> Iterator[Mention]:
    text = sentence.masked
    if _SEVERAL.search(text):
        return
    for named in _NAMED.finditer(text):
        head = text[: named.start()]
        about = scope(text, *named.span())
        sole = _SOLE.search(text, max(0, named.start() - 16), named.end()) or _NO_OTHER.search(text)
        if not about and sole and head.endswith("in ") and text.count(" ") < 4:
            about = Scope(Via.IMPLIED)
        if not about or about.negated or not (_GOVERNS.search(head) or (sole and not head)):
            continue
        # "An essay about verbs in French" may be in English.
        topic = about.via in (Via.TASK, Via.VERB) and (
            _EMBEDS.search(about.gap) or "about" in about.gap
        )
        if sole or not topic:
            yield Mention("language", (_CODES[named["language"]],), about, named.start())


KIND = Kind(tuple(_CODES), _read)
