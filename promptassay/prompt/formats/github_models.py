"""GitHub Models: `*.prompt.yml`, one YAML document with the messages and their tests."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from promptassay.prompt.files import Files
from promptassay.prompt.header import section, with_parameters, with_response_format
from promptassay.prompt.messages import read_messages, scan_scalars
from promptassay.prompt.model import Header, Prompt
from promptassay.prompt.scalars import Scalar
from promptassay.prompt.syntax.placeholders import NAME as VARIABLE
from promptassay.prompt.syntax.placeholders import UNCLOSED_BRACES, Placeholders
from promptassay.prompt.yaml_nodes import Node, Unreadable, parse_document
from promptassay.text.patterns import lazy
from promptassay.text.spans import Span

NAME = "github-models"
KEYS: Mapping[str, str] = {
    "name": "The prompt's name.",
    "description": "What the prompt is for. The model does not see it.",
    "model": "The model to run on, as PUBLISHER/MODEL.",
    "modelParameters": "The model's parameters.",
    "modelParameters.temperature": "How much chance there is in each token, from 0.",
    "modelParameters.topP": "Sample from the likeliest tokens that make up this share.",
    "modelParameters.maxTokens": "The reply is cut off after this many tokens.",
    "messages": "The conversation: entries with a `role` and a `content`.",
    "responseFormat": "`text`, `json_object` or `json_schema`.",
    "jsonSchema": "A string of JSON with the `name` and the `schema` of the reply.",
    "testData": "Rows of values for the variables.",
    "evaluators": "Checks on every row's reply: `string`, `llm` or `uses`.",
}
EXACT_BRACES = Placeholders("{{%s}}", lazy(rf"\{{\{{(?P<name>{VARIABLE})\}}\}}"), UNCLOSED_BRACES)

_MESSAGES = lazy(r"^\ufeff?messages:\s+- +(?:role|content):", re.M)
_FORMATS = ("text", "json_object", "json_schema")


def claims(path: Path, text: str, files: Files) -> bool:
    name = path.name.lower()
    return name.endswith((".prompt.yml", ".prompt.yaml")) or (
        name.endswith((".yml", ".yaml")) and _MESSAGES.search(text) is not None
    )


def parse(path: Path, text: str, files: Files) -> Prompt:
    header, problems = Header(), []
    scalars: tuple[Scalar, ...] = ()
    try:
        keys = parse_document(text)
        header = Header(Node(keys.mapping("A prompt file"), Span(0, len(text))))
        if messages := keys.get("messages"):
            scalars = read_messages(text, messages)
        header = _understand(text, header.keys)
    except Unreadable as error:
        problems.append(error.problem("invalid-header"))
    body, scan = scan_scalars(scalars, EXACT_BRACES)
    scan.problems[:0] = problems
    return Prompt(path, text, NAME, EXACT_BRACES, body, header, scan, scalars)


def _understand(text: str, keys: Node) -> Header:
    model, form, schema = map(keys.get, ("model", "responseFormat", "jsonSchema"))
    header = Header(
        keys,
        model=model.text("`model`").replace("mistral-ai/", "mistral/") if model else None,
        model_span=model.span if model else None,
    )
    if form:
        if form.string() not in _FORMATS:
            raise Unreadable(f"`responseFormat` must be one of {', '.join(_FORMATS)}.", form.span)
        if form.string() == "json_schema" and not schema:
            raise Unreadable("`json_schema` needs a `jsonSchema`.", form.head, "invalid-schema")
        named = _schema(text, schema) if schema and form.string() == "json_schema" else {}
        declared = {"type": form.string(), "json_schema": named}
        header = with_response_format(header, declared, form.head)
    return with_parameters(header, section(keys, "modelParameters"))


def _schema(text: str, node: Node) -> object:
    try:
        named = json.loads(node.value) if isinstance(node.value, str) else node.data()
    except json.JSONDecodeError as error:
        at = min(error.pos, len(error.doc.rstrip()) - 1)
        place = Scalar.of(text, node, "").in_file(Span(at, at + 1)) if at >= 0 else node.head
        raise Unreadable(f"This is not valid JSON: {error.msg}.", place, "invalid-schema") from None
    except (RecursionError, ValueError):
        named = None
    if not (isinstance(named, dict) and isinstance(named.get("schema"), dict)):
        raise Unreadable("`jsonSchema` needs a `name` and a `schema`.", node.head, "invalid-schema")
    return named
