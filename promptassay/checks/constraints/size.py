"""How many words, sentences, paragraphs, bullet points or characters a reply has."""

import re
from collections.abc import Callable

from promptassay.text.lines import plain
from promptassay.text.patterns import lazy
from promptassay.text.prose import blank, code_blocks, count, is_unspaced, sentences, words

_DIVIDER = lazy(r"^[ \t]*(?:[-*_][ \t]*){3,}+$|(?<=\s)\*{3}(?=\s)", re.M)
_TITLE = lazy(r"^[ \t\"]*+(?:#+ .*|<<.*>>|\*\*[^*\n]+\*\*:?|(?:Title|Subject): .*)$", re.M)
_BULLET = lazy(r'^"?([ \t]*+)[-*+•][ \t]+\S', re.M)
_NUMBERED = lazy(r"^([ \t]*+)\d+[.)][ \t]+\S", re.M)
_LIST_MARKER = lazy(r"^[ \t]*+\d+[.)] ", re.M)
_FULL_STOP = lazy(r"[.!?।؟。！？][\"'”)*]*(?:\s|$)")


def _words(text: str) -> list[int]:
    if is_unspaced(text):
        return [len(words(text))]
    return [
        sum(1 for token in version.split() if re.search(r"\w", token))
        for version in (text, _LIST_MARKER.sub("", text))
    ]


def _sentences(text: str) -> list[int]:
    """A heading or a salutation may count as one or not."""
    found = [said for span in sentences(text) if words(said := span.of(text))]
    stopped = sum(1 for said in found if _FULL_STOP.search(said))
    # In lower case, and in scripts with a full stop of their own, no capital marks a new sentence.
    uncased = text == text.lower()
    return [len(found), stopped or len(found), *([len(_FULL_STOP.findall(text)) or 1] * uncased)]


def _paragraphs(text: str) -> list[int]:
    """Set apart by blank lines or dividers. A title, salutation or postscript may not count."""
    blocks = [b.strip() for b in re.split(r"\n[ \t]*\n", _DIVIDER.sub("\n\n", text)) if words(b)]
    body = [block for block in blocks if words(_TITLE.sub("", block))]
    prose = [
        b for b in body if not b.startswith("P.") and (_FULL_STOP.search(b) or len(words(b)) > 8)
    ]
    divided = [part for part in _DIVIDER.split(text) if words(part)]
    return [len(body), len(blocks), len(prose) or len(body), *([len(divided)] * (len(divided) > 1))]


def _bullets(text: str) -> list[int]:
    """Those of the outermost level, or all. A numbered list may stand in for them."""
    text = _DIVIDER.sub("", blank(text, code_blocks(text)))
    if indents := [len(indent) for indent in _BULLET.findall(text)]:
        return [indents.count(min(indents)), len(indents)]
    return [0, len(_NUMBERED.findall(text))]


UNITS: dict[str, Callable[[str], list[int]]] = {
    "character": lambda text: [len(text)],
    "word": _words,
    "sentence": _sentences,
    "paragraph": _paragraphs,
    "bullet point": _bullets,
}
"""The fair counts of each unit, the plainest first."""


def length(limits: tuple[str, int, int | None], output: str) -> str | None:
    unit, least, most = limits
    sizes = UNITS[unit](plain(output).strip())
    if any(least <= size and (most is None or size <= most) for size in sizes):
        return None
    return f"has {count(sizes[0], unit)}"


def bounds(least: int, most: int | None, unit: str) -> str:
    if most is None:
        return f"at least {count(least, unit)}"
    if most == 0:
        return f"no {unit}s"
    bound = "exactly" if least == most else f"{least:,} to" if least else "at most"
    return f"{bound} {count(most, unit)}"


def describe(limits: tuple[str, int, int | None]) -> str:
    unit, least, most = limits
    return f"has {bounds(least, most, unit)}"
