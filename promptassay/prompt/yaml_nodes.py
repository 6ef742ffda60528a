"""YAML as the user wrote it: every value knows its span, and `NO`, `007` and `1.10` stay text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import yaml

from promptassay.protocol.assessment import Problem
from promptassay.text.lines import BOM, line_end, line_start
from promptassay.text.patterns import lazy
from promptassay.text.prose import trimmed
from promptassay.text.spans import Span

_MAX_DEPTH = 64
_TOO_DEEP = f"YAML may nest {_MAX_DEPTH} levels deep at most."
_MAX_NODES = 2_000_000  # with aliases expanded
SURROGATE_PAIR = r"u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2}"
_ESCAPE = lazy(rf"\\(?:({SURROGATE_PAIR})|.)")
_FENCE = lazy(rf"[\s{BOM}]*+(```+)")
_CAPITALISED = ("True", "TRUE", "False", "FALSE", "Null", "NULL")
_JSON_LITERAL = lazy(r"true|false|null|-?(0|[1-9]\d{0,99})(\.\d+)?([eE][-+]?\d{1,2})?")


class Unreadable(Exception):
    """A file cannot be understood from here on."""

    def __init__(self, message: str, span: Span, code: str | None = None) -> None:
        self.message, self.span, self.code = message, span, code

    def problem(self, code: str) -> Problem:
        return Problem(code=self.code or code, message=self.message, span=self.span)


@dataclass(slots=True)
class Node:
    value: "str | list[Node] | dict[str, Node]"
    span: Span
    unquoted: bool = False
    size: int = 1
    """With aliases expanded. A long text counts for several values."""
    style: str = ""
    """A scalar's quote, or its block's `|` or `>`."""
    key: Span | None = None
    """Of the key that it is the value of."""
    height: int = 0

    @staticmethod
    def of(data: Any, span: Span) -> "Node":
        """JSON data, all of which stands at `span`."""
        if isinstance(data, dict):
            return Node({key: Node.of(value, span) for key, value in data.items()}, span)
        if isinstance(data, list):
            return Node([Node.of(value, span) for value in data], span)
        if isinstance(data, Node):
            return data
        return Node(data, span) if isinstance(data, str) else Node(json.dumps(data), span, True)

    @property
    def head(self) -> Span:
        """Where to point at it: its key, and its value too if that is short."""
        short = (
            isinstance(self.value, str) and self.style not in ("|", ">") and len(self.value) < 80
        )
        key = self.key or self.span
        return Span(key.start, self.span.end) if short and key.start <= self.span.start else key

    def get(self, *path: str) -> "Node | None":
        """The value under these keys, if there is one."""
        node: Node | None = self
        for key in path:
            node = node.value.get(key) if node and isinstance(node.value, dict) else None
        return None if node is None or node.empty else node

    def string(self, *path: str) -> str:
        """The text under these keys. Empty if there is anything else."""
        node = self.get(*path)
        return node.value if node and isinstance(node.value, str) else ""

    def flag(self, *path: str) -> bool:
        return self.string(*path).lower() == "true"

    def scalars(self) -> "Iterator[Node]":
        if isinstance(self.value, str):
            yield self
        else:
            for child in self.value.values() if isinstance(self.value, dict) else self.value:
                yield from child.scalars()

    @property
    def empty(self) -> bool:
        return self.unquoted and not self.value

    def mapping(self, what: str) -> "dict[str, Node]":
        if isinstance(self.value, dict) or self.empty:
            return self.value if isinstance(self.value, dict) else {}
        raise Unreadable(f"{what} must be a mapping of `key: value`.", self.span)

    def items(self, what: str) -> "list[Node]":
        if isinstance(self.value, list) or self.empty:
            return self.value if isinstance(self.value, list) else []
        raise Unreadable(f"{what} must be a list, with a `-` before each entry.", self.span)

    def text(self, what: str) -> str:
        if isinstance(self.value, str):
            return self.value
        hint = "If it holds a colon or begins with a bracket or brace, put it in quotes."
        raise Unreadable(f"{what} must be text. {hint}", self.span)

    def data(self, *, as_written: bool = False) -> Any:
        """JSON data. With `as_written`, a number that would print differently stays text."""
        if isinstance(self.value, dict):
            return {key: node.data(as_written=as_written) for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.data(as_written=as_written) for node in self.value]
        if self.unquoted and not as_written and self.value in _CAPITALISED:
            return json.loads(self.value.lower())
        if not (self.unquoted and _JSON_LITERAL.fullmatch(self.value)):
            return self.value
        value = json.loads(self.value)
        return self.value if as_written and not prints_as(value, self.value) else value


def prints_as(value: object, written: str) -> bool:
    """Whether a template prints the value the way that it was written."""
    return json.dumps(value) == written and not written.endswith(".0")


def refuse_fence(text: str) -> None:
    """Data that was copied from a chat often keeps its Markdown."""
    if fence := _FENCE.match(text):
        message = "This file begins with a code fence. Remove it, and the one that closes it."
        raise Unreadable(message, Span(*fence.span(1)))


@lru_cache(maxsize=4)
def parse_document(text: str) -> Node:
    """A whole file. One that holds both a prompt and its tests is asked for more than once."""
    refuse_fence(text)
    return parse_yaml(text, Span(0, len(text)))


def parse_yaml(text: str, span: Span) -> Node:
    """The YAML document that stands at `span` in `text`."""
    start = span.start + text.startswith(BOM, span.start)
    source = text[start : span.end]
    if "\\u" in source and source.lstrip().startswith(("{", "[")):
        source = _ESCAPE.sub(_as_one_escape, source)
    try:
        events = yaml.parse(source, Loader=yaml.CSafeLoader)
        return _Composer(events, start).document()
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or bracket is noticed at the end of the text; its start says more.
        marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
        at = next((m.index for m in marks if source[m.index :].strip()), len(source.rstrip()))
        why = " ".join(filter(None, [error.problem, error.context]))
        why = "put a value that holds `: ` in quotes" if why.startswith("mapping values") else why
        why = "indent with spaces, not tabs" if source[at : at + 1] == "\t" else why
        line_before = line_start(source, max(line_start(source, at) - 2, 0))
        if (odd := source.find(":\xa0", line_before, at + 1)) >= 0:
            at, why = odd, "a no-break space follows the colon"
    except (yaml.YAMLError, UnicodeError) as error:
        control = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", source)
        at, why = control.start() if control else 0, str(error).splitlines()[0]
    line = Span(max(line_start(text, start + at), start), line_end(text, start + at))
    raise Unreadable(f"This is not valid YAML: {why}.", trimmed(text, line))


def _as_one_escape(found: re.Match[str]) -> str:
    """JSON writes an emoji as two escapes, which YAML refuses. This is just as long."""
    if not found[1]:
        return found[0]
    character = json.loads(f'"{found[0]}"')
    return f"\\\n\\U{ord(character):08X}"


class _Composer:
    """PyYAML's own composer recurses without bound and types values by YAML 1.1's guesses."""

    def __init__(self, events: Iterator[Any], offset: int) -> None:
        self._events, self._offset = events, offset
        self._anchors: dict[str, Node] = {}

    def document(self) -> Node:
        starts = (e for e in self._events if isinstance(e, yaml.NodeEvent))
        nodes = [node for event in starts if not (node := self._node(event, 0)).empty]
        if len(nodes) > 1:
            raise Unreadable("A second YAML document begins here. Keep to one.", nodes[1].span)
        return nodes[0] if nodes else Node("", Span(self._offset, self._offset), unquoted=True)

    def _node(self, event: Any, depth: int) -> Node:
        span = Span(event.start_mark.index, event.end_mark.index).shifted(self._offset)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise Unreadable(f"No anchor is named `{event.anchor}`. Quote the value.", span)
            return self._anchors[event.anchor]
        if isinstance(event, yaml.ScalarEvent):
            style = event.style or ""
            size = 1 + len(event.value) // 32
            node = Node(event.value, span, not style and not event.tag, size, style)
        else:
            node = self._collection(isinstance(event, yaml.MappingStartEvent), span, depth)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _collection(self, is_mapping: bool, opening: Span, depth: int) -> Node:
        if depth > _MAX_DEPTH:
            raise Unreadable(_TOO_DEEP, opening)
        children = []
        event: Any
        for event in self._events:
            if type(event) in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
                break
            children.append(self._node(event, depth + 1))
        ends = [opening.end, *(child.span.end for child in children)]
        # A closing bracket counts. A block's end has no width and lies at whatever follows.
        if event.end_mark.index > event.start_mark.index:
            ends.append(event.end_mark.index + self._offset)
        span = Span(opening.start, max(ends))
        height = 1 + max((child.height for child in children), default=0)
        if height > _MAX_DEPTH:
            raise Unreadable(_TOO_DEEP, opening)
        size = 1 + sum(child.size for child in children)
        if size > _MAX_NODES:
            raise Unreadable(f"YAML may expand to {_MAX_NODES:,} values at most.", opening)
        return Node(_mapping(children) if is_mapping else children, span, size=size, height=height)


def _mapping(children: list[Node]) -> dict[str, Node]:
    inherited: dict[str, Node] = {}
    own: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.value, str):
            raise Unreadable("Put a value that begins with `{{` in quotes.", key.span)
        if key.value == "<<":
            for base in value.value if isinstance(value.value, list) else [value]:
                inherited = base.mapping("A merged value") | inherited
        elif key.value in own:
            raise Unreadable(f"`{key.value}` is given twice.", key.span)
        else:
            own[key.value], value.key = value, value.key or key.span
    return inherited | own
