"""Describes the JSON that a suite expects."""

import json
from collections.abc import Sequence
from typing import Any

from promptassay.checks.answers import recurring
from promptassay.prompt.cases.model import Case

# A field is limited to the values seen only if each recurs this often on average. A list that
# lacks one, like weekdays without Monday, would pass every test and do harm in use.
_USES_PER_VALUE = 4
_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}


def asserted_schema(cases: Sequence[Case]) -> Any:
    assertions = (a for case in cases for a in case.assertions if not a.negated)
    return next((a.value for a in assertions if a.type == "is-json" and a.value), None)


def fields(cases: Sequence[Case]) -> dict[str, list[str]]:
    """Each key's types or quoted values. Empty unless all expected objects have the same keys."""
    objects = [case.answer for case in cases if isinstance(case.answer, dict)]
    if not objects or any(found.keys() != objects[0].keys() for found in objects):
        return {}
    return {key: _kinds([found[key] for found in objects]) for key in objects[0]}


def _kinds(values: list[Any]) -> list[str]:
    given = [value for value in values if value is not None]
    labels = recurring(given)
    if labels and len(given) >= _USES_PER_VALUE * len(labels):
        kinds = [json.dumps(label, ensure_ascii=False) for label in labels]
    else:
        kinds = list(dict.fromkeys(_TYPES[type(value)] for value in given))
    if "number" in kinds and "integer" in kinds:
        kinds.remove("integer")
    # A field that was only ever null says nothing of what it may hold.
    return [*(kinds or ["any"]), "null"] if len(given) < len(values) else kinds
