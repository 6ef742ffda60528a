"""From a prompt and a case's variables to the messages that a model receives."""

from collections.abc import Mapping, Sequence
from typing import Any

from promptassay.errors import AssayError
from promptassay.prompt import handlebars
from promptassay.prompt.formats import dotprompt, markdown
from promptassay.prompt.model import Message, Prompt
from promptassay.worker import Sandbox

Rendered = list[Message] | AssayError

_SECONDS = 8
_BATCH = 200


def bind(prompt: Prompt, variables: Mapping[str, Any]) -> dict[str, Any]:
    """The case's values over the prompt's defaults. A column `Message` also fills `message`."""
    wanted = {"input"} if prompt.takes_input else prompt.variables
    folded = {name.casefold(): value for name, value in variables.items()}
    loose = {name: folded[name.casefold()] for name in wanted if name.casefold() in folded}
    return {**prompt.header.defaults, **loose, **variables}


async def render(
    prompt: Prompt, cases: Sequence[Mapping[str, Any]], sandbox: Sandbox
) -> list[Rendered]:
    inputs = [bind(prompt, variables) for variables in cases]
    results: list[Rendered] = []
    if prompt.format == dotprompt.NAME:
        for at in range(0, len(inputs), _BATCH):
            batch = (prompt.template, prompt.partials, inputs[at : at + _BATCH])
            results += await sandbox.call("The template", _SECONDS, handlebars.render_each, *batch)
    else:
        template = prompt.template
        results = [_fill(template, values) for values in inputs]
    if not prompt.takes_input:
        return results
    unmarked = any(not role for role, _ in prompt.turns[:1])
    return [
        messages if isinstance(messages, AssayError) else _with_input(messages, values, unmarked)
        for messages, values in zip(results, inputs, strict=True)
    ]


async def output_schema(prompt: Prompt, sandbox: Sandbox) -> dict[str, Any] | None:
    """The JSON Schema of the output: empty for any JSON, None where the output is not JSON."""
    declared = prompt.header.output_schema
    if not declared:
        return {} if prompt.header.json_output else None
    return await sandbox.call("The schema", _SECONDS, handlebars.json_schema, declared) or {}


def _fill(template: str, values: Mapping[str, Any]) -> Rendered:
    try:
        return [Message("user", markdown.fill(template, values))]
    except AssayError as error:
        return error


def _with_input(
    messages: list[Message], values: Mapping[str, Any], unmarked: bool
) -> list[Message]:
    if "input" not in values:
        return messages
    if unmarked and messages:
        messages = [Message("system", messages[0].content), *messages[1:]]
    return [*messages, Message("user", markdown.as_text(values["input"]))]
