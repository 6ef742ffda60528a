from collections.abc import Iterator, Mapping
from typing import Any

from promptassay.prompt.model import Prompt
from promptassay.prompt.syntax.scan import Use
from promptassay.protocol.evaluation import Severity
from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.fixes import rename
from promptassay.rules.support.spelling import are_siblings, closest
from promptassay.rules.support.variables import only_sampled, undeclared
from promptassay.text.spans import Span


@rule("undefined-variable", "error")
def undefined_variable(context: Context) -> Iterator[Hit]:
    """A variable is not among the inputs that the header declares.

    Nothing fills it, so the model gets a prompt with a hole in it. A name that is only tested, or
    that comes from a partial, is reported more mildly. A field such as `user.nmae`, or a name in a
    loop, is reported only where it is close to a known one.

    Flagged, in `greet.prompt`:

        ---
        input:
          schema:
            name: string
        ---
        Greet {{nmae}}.

    Accepted:

        ---
        input:
          schema:
            name: string
        ---
        Greet {{name}}.

    The fix changes it to the closest declared name.
    """
    prompt = context.prompt
    if (inputs := prompt.header.inputs) is None:
        return
    schema = prompt.header.keys.get("input", "schema")
    fields = _fields(schema.data() if schema else prompt.header.sample)
    every_field = set(_names(fields))
    for use in undeclared(prompt):
        close = closest(use.root, every_field if use.need == "scoped" else inputs)
        if use.need == "scoped" and (
            use.root in every_field or not close or are_siblings(use.root, close)
        ):
            continue
        message = f"No input is named `{use.root}`."
        if use.included:
            message = f"This partial uses `{use.root}`, but no input is named so."
        elif close:
            message += f" Did you mean `{close}`?"
        fix = rename(prompt, use.span, close) if close and not use.included else None
        yield Hit(use.span, message, fix, _severity(prompt, use, close))
    for use in prompt.uses:
        if "." in use.name and use.need != "scoped" and not use.included:
            yield from _misspelt_field(prompt, use, fields)


def _severity(prompt: Prompt, use: Use, close: str | None) -> Severity:
    if use.need == "printed" and not (use.included or only_sampled(prompt)):
        return "error"
    # Prompty passes on whatever the application gives it, declared or not.
    unsure = use.need != "printed" and (use.included or prompt.format == "prompty")
    return "info" if unsure and not close else "warning"


def _fields(data: Any) -> dict[str, Any]:
    """The tree of names in a schema or in sample values."""
    if isinstance(data, list):
        return {name: inner for item in data for name, inner in _fields(item).items()}
    if not isinstance(data, dict):
        return {}
    if isinstance(data.get("properties"), dict) or data.get("type") == "array":
        return _fields(data.get("properties") or data.get("items"))
    return {str(key).partition("(")[0].rstrip("? "): _fields(inner) for key, inner in data.items()}


def _names(fields: Mapping[str, Any]) -> Iterator[str]:
    for name, inner in fields.items():
        yield name
        yield from _names(inner)


def _misspelt_field(prompt: Prompt, use: Use, fields: Mapping[str, Any]) -> Iterator[Hit]:
    start = use.span.start
    for step in use.name.split("."):
        if step not in fields:
            if start > use.span.start and (close := closest(step, fields)):
                span = Span(start, start + len(step))
                message = f"`{use.root}` has no field `{step}`. Did you mean `{close}`?"
                yield Hit(span, message, rename(prompt, span, close), "warning")
            return
        fields, start = fields[step], start + len(step) + 1
