"""From a prompt and a case's variables to the messages that a model receives."""

import asyncio
import json
import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from promptassay.errors import AssayError
from promptassay.prompt.engines import handlebars, jinja
from promptassay.prompt.files import Files
from promptassay.prompt.formats import dotprompt, promptfoo, prompty, python_format
from promptassay.prompt.model import Prompt
from promptassay.prompt.rendered import Message, as_text, check_rendered_size
from promptassay.prompt.syntax.handlebars import HANDLEBARS
from promptassay.prompt.syntax.jinja import JINJA, NUNJUCKS
from promptassay.prompt.syntax.placeholders import Placeholders
from promptassay.prompt.values import bind, missing
from promptassay.prompt.yaml_nodes import Unreadable, parse_document
from promptassay.text.lines import plain
from promptassay.text.patterns import lazy
from promptassay.worker import Sandbox

Rendered = list[Message] | AssayError
"""While it is being put together, a message that nothing gives a role has an empty one."""

_SECONDS = 8
_BATCH = 200
_MARKER = lazy(rf"(?<=<)(?=<<)|(?={prompty.ROLE_LINE.pattern})", re.I | re.M)
_DISGUISE = secrets.token_hex(16)
_A_LIST_OF_MESSAGES = lazy(r"\s*(?:\[\s*\{|- role:)")


async def render(
    prompt: Prompt, cases: Sequence[Mapping[str, Any]], files: Files, sandbox: Sandbox
) -> list[Rendered]:
    rendered: list[Rendered] = []
    for at in range(0, len(cases), _BATCH):
        inputs = [bind(prompt, variables) for variables in cases[at : at + _BATCH]]
        filled = zip(await _fill(prompt, inputs, files, sandbox), inputs, strict=True)
        rendered += [_or_error(partial(_messages, prompt, *one)) for one in filled]
        await asyncio.sleep(0)  # plain placeholders never wait, and would starve the editor
    return rendered


async def warm_up(prompt: Prompt, sandbox: Sandbox) -> bool:
    """Starts the sandbox if this prompt will need it, and says whether it does."""
    if prompt.syntax is HANDLEBARS:
        await sandbox.start(handlebars.__name__, "dotpromptz")
    elif prompt.syntax in (JINJA, NUNJUCKS):
        await sandbox.start(jinja.__name__, "jinja2.sandbox", "jinja2.ext")
    else:
        return False
    return True


async def output_schema(prompt: Prompt, sandbox: Sandbox) -> dict[str, Any] | None:
    """The JSON Schema of the output: empty for any JSON, None where the output is not JSON."""
    declared = prompt.header.output_schema
    if declared and prompt.header.picoschema:
        declared = await sandbox.call("The schema", _SECONDS, handlebars.json_schema, declared)
    return (declared if isinstance(declared, dict) else {}) if prompt.header.json_output else None


def _or_error(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except AssayError as error:
        return error


async def _fill(
    prompt: Prompt, inputs: list[dict[str, Any]], files: Files, sandbox: Sandbox
) -> list[Rendered]:
    syntax, call = prompt.syntax, partial(sandbox.call, "The template", _SECONDS)
    roles = [scalar.role for scalar in prompt.scalars] or [""]
    templates = [scalar.value for scalar in prompt.scalars] or [prompt.template]
    if prompt.role_marker:
        inputs = [_with_threads(prompt, _disguised(values)) for values in inputs]
    if syntax is HANDLEBARS:
        # Dotprompt trims the body only after front matter.
        bare = prompt.format == dotprompt.NAME and not prompt.front_matter
        template = plain(prompt.text) if bare else prompt.template
        has_history = prompt.format == dotprompt.NAME and "history" not in prompt.variables
        found: list[Rendered] = await call(
            handlebars.render_each,
            template,
            prompt.partials,
            prompt.scan.helpers,
            inputs,
            has_history,
        )
        return found
    if isinstance(syntax, Placeholders):
        texts = [_or_error(partial(_substituted, syntax, templates, values)) for values in inputs]
    else:
        dialect = NUNJUCKS if syntax is NUNJUCKS else JINJA
        in_json = _is_a_list_of_messages(prompt) and prompt.template.startswith("[")
        engine = partial(
            jinja.render_each, nunjucks=dialect.nunjucks, in_json=in_json, inputs=inputs
        )
        sources = [dialect.source(template) for template in templates]
        texts = await call(engine, sources, prompt.scan.helpers, prompt.path, files)
    return [t if isinstance(t, AssayError) else list(map(Message, roles, t)) for t in texts]


def _substituted(syntax: Placeholders, templates: list[str], values: dict[str, Any]) -> list[str]:
    return [syntax.fill(template, values) for template in templates]


def _disguised(value: Any) -> Any:
    """A value that holds a role's marker would otherwise open a new message."""
    if isinstance(value, dict):
        return {_disguised(key): _disguised(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_disguised(item) for item in value]
    return _MARKER.sub(_DISGUISE, value) if isinstance(value, str) else value


def _with_threads(prompt: Prompt, values: dict[str, Any]) -> dict[str, Any]:
    """Prompty prints an input of the kind `thread` as turns of the conversation."""
    for name, declared in (prompt.header.inputs or {}).items():
        if declared.kind == "thread" and isinstance(values.get(name), list):
            turns = [turn for turn in values[name] if isinstance(turn, dict)]
            values[name] = "".join(
                f"\n{t.get('role')}:\n{as_text(t.get('content'))}" for t in turns
            )
    return values


def _messages(prompt: Prompt, turns: Rendered, values: dict[str, Any]) -> list[Message]:
    for name in missing(prompt, values):
        raise AssayError(f"No value is given for `{name}`.")
    if isinstance(turns, AssayError):
        raise turns
    if prompt.format == prompty.NAME:
        turns = _at_role_lines("".join(turn.content for turn in turns))
    elif _is_a_list_of_messages(prompt):
        turns = _parsed(turns[0].content)
    said = [
        Message(role or "user", text.replace(_DISGUISE, ""), media)
        for role, text, media in turns
        if text.strip() or media
    ]
    if said and prompt.input_follows and prompt.partials:
        imported = (f'<file path="{n}">\n{t}\n</file>' for n, t in prompt.partials.items())
        said[-1] = Message(said[-1].role, "\n\n".join([said[-1].content, *imported]))
    if "input" in values and _leaves_room_for_input(prompt, values):
        if said and not prompt.turns[0][0]:
            said[0] = said[0]._replace(role="system")
        said.append(Message("user", as_text(values["input"])))
    check_rendered_size(sum(len(message.content) for message in said))
    return said


def _leaves_room_for_input(prompt: Prompt, values: dict[str, Any]) -> bool:
    if prompt.format == python_format.NAME:
        return prompt.variables.isdisjoint(values)
    return prompt.takes_input and "ARGUMENTS" not in prompt.variables


def _at_role_lines(text: str) -> list[Message]:
    lead, *parts = prompty.ROLE_LINE.split(text)
    roles = [
        {"developer": "system", "function": "user"}.get(r.lower(), r.lower()) for r in parts[::2]
    ]
    return [Message("system", lead.strip()), *map(Message, roles, map(str.strip, parts[1::2]))]


def _is_a_list_of_messages(prompt: Prompt) -> bool:
    """One that can be read only after rendering."""
    one_text = prompt.format == promptfoo.NAME and not any(s.role for s in prompt.scalars)
    return (
        one_text
        and '"role"' in prompt.template.replace("- role:", '"role"')
        and bool(_A_LIST_OF_MESSAGES.match(prompt.template))
    )


def _parsed(text: str) -> list[Message]:
    try:
        listed = json.loads(text) if text.lstrip().startswith("[") else parse_document(text).data()
        return [_message(message["role"], message["content"]) for message in listed]
    except (ValueError, Unreadable, KeyError, TypeError):
        raise AssayError("The prompt does not render to a list of `role` and `content`.") from None


def _message(role: str, content: Any) -> Message:
    if not isinstance(content, list):
        return Message(role, as_text(content))
    media = tuple(as_text(part["type"]) for part in content if "text" not in part)
    return Message(role, "\n".join(part["text"] for part in content if "text" in part), media)
