"""YAML front matter, and the model parameters that every format's header may hold."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from promptassay.prompt.model import Header
from promptassay.prompt.yaml_nodes import Node, Unreadable, parse_yaml
from promptassay.protocol.assessment import Problem
from promptassay.text.lines import BOM
from promptassay.text.patterns import lazy
from promptassay.text.prose import trimmed
from promptassay.text.spans import Span

_RULE = r"---[ \t]*(?:\r\n|\r|\n|\Z)"
_OPENING = lazy(rf"\s*+({_RULE})")
_OPENING_AFTER_COMMENTS = lazy(rf"(?:#[^\r\n]*+|\s)*+({_RULE})")
_CLOSING = lazy(rf"(?<=[\r\n]){_RULE}")
_KEY = lazy(r"(?:#[^\r\n]*+|\s)*+[\"']?[\w.-]+[\"']?:")
_TEMPLATED = lazy(r"^[\w ]+:[ \t]*\{[{%]|^\{%", re.M)

# The only parameters that a file can pass to a model, by their name without case or underscores.
_PARAMETERS: dict[str, tuple[str, type]] = {
    "temperature": ("temperature", float),
    "topp": ("top_p", float),
    "topk": ("top_k", int),
    "seed": ("seed", int),
    "maxoutputtokens": ("max_tokens", int),
    "maxcompletiontokens": ("max_tokens", int),
    "maxtokens": ("max_tokens", int),
    "stopsequences": ("stop", list),
    "stop": ("stop", list),
    "presencepenalty": ("presence_penalty", float),
    "frequencypenalty": ("frequency_penalty", float),
}


def front_matter(text: str, *, markdown: bool = True) -> tuple[Span, Span | None] | None:
    """The opening `---` and what it encloses, which is None if it is never closed.

    In Markdown, `#` begins a heading and not a comment, and `---` may be a mere rule.
    """
    opening = (_OPENING if markdown else _OPENING_AFTER_COMMENTS).match(text, text.startswith(BOM))
    if not opening or (markdown and not _KEY.match(text, opening.end())):
        return None
    closing = _CLOSING.search(text, opening.end())
    rule = Span(opening.start(1), opening.start(1) + 3)
    return rule, Span(opening.end(), closing.start()) if closing else None


def opens_with_template(text: str) -> bool:
    """A block such as `TIME: {{ now }}` between two rules is prompt text, not a header."""
    found = front_matter(text)
    return bool(found and found[1] and _TEMPLATED.search(found[1].of(text)))


def whole(text: str) -> Span:
    return trimmed(text, Span(text.startswith(BOM), len(text)))


def split_header(
    text: str,
    understand: Callable[[Node], Header] = Header,
    *,
    markdown: bool = True,
    read: Callable[[str, Span], Node] = parse_yaml,
) -> tuple[Header, Span, list[Problem]]:
    """The header, the body and what is wrong with the header."""
    if not (found := front_matter(text, markdown=markdown)):
        return Header(), whole(text), []
    rule, inside = found
    body = trimmed(text, Span(inside.end + 3 if inside else rule.end, len(text)))
    keys = Node({}, inside or rule)
    try:
        if not inside:
            raise Unreadable("The front matter is never closed. End it with a line of `---`.", rule)
        keys = Node(read(text, inside).mapping("The front matter"), inside)
        return understand(keys), body, []
    except Unreadable as error:
        return Header(keys), body, [error.problem("invalid-header")]


def with_parameters(header: Header, given: Mapping[str, Node]) -> Header:
    """The header with those of these keys that are on the allow-list."""
    values, spans = {}, {}
    for key, node in given.items():
        known = _PARAMETERS.get(key.replace("_", "").lower())
        if known and not (node.empty or node.string().startswith("${")):
            values[known[0]], spans[known[0]] = _parameter(key, node, known[1]), node.head
    return replace(header, parameters=values, parameter_spans=spans)


def with_response_format(header: Header, declared: Any, span: Span) -> Header:
    """`declared` is a `response_format` in the shape of OpenAI's API."""
    if not isinstance(declared, dict) or declared.get("type") not in ("json_object", "json_schema"):
        return header
    named = declared.get("json_schema", declared)
    schema = named.get("schema") if isinstance(named, dict) else None
    return replace(header, json_output=span, output_schema=schema)


def section(keys: Node, *path: str) -> dict[str, Node]:
    node = keys.get(*path)
    return node.mapping(f"`{'.'.join(path)}`") if node else {}


def _parameter(key: str, node: Node, kind: type) -> Any:
    if kind is list:
        entries = node.value if isinstance(node.value, list) else [node]
        return [entry.text(f"Each of `{key}`") for entry in entries]
    try:
        value = kind(node.text(f"`{key}`"))
        if not -2 <= value < 1e12 or (value <= 0 and "tokens" in key.lower()):
            raise ValueError
    except ValueError:
        wanted = "a positive whole number" if kind is int else "a number"
        raise Unreadable(f"`{key}` must be {wanted}.", node.span) from None
    return value
