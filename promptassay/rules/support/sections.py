"""XML-style tags in prose, and how surely each one marks a section."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from promptassay.rules.support.nearby import after, before
from promptassay.text.patterns import lazy
from promptassay.text.spans import Span

_TAG = lazy(
    r"""<(?P<slash>/?)(?P<name>[^\W\d][\w.:-]{0,60}+)
        (?P<attributes>[=\s](?:[^<>"]|"[^"<]{0,400}+"){0,400}+)?>""",
    re.X,
)
VARIABLE = ("{{", "${", "$ARG")
"""How one begins."""

_ATTRIBUTE = lazy(r"\s*+[\w:-]*+=|\s*+$")
# Those that no author takes for the name of a section. Many need no closing tag.
_HTML = frozenset(
    "a b i u p s br hr em strong span div img ul ol li dl dt dd tr td th thead tbody table sub sup "
    "h1 h2 h3 h4 h5 h6 kbd meta link col wbr option html head body iframe script style".split()
)


class Mark(NamedTuple):
    name: str
    span: Span
    closes: bool
    place: Literal["alone", "edge", "inline", "loose"]
    """`edge`: it stands at one end of a line, or opens before a variable.

    `loose`: it needs no closing tag, as `<your name>` and HTML's `<input type=text>` do not.
    """


def marks(prose: str, text: str, within: Span) -> Iterator[Mark]:
    """`prose` is `text` without its code."""
    for tag in _TAG.finditer(prose, within.start, within.end):
        name, attributes, closes = tag["name"], tag["attributes"] or "", bool(tag["slash"])
        if name in _HTML or attributes.endswith("/"):
            continue
        lead, rest = before(text, tag.start()), after(text, tag.end())
        first = not lead.strip() or lead.rstrip().endswith(("%}", ">"))
        last = not rest.strip() or rest.lstrip().startswith(("{%", "<"))
        span = Span(*tag.span())
        if not _ATTRIBUTE.match(attributes) or (attributes and name in ("input", "source")):
            yield Mark(name, span, closes, "inline" if closes else "loose")
        elif not (lead + rest).strip():
            yield Mark(name, span, closes, "alone")
        elif first or (last and (closes or _introduces(lead, rest))) or rest.startswith(VARIABLE):
            yield Mark(name, span, closes, "edge")
        else:
            yield Mark(name, span, closes, "inline")


def _introduces(lead: str, rest: str) -> bool:
    return lead.rstrip().endswith((":", ".")) and not rest.strip()
