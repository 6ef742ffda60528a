"""Prompty, both generations: `*.prompty`, with YAML front matter and a Jinja or Mustache body."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from promptassay.errors import AssayError
from promptassay.prompt.files import Files
from promptassay.prompt.header import section, split_header, with_parameters, with_response_format
from promptassay.prompt.model import Header, Input, Prompt
from promptassay.prompt.syntax.handlebars import HANDLEBARS
from promptassay.prompt.syntax.jinja import JINJA
from promptassay.prompt.syntax.scan import Scan, Syntax, Tag, load_includes
from promptassay.prompt.yaml_nodes import Node, Unreadable, parse_document
from promptassay.text.lines import plain, with_line_feeds
from promptassay.text.patterns import lazy
from promptassay.text.prose import trimmed
from promptassay.text.spans import Span
from promptassay.text.stretches import line_matches

NAME = "prompty"
KEYS: Mapping[str, str] = {
    "name": "The prompt's name.",
    "description": "What the prompt is for. The model does not see it.",
    "authors": "Who wrote it.",
    "metadata": "Anything else, for the application.",
    "model": "The model's id, or the keys below.",
    "model.id": "The model's id.",
    "model.provider": "Whose model it is, such as `openai`, `azure` or `anthropic`.",
    "model.connection": "The endpoint and key. promptassay never takes either from a prompt file.",
    "model.options": "The model's parameters.",
    "model.options.temperature": "How much chance there is in each token, from 0.",
    "model.options.topP": "Sample from the likeliest tokens that make up this share, from 0 to 1.",
    "model.options.maxOutputTokens": "The reply is cut off after this many tokens.",
    "model.configuration": "In the first generation: the provider, deployment and endpoint.",
    "model.parameters": "In the first generation: parameters, spelt as in OpenAI's API.",
    "model.parameters.temperature": "How much chance there is in each token, from 0.",
    "model.parameters.max_tokens": "The reply is cut off after this many tokens.",
    "model.parameters.response_format": "Asks for JSON, as in OpenAI's API.",
    "inputs": "The variables, each with its `kind` and perhaps a `default` or an `example`.",
    "outputs": "The fields of a JSON reply, each with its `kind`.",
    "sample": "In the first generation: values to try the prompt with, or `${file:NAME}`.",
    "tools": "The tools that the application offers the model.",
    "template": "The body's language: `jinja2` or `mustache`.",
}
ROLE_LINE = lazy(
    r"^[ \t]*+(?:#[ \t]*+)?(system|user|assistant|developer|function)"
    r"(?:\[[^\]\r\n]*\])?[ \t]*:[ \t]*\r?$",
    re.I | re.M,
)
KINDS = {"float": "number", "thread": "array"} | {
    kind: kind for kind in ("string", "integer", "number", "boolean", "array", "object")
}
_FILE = lazy(r"\$\{file:([^}]+)\}", re.I)
_PROVIDERS = {"azure_openai": "azure", "foundry": "azure"}


def claims(path: Path, text: str, files: Files) -> bool:
    return path.suffix.lower() == ".prompty"


def parse(path: Path, text: str, files: Files) -> Prompt:
    references = Scan()
    understand = partial(_understand, _Resolver(path, files, references))
    header, body, problems = split_header(text, understand, markdown=False)
    template = header.keys.get("template")
    mustache = template and any(node.value == "mustache" for node in template.scalars())
    syntax: Syntax = HANDLEBARS if mustache else JINJA
    scan = syntax.scan(text, body)
    scan.problems[:0] = problems
    scan.add(references)
    load_includes(scan, syntax, path, files)
    scan.tags += _role_tags(text, body)
    scan.tags.sort(key=lambda tag: tag.span)
    return Prompt(path, text, NAME, syntax, body, header, scan, role_marker="%s:")


def _role_tags(text: str, body: Span) -> Iterator[Tag]:
    for line in line_matches(ROLE_LINE, with_line_feeds(text)):
        if line.start() >= body.start:
            name = line[1].lower()
            role = {"assistant": "model", "developer": "system"}.get(name, name)
            yield Tag("role", role, trimmed(text, Span(*line.span())))


def fields(node: Node | None, what: str) -> dict[str, Node]:
    """`inputs` and `outputs` are a list of named entries, or a mapping."""
    if node and isinstance(node.value, list):
        if nameless := next((entry for entry in node.value if not entry.string("name")), None):
            raise Unreadable(f"Each of `{what}` needs a `name`.", nameless.span)
        return {entry.string("name"): entry for entry in node.value}
    listed = node.get("properties") if node else None
    if listed and isinstance(listed.value, list):
        return fields(listed, what)
    return node.mapping(f"`{what}`") if node else {}


class _Resolver:
    """Follows `${file:…}`. `${env:…}` stays as it is written."""

    def __init__(self, path: Path, files: Files, scan: Scan) -> None:
        self._folder, self._files, self._scan = path.parent, files, scan

    def data(self, node: Node, *, as_written: bool = True) -> Any:
        if isinstance(node.value, dict):
            return {k: self.data(v, as_written=as_written) for k, v in node.value.items()}
        if not (named := _FILE.fullmatch(node.string())):
            return node.data(as_written=as_written)
        file = self._folder / named[1].strip()
        try:
            if (text := self._files.read(file)) is None:
                raise AssayError(f"There is no {named[1]} beside this file.")
            self._scan.links[node.span] = file
            self._scan.included[file] = plain(text)
            if file.suffix.lower() not in (".json", ".yaml", ".yml"):
                return plain(text)
            return parse_document(text).data(as_written=as_written)
        except AssayError as error:
            raise Unreadable(str(error), node.span, "missing-file") from None
        except Unreadable as error:
            raise Unreadable(f"In {file.name}: {error.message}", node.span) from None


def _understand(resolver: _Resolver, keys: Node) -> Header:
    resolver.data(keys)  # every file that it names must be there
    inputs, defaults, sample = {}, {}, {}
    for name, node in fields(keys.get("inputs"), "inputs").items():
        kind = node.string("kind") or node.string("type")
        named = node.key or (node.get("name") or node).span
        entry = Span(min(named.start, node.span.start), max(named.end, node.span.end))
        inputs[name] = Input(named, entry, kind, node.string("description"))
        if default := node.get("default") if isinstance(node.value, dict) else node.get():
            defaults[name] = sample[name] = resolver.data(default)
        elif kind == "thread" or node.string("required") == "false":
            defaults[name] = None
        if example := node.get("example") or node.get("sample"):
            sample[name] = resolver.data(example)
    if given := keys.get("sample"):
        if not isinstance(values := resolver.data(given), dict):
            raise Unreadable("`sample` must be a mapping of `name: value`.", given.head)
        sample |= values
    place = given or keys.get("inputs")
    model, model_span = _model(keys)
    parameters = {}
    if not keys.string("model"):
        parameters = section(keys, "model", "parameters") | section(keys, "model", "options")
    header = Header(
        keys,
        model=model,
        model_span=model_span,
        inputs=inputs or (_named_by(given, sample) if given else None),
        defaults=defaults,
        sample=sample,
        sample_span=place.head if place else None,
        tools=bool(keys.get("tools") or parameters.get("tools")),
    )
    if form := parameters.get("response_format"):
        header = with_response_format(header, resolver.data(form, as_written=False), form.head)
    return with_parameters(_with_outputs(header, keys), parameters)


def _named_by(sample: Node, values: Mapping[str, Any]) -> dict[str, Input]:
    """Without `inputs`, the sample says which variables there are."""
    entries = {name: sample.get(name) or sample for name in values}
    return {
        name: Input(key := node.key or node.span, Span(key.start, node.span.end))
        for name, node in entries.items()
    }


def _with_outputs(header: Header, keys: Node) -> Header:
    """The first generation's `outputs` have a `type`, and only describe what comes back."""
    outputs = keys.get("outputs")
    named = fields(outputs, "outputs")
    if not (outputs and any(node.get("kind") for node in named.values())):
        return header
    properties = {
        name: {"type": KINDS[kind]} if (kind := node.string("kind")) in KINDS else {}
        for name, node in named.items()
    }
    for name, node in named.items():
        for ours, theirs in (("enum", "enumValues"), ("description", "description")):
            if given := node.get(theirs):
                properties[name][ours] = given.data()
    required = [name for name, node in named.items() if node.string("required") == "true"]
    schema = {"type": "object", "properties": properties, "required": required}
    return replace(header, json_output=outputs.head, output_schema=schema)


def _model(keys: Node) -> tuple[str | None, Span | None]:
    model = keys.get("model")
    place = model and (model.get("configuration") or model.get("connection") or model)
    if not (model and place):
        return None, None
    names = [model, model.get("id"), *map(place.get, ("azure_deployment", "name", "model"))]
    node = next((name for name in names if name and name.string()), None)
    if not node or "${" in node.string():
        return None, None
    provider = model.string("provider") or model.string("configuration", "type")
    provider = _PROVIDERS.get(provider, provider or "azure" * bool(place.get("azure_deployment")))
    address = place.string("base_url") or place.string("endpoint")
    if provider != "azure" and address and "api.openai.com" not in address:
        provider = "custom"  # a server of the author's, which the provider must not stand in for
    return f"{provider}/{node.string()}".lstrip("/"), node.span
