"""Dotprompt: `*.prompt`, with YAML front matter and a Handlebars body."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from promptassay.prompt.files import Files
from promptassay.prompt.header import section, split_header, with_parameters
from promptassay.prompt.model import Header, Input, Prompt
from promptassay.prompt.syntax.handlebars import HANDLEBARS
from promptassay.prompt.syntax.scan import load_includes
from promptassay.prompt.yaml_nodes import Node
from promptassay.text.patterns import lazy
from promptassay.text.spans import Span

NAME = "dotprompt"
KEYS: Mapping[str, str] = {
    "name": "The prompt's name. Unset, the file's.",
    "variant": "Which variant of the prompt this is.",
    "description": "What the prompt is for. The model does not see it.",
    "model": "The model to run on, as PROVIDER/MODEL.",
    "config": "The model's parameters.",
    "config.temperature": "How much chance there is in each token, from 0.",
    "config.topP": "Sample from the likeliest tokens that make up this share, from 0 to 1.",
    "config.topK": "Sample from this many of the likeliest tokens.",
    "config.maxOutputTokens": "The reply is cut off after this many tokens.",
    "config.stopSequences": "The reply ends before any of these texts.",
    "config.seed": "Makes sampling repeatable, where the model allows.",
    "input": "The prompt's variables.",
    "input.schema": "Their names and types, in Picoschema or JSON Schema.",
    "input.default": "Values for those that a caller leaves out.",
    "output": "The form of the reply.",
    "output.format": "`json` or `text`.",
    "output.schema": "Picoschema, JSON Schema, or the name of a schema in the application.",
    "tools": "Names of the tools that the application offers the model.",
    "metadata": "Anything else, for the application.",
}
# `~` keeps the line breaks around a marker out of the messages, where a model would imitate them.
_ROLE_MARKER = '{{~role "%s"~}}'
_FIELD = lazy(r"([^?(]*)(\??)\s*(?:\((.*)\))?", re.S)


def claims(path: Path, text: str, files: Files) -> bool:
    return path.suffix.lower() == ".prompt"


def parse(path: Path, text: str, files: Files) -> Prompt:
    header, body, problems = split_header(text, understand, markdown=False)
    scan = HANDLEBARS.scan(text, body)
    scan.problems[:0] = problems
    load_includes(scan, HANDLEBARS, path, files, partial_file)
    return Prompt(path, text, NAME, HANDLEBARS, body, header, scan, role_marker=_ROLE_MARKER)


def partial_file(name: str) -> str:
    folder, slash, file = name.rpartition("/")
    return f"{folder}{slash}_{file}.prompt"


def understand(keys: Node) -> Header:
    """Plain prompts have this header too."""
    section(keys, "input"), section(keys, "output")
    inputs, optional = _inputs(keys.get("input", "schema"))
    given = section(keys, "input", "default")
    defaults = {name: node.data(as_written=True) for name, node in given.items()}
    model, sample = keys.get("model"), keys.get("input", "default")
    schema, form = keys.get("output", "schema"), keys.get("output", "format")
    declared = (form if form.value == "json" else None) if form else schema
    header = Header(
        keys,
        model=model.text("`model`") or None if model else None,
        model_span=model.span if model else None,
        inputs=inputs,
        defaults=dict.fromkeys(optional) | defaults,
        sample=defaults,
        sample_span=sample.head if sample else None,
        json_output=declared.head if declared else None,
        output_schema=schema.data() if schema and declared else None,
    )
    header = replace(header, picoschema=True, tools=keys.get("tools") is not None)
    return with_parameters(header, keys.mapping("The front matter") | section(keys, "config"))


def _inputs(schema: Node | None) -> tuple[dict[str, Input] | None, list[str]]:
    """The declared variables, and which of them are optional."""
    if not schema or not isinstance(schema.value, dict):
        return None, []
    if schema.string("type") in ("object", "array") and not schema.get("properties"):
        return None, []  # JSON Schema that names no field
    properties, required = schema.get("properties"), schema.get("required")
    fields = properties.value if properties and isinstance(properties.value, dict) else None
    inputs, optional = {}, []
    for key, node in (fields or schema.value).items():
        field = _FIELD.match(key)
        assert field and node.key
        name, (kind, _, description) = field[1].strip(), (field[3] or node.string()).partition(",")
        start = node.key.start + (node.key.end - node.key.start > len(key))  # past a quote
        inputs[name] = Input(
            Span(start, start + len(name)),
            Span(node.key.start, max(node.span.end, node.key.end)),
            kind.strip() or node.string("type"),
            description.strip() or node.string("description"),
        )
        if field[2] or (fields and required and name not in (n.value for n in required.scalars())):
            optional.append(name)
    return None if "" in inputs else inputs, optional  # `(*)` allows any other name
