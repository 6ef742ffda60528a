"""XML-style tags in prose, and how surely each one marks a section."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from promptassay.rules.support.nearby import after, before
from promptassay.text.spans import Span

_TAG = re.compile(
    r"""<(?P<slash>/?)(?P<name>[^\W\d][\w.:-]{0,60}+)
        (?P<attributes>=[^<>\s]{1,80}+|\s++[\w:-]++=[^<>]{0,400}+)?[ ]?>""",
    re.X,
)
# Those that no author takes for the name of a section. Many need no closing tag.
_HTML = frozenset(
    "a b i u p s br hr em strong span div img ul ol li dl dt dd tr td th thead tbody table sub sup "
    "h1 h2 h3 h4 h5 h6 kbd meta link col wbr option html head body iframe script style".split()
)


class Mark(NamedTuple):
    name: str
    span: Span
    closes: bool
    place: Literal["alone", "edge", "inline"]
    """`edge`: it opens at the start of a line or before a variable, or closes at a line's end."""


def marks(prose: str, text: str, within: Span) -> Iterator[Mark]:
    """`prose` is `text` without its code."""
    for tag in _TAG.finditer(prose, within.start, within.end):
        name, attributes, closes = tag["name"], tag["attributes"] or "", bool(tag["slash"])
        if name in _HTML or attributes.endswith("/"):
            continue
        lead, rest = before(text, tag.start()), after(text, tag.end())
        first, last = _is_margin(lead, ("%}", ">")), _is_margin(rest[::-1], ("%{", "<"))
        span = Span(*tag.span())
        if name in ("input", "source") and attributes:
            yield Mark(name, span, closes, "inline")  # HTML's, which are never closed
        elif first and last:
            yield Mark(name, span, closes, "alone" if not lead.strip() or closes else "edge")
        elif (last or first) if closes else (first or rest.startswith(("{{", "${", "$ARG"))):
            yield Mark(name, span, closes, "edge")
        else:
            yield Mark(name, span, closes, "inline")


def _is_margin(text: str, syntax: tuple[str, ...]) -> bool:
    return not text.strip() or text.rstrip().endswith(syntax)
