"""Rendering with `dotpromptz`."""

from collections.abc import Collection, Mapping
from typing import Any

from promptassay.errors import AssayError
from promptassay.prompt.rendered import Message, as_text


async def render_each(
    template: str,
    partials: Mapping[str, str],
    helpers: Collection[str],
    inputs: list[dict[str, Any]],
    has_history: bool,
) -> list[list[Message] | AssayError]:
    """For each set of inputs, the messages, or why there are none.

    A value named `@state` is the template's `@state`. With `has_history`, the value
    `history` is the conversation so far, and not a variable like any other.
    """
    from dotpromptz import DataArgument, Dotprompt, DotpromptError, ParsedPrompt

    library = Dotprompt(partials=dict(partials), helpers=dict.fromkeys(helpers, _stand_in))
    library.define_helper("role", _role)
    try:
        render: Any = await library.compile(ParsedPrompt(template=template))  # type: ignore[arg-type]
    except (ValueError, DotpromptError) as error:
        return [AssayError(f"The template cannot be read: {error}.")] * len(inputs)

    results: list[list[Message] | AssayError] = []
    for values in inputs:
        context = {name[1:]: value for name, value in values.items() if name.startswith("@")}
        try:
            earlier = _history(values.get("history")) if has_history else None
            rendered = await render(DataArgument(input=values, context=context, messages=earlier))
            results.append([_message(message) for message in rendered.messages])
        except (ValueError, TypeError) as error:
            results.append(AssayError(f"The template cannot be rendered: {error}."))
    return results


async def json_schema(schema: Any) -> dict[str, Any] | None:
    """Picoschema as JSON Schema. A name that only the application knows allows any value."""
    from dotpromptz import picoschema_to_json_schema

    try:
        converted = await picoschema_to_json_schema(schema, lambda name: {"title": name})
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise AssayError(f"The output schema cannot be read: {error}.") from None
    return dict(converted) if converted and converted.keys() - {"title", "description"} else None


def _stand_in(arguments: list[Any], options: Any) -> str:
    """For a helper that the application registers: a block's text, or else its arguments."""
    if options.is_block:
        return str(options.fn())
    items = [i for given in arguments for i in (given if isinstance(given, list) else [given])]
    return ", ".join(map(as_text, items))


def _role(arguments: list[Any], options: Any) -> str:
    """The library's own drops the text of `{{#role "user"}}…{{/role}}`."""
    marker = f"<<<dotprompt:role:{arguments[0]}>>>" if arguments else ""
    return marker + (options.fn() if options.is_block else "")


def _history(turns: Any) -> Any:
    if not (isinstance(turns, list) and all(isinstance(turn, dict) for turn in turns)):
        return None
    return [
        {
            "role": as_text(turn.get("role")).replace("assistant", "model"),
            "content": [{"text": as_text(turn.get("content"))}],
        }
        for turn in turns
    ]


def _message(message: Any) -> Message:
    return Message(
        "assistant" if message.role == "model" else message.role.value,
        "".join(getattr(part, "text", "") for part in message.content),
        tuple(part.media.url for part in message.content if hasattr(part, "media")),
    )
