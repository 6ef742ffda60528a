"""Applies an assertion to an output."""

import re
from collections.abc import Callable
from operator import contains
from typing import Any

from rapidfuzz.distance import Levenshtein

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
from promptassay.prompt.cases.model import MEASURED, Assertion
from promptassay.text.json_values import json_values

JUDGED = ("llm-rubric", "llm-choice")
JSON_TYPES = ("is-json", "contains-json", "json-block")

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


def _contains_json(schema: Any, output: str) -> str | None:
    faults = [schema_violation(schema, data) if schema else None for _, data in json_values(output)]
    return (None if None in faults else faults[0]) if faults else "holds no JSON"


def _near(target: list[Any], output: str) -> str | None:
    edits = Levenshtein.distance(target[0], output)
    return None if edits <= target[1] else f"is {edits} edits from {shown(target[0])}"


def _chooses(skill: str, output: str) -> str | None:
    named = re.search(rf"(?<![\w-]){re.escape(skill)}(?![\w-])", output, re.I)
    return None if named and not bare(output).startswith("none") else "does not choose the skill"


def _text_check(
    holds: Callable[[str, str], bool], verb: str, denial: str, *, any_case: bool = False
) -> tuple[Check, Callable[[Any], str]]:
    fold = str.casefold if any_case else str
    return (
        lambda value, out: None if holds(fold(out), fold(value)) else f"{denial} {shown(value)}",
        lambda value: f"{verb} {shown(value)}{', in any case' * any_case}",
    )


def _list_check(every: bool, *, any_case: bool = False) -> tuple[Check, Callable[[Any], str]]:
    def check(values: list[str], output: str) -> str | None:
        fold = str.casefold if any_case else str
        absent = [value for value in values if fold(value) not in fold(output)]
        fails = absent if every else len(absent) == len(values)
        return f"lacks {', '.join(map(shown, absent))}" if fails else None

    amount, how = "all" if every else "one", ", in any case" * any_case
    return check, lambda values: f"contains {amount} of {', '.join(map(shown, values))}{how}"


_CHECKS: dict[str, tuple[Check, Callable[[Any], str]]] = {
    "equals": (_equals, lambda value: f"equals {shown(value)}"),
    "expected": (
        lambda value, out: _equals(value, out.strip()),
        lambda value: f"is {shown(value)}",
    ),
    "contains": _text_check(contains, "contains", "lacks"),
    "icontains": _text_check(contains, "contains", "lacks", any_case=True),
    "starts-with": _text_check(str.startswith, "begins with", "does not begin with"),
    "istarts-with": _text_check(
        str.startswith, "begins with", "does not begin with", any_case=True
    ),
    "iends-with": _text_check(str.endswith, "ends with", "does not end with", any_case=True),
    "contains-all": _list_check(every=True),
    "contains-any": _list_check(every=False),
    "icontains-all": _list_check(every=True, any_case=True),
    "icontains-any": _list_check(every=False, any_case=True),
    "levenshtein": (_near, lambda target: f"is within {target[1]:g} edits of {shown(target[0])}"),
    "contains-json": (_contains_json, lambda s: f"holds JSON{' that fits the schema' * bool(s)}"),
    "chooses": (_chooses, lambda skill: f"chooses the skill {skill}"),
    "regex": (_regex, lambda pattern: f"matches /{pattern}/"),
    "is-json": (_is_json, lambda schema: "is JSON that fits the schema" if schema else "is JSON"),
    **CONSTRAINTS,
}


def needs_sandbox(assertion: Assertion) -> bool:
    """Whether it holds a pattern of the user's, which may never finish."""
    return assertion.type == "regex" or bool(assertion.type in JSON_TYPES and assertion.value)


def describe(assertion: Assertion) -> str:
    if assertion.type in JUDGED:
        text = getattr(assertion.value, "name", assertion.value) or assertion.type
    elif assertion.type in MEASURED and not assertion.obstacle:
        text = f"takes at most {assertion.threshold:g} {MEASURED[assertion.type]}"
    elif not assertion.obstacle:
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
    if assertion.negated or not start or assertion.obstacle:
        return False
    if assertion.type == "one-of":
        return not any(bare(label).startswith(bare(start).rstrip()) for label in value)
    if assertion.type in ("equals", "expected") and isinstance(value, str):
        return not value.strip().startswith(start)
    if assertion.type in ("equals", "expected", "is-json"):
        return cannot_become_json(start)
    return False
