"""Fixes that change no byte but their own, also inside a YAML or JSON string."""

from promptassay.errors import AssayError
from promptassay.prompt.editing import written
from promptassay.prompt.model import Prompt
from promptassay.prompt.yaml_nodes import Node
from promptassay.protocol.assessment import Fix
from promptassay.text.lines import LINE_END, line_end, line_start
from promptassay.text.patterns import lazy
from promptassay.text.spans import Edit, Span

_WORD = lazy(r"[\w-]+")


def change(prompt: Prompt, title: str, *edits: Edit, safe: bool = False) -> Fix | None:
    """Changes what the prompt says. None where its string cannot hold the change."""
    try:
        return Fix(title=title, edits=tuple(written(prompt, edits)), safe=safe)
    except AssayError:
        return None


def respell(span: Span, word: str) -> Fix:
    """Puts in a word that needs no quoting wherever the old one stands."""
    return Fix(title=f"Change to `{word}`", edits=(Edit(span, word),))


def rename(prompt: Prompt, span: Span, name: str) -> Fix | None:
    if _WORD.fullmatch(name) and _WORD.fullmatch(span.of(prompt.text)):
        return respell(span, name)
    return change(prompt, f"Change to `{name}`", Edit(span, name))


def unquoted(text: str, span: Span) -> Span:
    """Of a YAML key or value."""
    quoted = span.end - span.start > 1 and text[span.start] in "\"'"
    return Span(span.start + 1, span.end - 1) if quoted else span


def key_of(text: str, node: Node) -> Span:
    return unquoted(text, node.key or node.span)


def whole_lines(text: str, span: Span) -> Span:
    """With the line end after them, or at the end of the text with the one before them."""
    start, end = line_start(text, span.start), line_end(text, max(span.start, span.end - 1))
    if after := LINE_END.match(text, end):
        return Span(start, after.end())
    return Span(start - (2 if text.endswith("\r\n", 0, start) else min(start, 1)), end)
