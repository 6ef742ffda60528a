"""YAML front matter."""

import re
from typing import Any

from promptassay.prompt.model import Header
from promptassay.prompt.yaml_nodes import Node, Unreadable, parse_yaml
from promptassay.protocol.assessment import Problem
from promptassay.text.lines import BOM, line_start
from promptassay.text.prose import trimmed
from promptassay.text.spans import Span

_RULE = r"---[ \t]*(?:\r\n|\r|\n|\Z)"
_OPENING = re.compile(rf"\s*+({_RULE})")
_OPENING_AFTER_COMMENTS = re.compile(rf"(?:#[^\r\n]*+|\s)*+({_RULE})")
_CLOSING = re.compile(rf"(?<=[\r\n]){_RULE}")
_KEY = re.compile(r"(?:#[^\r\n]*+|\s)*+[\w.-]+:")

# The only parameters that a file can pass to a model, by their name without case or underscores.
_PARAMETERS: dict[str, tuple[str, type]] = {
    "temperature": ("temperature", float),
    "topp": ("top_p", float),
    "topk": ("top_k", int),
    "seed": ("seed", int),
    "maxoutputtokens": ("max_tokens", int),
    "maxtokens": ("max_tokens", int),
    "stopsequences": ("stop", list),
    "stop": ("stop", list),
    "presencepenalty": ("presence_penalty", float),
    "frequencypenalty": ("frequency_penalty", float),
}


def split_header(text: str, *, markdown: bool) -> tuple[Header, Span, list[Problem]]:
    """The header, the body and what is wrong with the header.

    In Markdown, `#` begins a heading and not a comment, and `---` may be a mere rule.
    """
    start = int(text.startswith(BOM))
    opening = (_OPENING if markdown else _OPENING_AFTER_COMMENTS).match(text, start)
    if not opening or (markdown and not _KEY.match(text, opening.end())):
        return Header(), trimmed(text, Span(start, len(text))), []
    closing = _CLOSING.search(text, opening.end())
    body = trimmed(text, Span((closing or opening).end(), len(text)))
    try:
        if not closing:
            rule = Span(opening.start(1), opening.start(1) + 3)
            raise Unreadable("The front matter is never closed. End it with a line of `---`.", rule)
        root = parse_yaml(text, Span(opening.end(), closing.start()))
        return _header(text, root.mapping("The front matter")), body, []
    except Unreadable as error:
        return (
            Header(),
            body,
            [Problem(code="invalid-header", message=error.message, span=error.span)],
        )


def _header(text: str, keys: dict[str, Node]) -> Header:
    def section(name: str) -> dict[str, Node]:
        return keys[name].mapping(f"`{name}`") if name in keys else {}

    def line_of(node: Node) -> Span:
        first = node.span.of(text).splitlines() or [""]
        start = node.span.start
        return trimmed(text, Span(line_start(text, start), start + len(first[0])))

    parameters, token_limit = {}, None
    for key, node in (keys | section("config")).items():
        if known := _PARAMETERS.get(key.replace("_", "").lower()):
            name, kind = known
            parameters[name] = _parameter(key, node, kind)
            token_limit = line_of(node) if name == "max_tokens" else token_limit

    inputs, output = section("input"), section("output")
    defaults = dict.fromkeys(
        _optional_inputs(inputs["schema"].data()) if "schema" in inputs else []
    )
    if "default" in inputs:
        given = inputs["default"].mapping("`input.default`")
        defaults |= {name: node.data(as_written=True) for name, node in given.items()}

    schema, form = output.get("schema"), output.get("format")
    declared = (form if form.value == "json" else None) if form else schema
    return Header(
        model=keys["model"].text("`model`") or None if "model" in keys else None,
        parameters=parameters,
        token_limit=token_limit,
        defaults=defaults,
        json_output=line_of(declared) if declared else None,
        output_schema=schema.data() if schema and declared else None,
    )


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


def _optional_inputs(schema: Any) -> list[str]:
    if not isinstance(schema, dict):
        return []
    if isinstance(schema.get("properties"), dict):
        required = schema.get("required")
        return [n for n in schema["properties"] if isinstance(required, list) and n not in required]
    return [name[:-1] for key in schema if (name := key.split("(")[0]).endswith("?")]
