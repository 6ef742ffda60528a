"""Which values a case gives a prompt, and which it leaves out."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from promptassay.prompt.formats import claude_command, python_format
from promptassay.prompt.model import Prompt
from promptassay.prompt.syntax.placeholders import ABSENT, Placeholders, look_up
from promptassay.text.patterns import lazy

_TRUTHS = {"true": True, "false": False}
_ANSWERS = _TRUTHS | {"yes": True, "no": False, "1": True, "0": False}
_NUMBER = lazy(r"-?(?:0|[1-9]\d{0,17})(\.\d+)?")
_COMPUTES = lazy(r"[<>*/+]|[=!]=| - |\|\s*round")


class _Written(float):
    """A number that still prints as `19.90`."""

    text: str

    def __str__(self) -> str:
        return self.text


def wanted(prompt: Prompt) -> set[str]:
    """The names under which a case can give it something."""
    return prompt.variables | ({"input"} if prompt.takes_input else set())


def bind(prompt: Prompt, variables: Mapping[str, Any]) -> dict[str, Any]:
    """The case's values over the prompt's defaults. A column `Message` also fills `message`."""
    folded = {name.casefold(): value for name, value in variables.items()}
    loose = {name: folded[name.casefold()] for name in wanted(prompt) if name.casefold() in folded}
    values = {**prompt.header.defaults, **loose, **variables}
    for name, value in values.items():
        if isinstance(value, str) and (kind := _kind(prompt, name, value)):
            values[name] = _typed(value, kind)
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


def _kind(prompt: Prompt, name: str, text: str) -> str:
    """What a text stands for, by the variable's declaration or else by what logic does with it."""
    if isinstance(prompt.syntax, Placeholders):
        return ""
    if (declared := (prompt.header.inputs or {}).get(name)) and declared.kind:
        return declared.kind
    if not (logic := prompt.logic_on.get(name)) or f'"{text}"' in logic.replace("'", '"'):
        return ""
    if text.lower() in _TRUTHS:
        return "boolean"
    if _NUMBER.fullmatch(text):
        return "number" if text == "0" or _COMPUTES.search(logic) else ""
    return "array" if re.search(r"(?m)^(?:for|#each|#with) ", logic) else ""


def _typed(text: str, kind: str) -> Any:
    """A cell or a `--var` is always text. One that does not fit its kind stays so."""
    if kind == "boolean":
        return _ANSWERS.get(text.lower(), text)
    if kind in ("integer", "number", "float") and (number := _NUMBER.fullmatch(text)):
        if not number[1]:
            return int(text)
        written = _Written(text)
        written.text = text
        return written
    if kind in ("array", "object", "thread") and text.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text
