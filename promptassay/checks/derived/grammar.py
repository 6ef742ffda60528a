"""Pieces of English that several kinds of instruction share. All match lower-case text."""

import re

from promptassay.text.patterns import lazy


def pattern(source: str) -> re.Pattern[str]:
    """A pattern that may be laid out over lines: a line end and the indent after it are ignored."""
    return lazy(re.sub(r"\n\s*", "", source))


HOLE = "\ufffc"
"""Stands for a template variable."""
FILL = "\ufffd"
"""Stands for each character inside quotation marks."""
QUOTED = rf"[\"'`]{FILL}+[\"'`]"

REPLY_NOUN = r"(?:answers?|responses?|reply|replies|outputs?|results?)"
REPLY = (
    r"(?:(?:all(?: of)? )?(?:the|your|an?|all|every|each) )?"
    rf"(?:(?:final|whole|entire|full|complete|overall|total) )?{REPLY_NOUN}\b"
)
MODAL = (
    r"(?:(?:must|should|shall|will|can)(?:n't|not|'t)?|may(?= not| only)"
    r"|(?:has|have|needs?|is|are|ought) to)\b"
)
PART = (
    r"(?:section|field|key|value|title|headline|heading|header|subject|bullet|point|item|entry"
    r"|line|paragraph|sentence|step|intro|introduction|conclusion|greeting|caption|label|tag"
    r"|name|comment|column|cell|row|quote|function|method|variable|file|filename|commit|code"
    r"|script|program|regex|query|string|input|reasoning|rationale)s?"
)
"""Nouns for a piece of a reply, or for something that is no reply at all."""

NEGATION = pattern(
    r"""\b(?:not|never|no|avoid\w*|without|refrain\w*|cannot|exclud\w+|omit|instead of|rather than)
        \b(?! forget| only| just)|n't\b(?! forget)"""
)

CLAUSE_END = (
    r"(?=\s*(?:$|[.;:!?()\]—–]|--? |,|(?:and|but|then|while|because|since|so|as if|please)\b))"
)
WHEREVER = (
    r"(?: (?:at all(?! times| costs)|whatsoever|anywhere|somewhere|ever|only"
    r"|throughout|exclusively|entirely"
    r"|at all (?:times|costs)|(?:under|in) any circumstances?|in any form"
    r"|(?:in|within|throughout|for|from|to) (?:it|(?:the|your|this|any|all|every)(?: \w+){1,3}?)))*"
)
"""What may follow a demand without narrowing it, or else says which text it is about."""

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_VALUES = {word: n for n, word in enumerate(_SMALL)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
NUMBER = (
    r"(?:(?:\d{1,3}(?:,\d{3}){1,2}|\d{1,7})(?!,?\d)|(?:a |one )?single"
    rf"|(?:a|{'|'.join(_SMALL[1:10])}) (?:hundred|thousand)"
    rf"|(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL[1:10])}))?|{'|'.join(reversed(_SMALL))})"
)


def number(written: str) -> int:
    """The value of what `NUMBER` matched."""
    if written[0].isdigit():
        return int(written.replace(",", ""))
    value = sum(_VALUES.get(word, 0) for word in re.split("[- ]", written))
    if written.endswith(("hundred", "thousand")):
        return (value or 1) * (100 if written.endswith("hundred") else 1000)
    return 1 if written.endswith("single") else value
