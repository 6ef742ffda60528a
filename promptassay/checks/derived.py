"""Checks that follow from a prompt's own instructions: labels, JSON and length.

A wrong check fails a good prompt, so a sentence derives one only if it is plainly about the whole
reply and holds without condition.
"""

import re
from typing import Any

from promptassay.checks.instructions import instructions
from promptassay.prompt.cases.model import Assertion
from promptassay.prompt.model import Prompt
from promptassay.text.lines import line_start
from promptassay.text.spans import Span


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.I | re.X)


_LONGEST_SENTENCE = 3000  # beyond this it is data, and the patterns would be slow
_CONDITION = _pattern(
    r"""\b(?:if|when|whenever|unless|otherwise|except|in\ case|depending|for\ example|e\.g
          |such\ as|ideally|preferably|usually|typically|try|aim|may|optionally)\b
      | ^for\b"""
)
_REPLY = r"(?:answers?|responses?|repl(?:y|ies)|outputs?|summary|results?)"
_ABOUT_THE_REPLY = _pattern(
    rf"""(?:^|[,;:]\ |\b(?:and|then)\ )
        (?:(?:please|always|only|just|you\ (?:must|should|will|are\ to))\ )*
        (?:answer|reply|respond|return|output|write|summari[sz]e|sum\ up|explain|describe|use
          |classify|categori[sz]e|label|choose|pick|format|be\ (?:brief|concise)
          |(?:give|provide|keep|limit)\ (?:it|(?:(?:the|your|an?|all)\ )?{_REPLY}))\b
      | ^(?:(?:the|your|all)\ )?(?:(?:final|whole|entire)\ )?{_REPLY}
        \ (?:must|should|has\ to|needs\ to|format)\b
      | ^(?:do\ not\ (?:exceed|use\ more)|at\ most|at\ least|no\ more\ than
          |max(?:imum)?|\d+\ words)\b"""
)
_ABOUT_A_PART = _pattern(
    r"""\b(?:each|every|per|section|field|key|title|headline|heading|subject|bullets?|items?|lines?
          |paragraphs?|step|first|last|end|begin|start|then|followed|add|include|intro\w*|quotes?)\b"""
)
_NEGATION = _pattern(r"\b(?:not|never|avoid|without|instead|rather)\b|n['’]t\b")
_WANTS_MORE = _pattern(
    r"""\b(?:explain|explanation|justif\w+|reason(?:s|ing)?|why|followed\ by|step\ by\ step
          |confidence|think|also|then)\b"""
)
_JSON = _pattern(
    r"""\b(?:(?:in|as|with|be|return|output|format:)\s
        (?:(?:an?|one|single|valid|only|strict|raw|pure)\ )*
        json\b(?!\ (?:schema|file|lines|path))|json\ only)"""
)
_NOT_BARE_JSON = _pattern(
    r"\b(?:or|code\ ?block|fenced?|markdown|tags?|wrap\w*|inside|within|lines?)\b"
)
_LABELS = _pattern(
    r"""\b(?:one\ of(?:\ (?:the|these))?(?:\ following)?(?:\ \w+)?(?:,?\ and\ nothing\ else)?\s*:
          |(?:as|with|only|answer)(?:\ (?:only|either|just))?(?=\ [\w"'`,\ -]+\ or\ [\w"'`-]+\W*$))
        \s*(?P<listed>.*)"""
)
_LABEL = re.compile(r"[\w(][\w()/&+.-]*(?: [\w/&-]+){0,3}")
_BULLET = re.compile(r"\s*[\r\n][ \t]*(?:[-*•]|\d+[.)]) +([^\r\n]+)")

_NUMBERS = "one two three four five six seven eight nine ten".split()
_N = rf"(?:\d[\d,]*|{'|'.join(_NUMBERS)})"
_LENGTH = _pattern(
    rf"""(?:(?P<most>at\ most|no\ (?:more|longer)\ than
              |not\ (?:exceed|(?:use\ |be\ )?(?:more|longer)\ than)
              |up\ to|within|max(?:imum)?\.?(?:\ of|:)?)
          |(?P<under>under|below|(?:fewer|less|shorter)\ than)
          |(?P<least>at\ least|no\ (?:fewer|less)\ than|minimum(?:\ of|:)?)
          |(?P<exactly>exactly)
          |(?:between\ )?(?P<low>{_N})\ ?(?:-|–|to|and|or)
          |(?P<to>to)|(?P<bare>in)|)
        \ ?\b(?P<n>{_N})\ (?P<unit>word|sentence|character)s?\b
        (?:\ (?:(?P<or_less>or\ (?:less|fewer)|max(?:imum)?|at\ most)|(?P<or_more>or\ more)))?"""
)


def derive(prompt: Prompt, schema: dict[str, Any] | None = None) -> list[Assertion]:
    """Each assertion's span is its sentence. `schema` is that of the declared output."""
    said = [(span, _plainly(span.of(prompt.text))) for span in instructions(prompt)]
    found = []
    if prompt.header.json_output:
        found.append(Assertion("is-json", schema or None, span=prompt.header.json_output))
    for span, sentence in said:
        about_reply = len(sentence) < _LONGEST_SENTENCE and _ABOUT_THE_REPLY.search(sentence)
        if about_reply and not _is_conditional(prompt, span, sentence):
            found += (
                _json(sentence, span) + _labels(prompt, sentence, span) + _length(sentence, span)
            )

    kinds = [assertion.type for assertion in found]
    asks_for_more = any(_WANTS_MORE.search(s) and not _NEGATION.search(s) for _, s in said)
    # Labels and lengths that stand beside JSON, or beside other labels, describe parts of a reply.
    if "is-json" in kinds:
        return [found[kinds.index("is-json")]]
    if asks_for_more or len({a for a in found if a.type == "one-of"}) > 1:
        found = [assertion for assertion in found if assertion.type != "one-of"]
    return list(dict.fromkeys(found))


def _plainly(sentence: str) -> str:
    """On one line, without emphasis or a leading symbol."""
    return re.sub(r"^[^\w{\"']+", "", " ".join(sentence.replace("*", "").split()))


def _is_conditional(prompt: Prompt, span: Span, sentence: str) -> bool:
    """Also true of an entry in a list that a condition, or a part of the reply, introduces."""
    if _CONDITION.search(_LABELS.split(sentence)[0] if ":" in sentence else sentence):
        return True
    earlier = prompt.text[
        max(prompt.body.start, span.start - 2000) : line_start(prompt.text, span.start)
    ]
    lead = next(
        (line for line in reversed(earlier.splitlines()) if not _BULLET.match(f"\n{line}")), ""
    )
    return lead.rstrip("* ").endswith(":") and bool(
        _CONDITION.search(lead) or _ABOUT_A_PART.search(lead)
    )


def _json(sentence: str, span: Span) -> list[Assertion]:
    asked = _JSON.search(sentence)
    if not asked or _NEGATION.search(sentence[: asked.start()]):
        return []
    clause = re.split(r"[:;{]|\b(?:no|not|without|keys?|fields?)\b", sentence[asked.end() :])[0]
    head = sentence[: asked.start()]
    if _NOT_BARE_JSON.search(head + clause) or _WANTS_MORE.search(head + clause):
        return []
    return [Assertion("is-json", span=span)]


def _labels(prompt: Prompt, sentence: str, span: Span) -> list[Assertion]:
    asked = _LABELS.search(sentence)
    if (
        not asked
        or _NEGATION.search(head := sentence[: asked.start()])
        or _ABOUT_A_PART.search(head)
    ):
        return []
    if re.search(
        r"\b(?:use|write|describe|summari[sz]e|format|tone|style)\b",
        sentence[: asked.start("listed")],
        re.I,
    ):
        return []
    entries = re.split(r",? or |[,|]", asked["listed"].rstrip(".")) if asked["listed"] else []
    at = span.end
    while not asked["listed"] and (bullet := _BULLET.match(prompt.text, at)):
        entries.append(re.split(r":| [-–—(]", bullet[1])[0])
        at = bullet.end()
    labels = tuple(entry.strip(" \"'`*“”") for entry in entries)
    # Without "one of", only single words are told from prose: "answer with care or not at all".
    loose = "one of" not in asked[0].lower() and any(" " in label for label in labels)
    if len(labels) < 2 or loose or "etc" in labels or not all(map(_LABEL.fullmatch, labels)):
        return []
    return [Assertion("one-of", labels, span=span)]


def _length(sentence: str, span: Span) -> list[Assertion]:
    limit = _LENGTH.search(sentence)
    if not limit or _ABOUT_A_PART.search(sentence) or '"' in sentence[: limit.start()]:
        return []
    head, unit, n = sentence[: limit.start()], limit["unit"].lower(), _number(limit["n"])
    if _NEGATION.search(head) or re.search(r"\b(?:sentences|words)\b", head, re.I):
        return []
    capped = limit["to"] and re.search(r"\b(?:keep|limit)\b", head, re.I)
    if limit["low"]:
        bounds: tuple[int, int | None] = (_number(limit["low"]), n)
    elif limit["least"] or limit["or_more"]:
        bounds = (n, None)
    elif limit["exactly"]:
        bounds = (n, n)
    elif limit["under"]:
        bounds = (0, n - 1)
    # "In 50 words" means about 50, while "in two sentences" and "in one word" are limits.
    elif (
        limit["most"]
        or limit["or_less"]
        or capped
        or (limit["bare"] and (unit == "sentence" or n == 1))
    ):
        bounds = (0, n)
    else:
        return []
    return [Assertion("length", (unit, *bounds), span=span)] if bounds[1] != 0 else []


def _number(written: str) -> int:
    word = written.lower()
    return _NUMBERS.index(word) + 1 if word in _NUMBERS else int(word.replace(",", "")[:9])
