"""Faults in Picoschema, the short form of schema that Dotprompt has."""

import re
from collections.abc import Iterator

from promptassay.prompt.yaml_nodes import Node
from promptassay.protocol.assessment import Fix
from promptassay.rules.rule import Hit
from promptassay.rules.support.fixes import key_of, respell, unquoted
from promptassay.rules.support.json_schema import TYPES, json_schema_faults
from promptassay.rules.support.type_names import meant_type
from promptassay.text.patterns import lazy
from promptassay.text.spans import Edit, Span

_SCALARS = ("string", "number", "integer", "boolean", "null", "any")
_CONTAINERS = ("array", "object", "enum")
_KEY = lazy(r"[^()]+(?:\((?P<kind>[^(),]*)(?:,.*)?\))?", re.S)
_NAME = lazy(r"[\w./-]+")


def picoschema_faults(text: str, schema: Node) -> Iterator[Hit]:
    """Dotprompt takes a schema with a `type` or `properties` at the top for JSON Schema."""
    properties = schema.get("properties")
    if schema.string("type") in TYPES or (properties and isinstance(properties.value, dict)):
        return json_schema_faults(text, schema)
    return _value(text, schema, is_field=False)


def _value(text: str, node: Node, *, is_field: bool) -> Iterator[Hit]:
    if isinstance(node.value, list):
        yield Hit(node.head, "Only an `(enum)` has a list. An array is `name(array): type`.")
    elif isinstance(node.value, dict):
        for key, field in node.value.items():
            yield from _field(text, key, field)
    elif not node.value:
        yield Hit(node.key or node.span, "This field needs a type, such as `string`.")
    elif (name := node.value.partition(",")[0].strip()) not in _SCALARS:
        yield from _type(text, node, name, is_field)


def _field(text: str, key: str, node: Node) -> Iterator[Hit]:
    place, parts = key_of(text, node), _KEY.fullmatch(key)
    if key == "(*)" or (parts and parts["kind"] is None):
        yield from _value(text, node, is_field=key != "(*)")
    elif not parts:
        yield Hit(place, "A field is written `name`, `name?` or `name?(array, description)`.")
    elif (kind := parts["kind"].strip()) not in _CONTAINERS:
        span, close = _word(text, place, kind, parts.start("kind")), meant_type(kind, _CONTAINERS)
        fix = respell(span, close) if close and span.of(text) == kind else None
        yield Hit(span, "Only `array`, `object` or `enum` can stand in parentheses.", fix)
    elif kind != "enum":
        yield from _value(text, node, is_field=False)
    elif not isinstance(node.value, list):
        yield Hit(node.head, "An `(enum)` needs a list, such as `[low, high]`.")


def _type(text: str, node: Node, name: str, is_field: bool) -> Iterator[Hit]:
    span = _word(text, unquoted(text, node.span), name)
    exact = span.of(text) == name
    if name.endswith("[]") and _NAME.fullmatch(item := name[:-2]):
        key = key_of(text, node).end
        edits = Edit.insert(key, "(array)"), Edit(Span(span.end - 2, span.end), "")
        fix = Fix(title="Write it with `(array)`", edits=edits, safe=True)
        message = f"Picoschema has no `{name}`. An array is `name(array): {item}`."
        yield Hit(span, message, fix if is_field and exact else None)
    elif not _NAME.fullmatch(name):
        yield Hit(span, "This is not a type. Write `type` or `type, description`.")
    elif name in ("array", "list", "object", "dict", "enum"):
        message = f"`{name}` is not a type here. Use `name(array): type`, nested fields or `any`."
        yield Hit(span, message)
    elif (name.islower() or name.lower() in _SCALARS) and (close := meant_type(name, _SCALARS)):
        message = f"`{name}` is not a type. Did you mean `{close}`?"
        yield Hit(span, message, respell(span, close) if exact else None)


def _word(text: str, within: Span, word: str, skipped: int = 0) -> Span:
    start = text.find(word, within.start + skipped, within.end)
    return Span(start, start + len(word)) if word and start >= 0 else within
