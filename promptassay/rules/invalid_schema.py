from collections.abc import Iterator

from promptassay.prompt.formats import github_models, promptfoo, prompty
from promptassay.prompt.model import Prompt
from promptassay.prompt.scalars import Scalar
from promptassay.prompt.yaml_nodes import Node, Unreadable, parse_yaml
from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.fixes import respell, unquoted
from promptassay.rules.support.json_schema import json_schema_faults
from promptassay.rules.support.picoschema import picoschema_faults
from promptassay.rules.support.type_names import meant_type
from promptassay.text.spans import Span

_KINDS = (*prompty.KINDS, "image", "file", "audio")
_JSON_CHECKS = ("is-json", "contains-json", "not-is-json", "not-contains-json")


@rule("invalid-schema", "error")
def invalid_schema(context: Context) -> Iterator[Hit]:
    """A schema of the input or of the reply is malformed.

    The call fails, or the schema does not bind what it was meant to. The rule reads Picoschema,
    Prompty's kinds, and JSON Schema wherever a prompt file holds it. In Picoschema, a name that
    resembles no built-in type may be one that the application registers, and is accepted.

    Flagged, in `tags.prompt`:

        ---
        output:
          schema:
            tags: string[]
        ---
        Suggest tags for a post about tea.

    Accepted:

        ---
        output:
          schema:
            tags(array): string
        ---
        Suggest tags for a post about tea.

    The fix for `type[]` is safe. Another corrects a misspelt type, keyword or required name.
    """
    prompt = context.prompt
    text, header, keys = prompt.text, prompt.header, prompt.header.keys
    if header.picoschema:
        for schema in filter(None, (keys.get("input", "schema"), keys.get("output", "schema"))):
            yield from picoschema_faults(text, schema)
    elif prompt.format == github_models.NAME:
        yield from _github(text, keys.get("jsonSchema"))
    elif prompt.format in (prompty.NAME, promptfoo.NAME):
        if prompt.format == prompty.NAME:
            yield from _kinds(prompt)
        mentioned = "json" in text or "parameters" in text
        schemas = list(_schemas(keys, set())) if mentioned else []
        for schema in schemas:
            yield from json_schema_faults(text, schema)
        if not schemas and header.output_schema and header.json_output:
            for hit in json_schema_faults(text, Node.of(header.output_schema, header.json_output)):
                message = f"In the reply's schema: {hit.message}"
                yield Hit(header.json_output, message, None, hit.severity)


def _github(text: str, named: Node | None) -> Iterator[Hit]:
    if named and (schema := named.get("schema")):
        yield from json_schema_faults(text, schema)
    elif named and (source := named.string()).strip():
        try:
            schema = parse_yaml(source.replace("\t", " "), Span(0, len(source))).get("schema")
        except Unreadable:
            return  # the parser reports what is not JSON
        hits = list(json_schema_faults(source, schema)) if schema else []
        scalar = Scalar.of(text, named, "") if hits else None
        for span, message, fix, severity in hits:
            assert scalar
            place = scalar.in_file(span)
            yield Hit(place, message, fix and respell(place, fix.edits[0].text), severity)


def _schemas(node: Node, seen: set[int]) -> Iterator[Node]:
    """Those of response formats, of functions, and of promptfoo's checks for JSON."""
    if isinstance(node.value, str) or id(node) in seen:
        return
    seen.add(id(node))  # YAML's aliases share their nodes
    kind, schema = node.string("type"), None
    if kind == "json_schema":
        schema = node.get("json_schema", "schema") or node.get("schema")
    elif kind == "function":
        schema = node.get("function", "parameters")
    elif kind in _JSON_CHECKS:
        schema = node.get("value")
    if schema and isinstance(schema.value, dict):
        yield schema
    children = node.value.items() if isinstance(node.value, dict) else enumerate(node.value)
    for key, child in children:
        if key not in ("vars", "sample"):
            yield from _schemas(child, seen)


def _kinds(prompt: Prompt) -> Iterator[Hit]:
    for what in ("inputs", "outputs"):
        try:
            fields = prompty.fields(prompt.header.keys.get(what), what)
        except Unreadable:
            continue  # the parser reports it
        for field in fields.values():
            node = field.get("kind") or field.get("type")
            if not node or not (name := node.string()) or name in _KINDS:
                continue
            close, span = meant_type(name, _KINDS), unquoted(prompt.text, node.span)
            # The first generation does not check `type`, and files have `list` or `int` there.
            if field.get("kind") or (close and name not in ("list", "dict", "int", "str", "bool")):
                advice = f"Did you mean `{close}`?" if close else f"Use one of {', '.join(_KINDS)}."
                fix = respell(span, close) if close else None
                yield Hit(span, f"`{name}` is not a kind of value. {advice}", fix, "warning")
