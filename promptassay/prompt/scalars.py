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


class _Pieces(NamedTuple):
    """Where the runs of visible text stand. YAML may have folded the white space between two."""

    starts: list[int]
    ends: list[int]


@dataclass(frozen=True)
class Scalar:
    role: str
    value: str
    node: Node
    _said: _Pieces
    """In the value."""
    _written: _Pieces
    """The same in the file."""

    @staticmethod
    def of(text: str, node: Node, role: str) -> "Scalar":
        """`node` holds more than white space."""
        value = node.text("A message's content")
        return Scalar(role, value, node, *_align(text, node, value))

    @property
    def span(self) -> Span:
        """In the file, without quotes."""
        return Span(self._written.starts[0], self._written.ends[-1])

    def in_file(self, span: Span) -> Span:
        return Span(*(_across(at, self._said, self._written) for at in (span.start, span.end)))

    def in_value(self, span: Span) -> Span:
        return Span(*(_across(at, self._written, self._said) for at in (span.start, span.end)))

    def laid_out(self) -> str:
        """The value, padded with spaces so that it lines up with `span`."""
        parts, said, written = [], self._said.starts[0], self._written.starts[0]
        for start, end, file_start, file_end in zip(*self._said, *self._written, strict=True):
            parts.append(self.value[said:start].rjust(file_start - written))
            parts.append(self.value[start:end].rjust(file_end - file_start))
            said, written = end, file_end
        return "".join(parts)

    def edits(self, text: str, changes: list[Edit]) -> list[Edit]:
        """The edits to the file that make these changes to the value.

        They are made in place. Only where the string's style cannot hold them is it quoted anew.
        """
        wanted = apply(self.value, changes)
        texts = [said for change in changes for said in (change.span.of(self.value), change.text)]
        if self.node.style == "|" and all(map(_is_phrase, texts)):  # it means nothing to YAML
            return [Edit(self.in_file(change.span), change.text) for change in changes]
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


def _is_phrase(text: str) -> bool:
    return text.isprintable() and text == text.strip() != ""


def _across(at: int, here: _Pieces, there: _Pieces) -> int:
    index = max(bisect_right(here.starts, at) - 1, 0)
    start, end = there.starts[index], there.ends[index]
    if at < here.ends[index]:
        return min(start + max(at - here.starts[index], 0), end - 1)
    if at == here.ends[index] or index + 1 == len(here.starts):
        return end
    return min(end + at - here.ends[index], there.starts[index + 1])


def _strings(text: str) -> Iterator[Node]:
    return parse_document(text).scalars()


def _align(text: str, node: Node, value: str) -> tuple[_Pieces, _Pieces]:
    properties = _PROPERTIES.match(text, node.span.start)
    start, end = properties.end() if properties else node.span.start, node.span.end
    if node.style in ("|", ">"):
        start = line_end(text, start)
    elif node.style:
        start, end = start + 1, end - 1
    at, said, written = 0, _Pieces([], []), _Pieces([], [])
    for found in _PIECES.get(node.style, _LINE).finditer(text, start, end):
        piece = _unescaped(found[0]) if found.lastgroup else found[0]
        if piece.strip() and (place := value.find(piece, at)) >= 0:
            said.starts.append(place)
            said.ends.append(at := place + len(piece))
            written.starts.append(found.start())
            written.ends.append(found.end())
    return said, written


@cache
def _unescaped(escape: str) -> str:
    if escape == "''":
        return "'"
    return "" if escape[1].isspace() else "".join(parse_document(f'["{escape}"]').data())
