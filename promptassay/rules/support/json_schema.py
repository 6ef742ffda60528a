"""Faults in a JSON Schema, each at its own place. Whatever any draft allows is accepted."""

from collections.abc import Iterator

from promptassay.prompt.yaml_nodes import Node
from promptassay.rules.rule import Hit
from promptassay.rules.support.fixes import key_of, respell, unquoted
from promptassay.rules.support.spelling import closest
from promptassay.rules.support.type_names import meant_type
from promptassay.text.spans import Span

TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")

_SCHEMA = (
    "items additionalProperties additionalItems contains propertyNames not if then else".split()
)
_SCHEMAS = "anyOf oneOf allOf prefixItems".split()
_NAMED_SCHEMAS = "properties patternProperties $defs definitions".split()
_NUMBERS = (
    "minimum maximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties"
).split()
_OTHERS = (
    "type required enum const pattern format description title default example examples nullable "
    "uniqueItems exclusiveMinimum exclusiveMaximum $ref $id $schema"
).split()
_KEYWORDS = frozenset(_SCHEMA + _SCHEMAS + _NAMED_SCHEMAS + _NUMBERS + _OTHERS)


def json_schema_faults(text: str, schema: Node) -> Iterator[Hit]:
    """`text` is what the nodes' spans refer to."""
    if not isinstance(schema.value, dict):
        if not (isinstance(schema.data(), bool) or schema.string().startswith(("file:", "${"))):
            hint = f", such as `type: {schema.value}`" if schema.value in TYPES else ""
            yield Hit(schema.head, f"In JSON Schema this must be a mapping{hint}.")
        return
    for key, node in schema.value.items():
        if key not in _KEYWORDS:
            if (close := closest(key, _KEYWORDS)) and close not in schema.value:
                message = f"JSON Schema ignores `{key}`. Did you mean `{close}`?"
                yield _misspelt(text, key_of(text, node), key, close, message, sure=False)
        elif wanted := _wanted_instead(key, node):
            yield Hit(node.head, f"`{key}` must be {wanted}.")
        elif key == "type":
            yield from _types(text, node)
        elif key == "required":
            yield from _required(text, node, schema.value)
        else:
            for inner in _subschemas(key, node):
                yield from json_schema_faults(text, inner)


def _wanted_instead(key: str, node: Node) -> str | None:
    if key in _NAMED_SCHEMAS and not isinstance(node.value, dict):
        return "a mapping of names to schemas"
    if key in (*_SCHEMAS, "enum") and not (node.value and isinstance(node.value, list)):
        return "a list of at least one entry"
    if key == "required" and not isinstance(node.value, list):
        return "a list of the names of the object's properties"
    if key == "type" and isinstance(node.value, dict):
        return "the name of a type, or a list of them"
    if key in _NUMBERS and type(node.data()) not in (int, float):
        return "a number"
    return None


def _subschemas(key: str, node: Node) -> list[Node]:
    if key in _NAMED_SCHEMAS and isinstance(node.value, dict):
        return list(node.value.values())
    if key in (*_SCHEMAS, "items") and isinstance(node.value, list):
        return node.value
    return [node] if key in _SCHEMA else []


def _types(text: str, node: Node) -> Iterator[Hit]:
    for entry in node.scalars():
        if (name := entry.string()) not in TYPES:
            close = meant_type(name, TYPES)
            advice = f"Did you mean `{close}`?" if close else f"Use one of {', '.join(TYPES)}."
            span = unquoted(text, entry.span)
            yield _misspelt(text, span, name, close, f"`{name}` is not a type. {advice}", sure=True)


def _required(text: str, node: Node, schema: dict[str, Node]) -> Iterator[Hit]:
    names = schema["properties"].value if "properties" in schema else None
    if isinstance(names, dict) and schema.keys().isdisjoint([*_SCHEMAS, "$ref"]):
        for entry in node.scalars():
            if (name := entry.string()) not in names:
                message = f"`{name}` is required, but it is not among the `properties`."
                span = unquoted(text, entry.span)
                yield _misspelt(text, span, name, closest(name, names), message, sure=False)


def _misspelt(
    text: str, span: Span, word: str, close: str | None, message: str, *, sure: bool
) -> Hit:
    fixable = close and close.isidentifier() and word and span.of(text) == word
    fix = respell(span, close) if close and fixable else None
    return Hit(span, message, fix, "error" if sure else "warning")
