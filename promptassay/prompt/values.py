"""Which values a case gives a prompt, and which it leaves out."""

from collections.abc import Mapping
from typing import Any

from promptassay.prompt.formats import claude_command, python_format
from promptassay.prompt.model import Prompt
from promptassay.prompt.syntax.placeholders import ABSENT, Placeholders, look_up


def wanted(prompt: Prompt) -> set[str]:
    """The names under which a case can give it something."""
    return prompt.variables | ({"input"} if prompt.takes_input else set())


def bind(prompt: Prompt, variables: Mapping[str, Any]) -> dict[str, Any]:
    """The case's values over the prompt's defaults. A column `Message` also fills `message`."""
    folded = {name.casefold(): value for name, value in variables.items()}
    loose = {name: folded[name.casefold()] for name in wanted(prompt) if name.casefold() in folded}
    values = {**prompt.header.defaults, **loose, **variables}
    if prompt.syntax is claude_command.ARGUMENTS:
        return claude_command.arguments(prompt, values) | values
    return values


def missing(prompt: Prompt, values: Mapping[str, Any]) -> list[str]:
    """The variables that it prints for every case, and that these bound values lack."""
    given = prompt.variables & values.keys()
    if prompt.format == python_format.NAME and "input" in values and not given:
        return []  # its braces only sketch the reply
    printed = {use.name for use in prompt.uses if use.need == "printed"}
    return sorted(name for name in printed if not _has(prompt, values, name))


def _has(prompt: Prompt, values: Mapping[str, Any], name: str) -> bool:
    if look_up(values, name) is not ABSENT:
        return True
    # An engine can also index a list, read its length, or find nothing in an optional input.
    holder = look_up(values, name.rpartition(".")[0]) if "." in name else ABSENT
    if isinstance(prompt.syntax, Placeholders) or isinstance(holder, Mapping):
        return False
    return name.partition(".")[0] in values
