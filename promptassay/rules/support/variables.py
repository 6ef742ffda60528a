"""What a header says about variables."""

from collections.abc import Mapping

from promptassay.prompt.model import Input, Prompt
from promptassay.prompt.syntax.scan import Use


def declared(prompt: Prompt) -> Mapping[str, Input] | None:
    """None where any name is allowed, as by a JSON Schema that lists no properties."""
    schema = prompt.header.keys.get("input", "schema")
    if schema and schema.string("type") == "object" and not schema.get("properties"):
        return None
    return prompt.header.inputs


def undeclared(prompt: Prompt) -> list[Use]:
    header = prompt.header
    known = {*(header.inputs or ()), *header.defaults, *header.sample}
    return [use for use in prompt.uses if use.root not in known]


def only_sampled(prompt: Prompt) -> bool:
    """A Prompty file without `inputs`, whose `sample` is all that names its variables."""
    return prompt.format == "prompty" and not prompt.header.keys.get("inputs")
