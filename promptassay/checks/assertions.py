"""Applies an assertion to an output."""

from collections.abc import Callable
from typing import Any

from promptassay.checks.constraints import CONSTRAINTS, bare
from promptassay.checks.structured import (
    NotJson,
    cannot_become_json,
    difference,
    parse_json,
    schema_violation,
    shown,
)
from promptassay.errors import AssayError
from promptassay.prompt.cases.model import Assertion

JUDGED = "llm-rubric"

Check = Callable[[Any, str], str | None]
"""From an assertion's value and an output to why it fails, or None if it holds."""


def _equals(expected: Any, output: str) -> str | None:
    if not isinstance(expected, str):
        try:
            return difference(expected, parse_json(output))
        except NotJson as error:
            return str(error)
    if output == expected:
        return None
    if output.strip() == expected.strip():
        return "differs only in the white space around it"
    if output.strip().casefold() == expected.strip().casefold():
        return "differs only in upper and lower case"
    return f"expected {shown(expected)}"


def _regex(pattern: str, output: str) -> str | None:
    import regex

    try:
        return None if regex.search(pattern, output) else f"does not match /{pattern}/"
    except regex.error as error:
        raise AssayError(f"The pattern /{pattern}/ cannot be read: {error}.") from None


def _is_json(schema: Any, output: str) -> str | None:
    try:
        data = parse_json(output)
    except NotJson as error:
        return str(error)
    return schema_violation(schema, data) if schema else None


_CHECKS: dict[str, tuple[Check, Callable[[Any], str]]] = {
    "equals": (_equals, lambda value: f"equals {shown(value)}"),
    "expected": (
        lambda value, out: _equals(value, out.strip()),
        lambda value: f"is {shown(value)}",
    ),
    "contains": (
        lambda value, out: None if value in out else f"lacks {shown(value)}",
        lambda value: f"contains {shown(value)}",
    ),
    "icontains": (
        lambda value, out: None if value.casefold() in out.casefold() else f"lacks {shown(value)}",
        lambda value: f"contains {shown(value)}, in any case",
    ),
    "regex": (_regex, lambda pattern: f"matches /{pattern}/"),
    "is-json": (_is_json, lambda schema: "is JSON that fits the schema" if schema else "is JSON"),
    **CONSTRAINTS,
}


def is_runnable(assertion: Assertion) -> bool:
    if assertion.type in CONSTRAINTS:  # a tests file cannot name them: its values are never tuples
        return isinstance(assertion.value, tuple)
    return assertion.type in _CHECKS


def needs_sandbox(assertion: Assertion) -> bool:
    """Whether it holds a pattern of the user's, which may never finish."""
    return assertion.type == "regex" or (assertion.type == "is-json" and bool(assertion.value))


def describe(assertion: Assertion) -> str:
    if assertion.type == JUDGED:
        text = str(assertion.value)
    elif is_runnable(assertion):
        text = _CHECKS[assertion.type][1](assertion.value)
    else:
        text = assertion.type
    return f"not: {text}" if assertion.negated else text


def failure(assertion: Assertion, output: str) -> str | None:
    """Why the output fails the assertion, or None if it holds."""
    check, description = _CHECKS[assertion.type]
    reason = check(assertion.value, output)
    if assertion.negated:
        return None if reason else f"{description(assertion.value)}, which it should not"
    return reason


def is_lost(assertion: Assertion, start: str) -> bool:
    """Whether every output that begins with `start` fails."""
    start, value = start.strip(), assertion.value
    if assertion.negated or not start or not is_runnable(assertion):
        return False
    if assertion.type == "one-of":
        return not any(bare(label).startswith(bare(start).rstrip()) for label in value)
    if assertion.type in ("equals", "expected") and isinstance(value, str):
        return not value.strip().startswith(start)
    if assertion.type in ("equals", "expected", "is-json"):
        return cannot_become_json(start)
    return False
