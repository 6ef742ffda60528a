"""“Reply in JSON”."""

import re

from promptassay.checks.derived.reading import NEGATION, ORDER, REPLY, Reading, Sentence, pattern
from promptassay.prompt.cases.model import Assertion

_JSON = (
    r"(?:(?:an?|one|single|valid|only|strict|raw|pure|plain)\ )*json\b(?!\ (?:schema|file|lines))"
)
_ASKS = pattern(
    rf"""{ORDER}(?:(?:answer|reply|respond)
          |(?:return|output|format|give|provide)(?:\ (?:it|them|{REPLY}))?)
        (?:\ (?:only|strictly))?\ (?:(?:in|as|with|using)\ )?{_JSON}
      | ^{REPLY}\ (?:(?:must|should|has\ to)\ (?:always\ )?be\ (?:in\ )?|format:\ ){_JSON}
      | ^json\ only\b"""
)
_NOT_ALONE = pattern(
    r"\b(?:or|code\ ?block|fenced?|markdown|tags?|wrap\w*"
    r"|inside|within|lines?|then|followed|after)\b"
)
_WORDS_AROUND = pattern(
    r"\b(?:before|after|outside)\ (?:the|your)\ json"
    r"|\bthink\b|step\ by\ step|code\ ?block|<\w+>\ tags?"
)
_STILL_JSON = pattern(r"json|null|[{\[]|\b(?:empty|field|key|array|object|value)\b")


def is_mentioned(reading: Reading) -> bool:
    return any(_asked(sentence) for sentence in reading.sentences)


def derive(reading: Reading) -> list[Assertion]:
    asking = [s for s in reading.sentences if _is_bare(s) and reading.always(s)]
    if not asking or not all(map(_STILL_JSON.search, reading.other_replies())):
        return []
    if any(_WORDS_AROUND.search(s.text) and not NEGATION.search(s.text) for s in reading.sentences):
        return []
    return [Assertion("is-json", span=asking[0].span)]


def _asked(sentence: Sentence) -> re.Match[str] | None:
    asked = _ASKS.search(sentence.text)
    return None if not asked or NEGATION.search(sentence.text[: asked.start()]) else asked


def _is_bare(sentence: Sentence) -> bool:
    if not (asked := _asked(sentence)):
        return False
    clause = re.split(r"[:;{]|\b(?:no|not|without|keys?|fields?)\b", sentence.text[asked.end() :])[
        0
    ]
    return not _NOT_ALONE.search(sentence.text[: asked.start()] + clause)
