"""Rendering with `dotpromptz`. A template can loop, so this module is only run in the sandbox."""

import secrets
from collections.abc import Mapping
from typing import Any

from promptassay.errors import AssayError
from promptassay.prompt.model import Message, check_rendered_size


async def render_each(
    template: str, partials: Mapping[str, str], inputs: list[Mapping[str, Any]]
) -> list[list[Message] | AssayError]:
    """The messages for each set of inputs, or why there are none."""
    from dotpromptz import DataArgument, Dotprompt, DotpromptError, ParsedPrompt
    from dotpromptz_handlebars import StrictModeError

    library = Dotprompt(partials=dict(partials))
    # The library has no public switch for this, and would print a missing variable as nothing.
    library._handlebars.strict = True
    try:
        render: Any = await library.compile(ParsedPrompt(template=template))  # type: ignore[arg-type]
    except (ValueError, DotpromptError) as error:
        return [AssayError(f"The template cannot be read: {error}.")] * len(inputs)

    # A value that holds one of the library's markers would otherwise open a new message.
    disguise = secrets.token_hex(16)
    results: list[list[Message] | AssayError] = []
    for values in inputs:
        try:
            rendered = await render(DataArgument(input=_replace(dict(values), disguise)))
            results.append(_messages(rendered.messages, disguise))
        except StrictModeError as error:
            results.append(AssayError(f"No value is given for `{error.path}`."))
        except (ValueError, TypeError) as error:
            results.append(AssayError(f"The template cannot be rendered: {error}."))
        except AssayError as error:
            results.append(error)
    return results


async def json_schema(schema: Any) -> dict[str, Any] | None:
    """Picoschema as JSON Schema. A name that only the application knows allows any value."""
    from dotpromptz import picoschema_to_json_schema

    if isinstance(schema, str):
        return None
    try:
        converted = await picoschema_to_json_schema(schema, lambda name: {"title": name})
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise AssayError(f"The output schema cannot be read: {error}.") from None
    return dict(converted) if converted else None


def _replace(value: Any, disguise: str) -> Any:
    if isinstance(value, dict):
        return {_replace(key, disguise): _replace(item, disguise) for key, item in value.items()}
    if isinstance(value, list):
        return [_replace(item, disguise) for item in value]
    return value.replace("<<<", disguise) if isinstance(value, str) else value


def _messages(rendered: list[Any], disguise: str) -> list[Message]:
    messages = []
    for message in rendered:
        if any(hasattr(part, "media") for part in message.content):
            raise AssayError("This prompt attaches media, and only text can be sent.")
        text = "".join(getattr(part, "text", "") for part in message.content)
        role = "assistant" if message.role == "model" else message.role.value
        if text.strip():
            messages.append(Message(role, text.replace(disguise, "<<<")))
    check_rendered_size(sum(len(message.content) for message in messages))
    return messages
