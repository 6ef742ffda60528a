"""Prompt text inside a YAML or JSON string: where each part stands, and how to change it there."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from promptassay.errors import AssayError
from promptassay.prompt.yaml_nodes import SURROGATE_PAIR, Node, Unreadable, parse_document
from promptassay.text.lines import line_end, line_start, with_line_ends_of
from promptassay.text.patterns import lazy
from promptassay.text.prose import trimmed
from promptassay.text.spans import Edit, Span, apply

_PIECES = {
    '"': lazy(
        rf"(?P<escape>\\(?:{SURROGATE_PAIR}|x..|u....|U........|.))"
        r"|[^\s\\](?:[^\r\n\x85\u2028\u2029\\]*[^\s\\])?",
        re.S,
    ),
    "'": lazy(r"(?P<escape>'')|[^\s'](?:[^\r\n\x85\u2028\u2029']*[^\s'])?"),
}
_LINE = lazy(r"\S(?:[^\r\n\x85\u2028\u2029]*\S)?")
_PROPERTIES = lazy(r"(?:[&!]\S*\s+)*")


class _Piece(NamedTuple):
    """Visible text. Between two pieces there is white space, which YAML may have folded."""

    said: Span
    written: Span


@dataclass(frozen=True)
class Scalar:
    role: str
    value: str
    node: Node
    _pieces: tuple[_Piece, ...]

    @staticmethod
    def of(text: str, node: Node, role: str) -> "Scalar":
        """`node` holds more than white space."""
        value = node.text("A message's content")
        return Scalar(role, value, node, tuple(_align(text, node, value)))

    @property
    def span(self) -> Span:
        """In the file, without quotes."""
        return Span(self._pieces[0].written.start, self._pieces[-1].written.end)

    def in_file(self, span: Span) -> Span:
        return self._across(span, 0, 1)

    def in_value(self, span: Span) -> Span:
        return self._across(span, 1, 0)

    def laid_out(self) -> str:
        """The value, padded with spaces so that it lines up with `span`."""
        parts, last = [], self._pieces[0]
        for piece in self._pieces:
            if piece is not last:
                gap = self.value[last.said.end : piece.said.start]
                parts.append(gap.rjust(piece.written.start - last.written.end))
            parts.append(piece.said.of(self.value).rjust(piece.written.end - piece.written.start))
            last = piece
        return "".join(parts)

    def edits(self, text: str, changes: list[Edit]) -> list[Edit]:
        """The edits to the file that make these changes to the value.

        They are made in place. Only where the string's style cannot hold them is it quoted anew.
        """
        wanted = apply(self.value, changes)
        values = [wanted if n.span == self.node.span else n.value for n in _strings(text)]
        for candidate in self._spellings(text, changes, wanted):
            edits = [Edit(edit.span, with_line_ends_of(text, edit.text)) for edit in candidate]
            try:
                if [node.value for node in _strings(apply(text, edits))] == values:
                    return edits
            except (Unreadable, ValueError):
                continue
        raise AssayError("The change cannot be written into this YAML string.")

    def _spellings(self, text: str, changes: list[Edit], wanted: str) -> Iterator[list[Edit]]:
        style, first = self.node.style, self.span.start
        key = (self.node.key or self.node.span).start
        below_key = " " * (key - line_start(text, key) + 2)
        margin = text[line_start(text, first) : first]
        indent = margin if margin.isspace() else below_key

        def spelt(new: str, folds: bool) -> str:
            if style == '"':
                return json.dumps(new, ensure_ascii=False)[1:-1]
            new = re.sub(r"\n+(?![\n \t])", r"\g<0>\n", new) if folds else new
            return re.sub(
                r"\n(?!\n)", f"\n{indent}", new.replace("'", "''" if style == "'" else "'")
            )

        for edits in (changes, [self._widened(change) for change in changes]):
            for folds in (style != "|", False):
                yield [Edit(self.in_file(edit.span), spelt(edit.text, folds)) for edit in edits]
        whole = trimmed(text, self.node.span)
        block = re.sub(r"(?m)^(?=.)", below_key, wanted.rstrip("\n"))
        yield [Edit(whole, ("|\n" if wanted.endswith("\n") else "|-\n") + block)]
        yield [Edit(whole, json.dumps(wanted, ensure_ascii=False))]

    def _widened(self, change: Edit) -> Edit:
        """The same change, with no end in the middle of folded white space."""
        start, end = change.span.start, change.span.end
        before, after = self.value[:start], self.value[end:]
        left = len(before.rstrip()) if "\n" in before[len(before.rstrip()) :] else start
        space = after[: len(after) - len(after.lstrip())]
        right = end + len(space) if "\n" in space and after.strip() else end
        return Edit(Span(left, right), self.value[left:start] + change.text + self.value[end:right])

    def _across(self, span: Span, source: int, target: int) -> Span:
        def offset(at: int) -> int:
            index = max(bisect_right(self._pieces, at, key=lambda p: p[source].start) - 1, 0)
            here, there = self._pieces[index][source], self._pieces[index][target]
            if at < here.end:
                return there.start + min(max(at - here.start, 0), there.end - there.start - 1)
            if at == here.end or index + 1 == len(self._pieces):
                return there.end
            return min(there.end + at - here.end, self._pieces[index + 1][target].start)

        return Span(offset(span.start), offset(span.end))


def _strings(text: str) -> Iterator[Node]:
    return parse_document(text).scalars()


def _align(text: str, node: Node, value: str) -> Iterator[_Piece]:
    properties = _PROPERTIES.match(text, node.span.start)
    start, end = properties.end() if properties else node.span.start, node.span.end
    if node.style in ("|", ">"):
        start = line_end(text, start)
    elif node.style:
        start, end = start + 1, end - 1
    at = 0
    for found in _PIECES.get(node.style, _LINE).finditer(text, start, end):
        said = _unescaped(found[0]) if found.lastgroup else found[0]
        if said.strip() and (place := value.find(said, at)) >= 0:
            yield _Piece(Span(place, at := place + len(said)), Span(*found.span()))


@cache
def _unescaped(escape: str) -> str:
    if escape == "''":
        return "'"
    return "" if escape[1].isspace() else "".join(parse_document(f'["{escape}"]').data())
