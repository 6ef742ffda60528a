"""Checks on JSON output."""

import json
from typing import Any

from promptassay.errors import AssayError
from promptassay.text.prose import excerpt


class NotJson(ValueError):
    pass


def parse_json(output: str) -> Any:
    """Parse as a strict consumer would: no fence, no words around it, no NaN."""

    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    try:
        return json.loads(output, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        start = output.lstrip()
        if start.startswith("```"):
            raise NotJson("not JSON: it is wrapped in a code fence") from None
        if not start.startswith(("{", "[")):
            raise NotJson("not JSON: it does not begin with { or [") from None
        if cannot_become_json(start.rstrip()):
            raise NotJson("not JSON: it goes on after the JSON has ended") from None
        raise NotJson(f"not valid JSON: {str(getattr(error, 'msg', error)).lower()}") from None


def cannot_become_json(start: str) -> bool:
    """It begins as no JSON value does, or goes on after an object or a list has ended."""
    if start[0] not in "{[":
        literal = any(word.startswith(start) for word in ("true", "false", "null"))
        return start[0] not in '"-0123456789' and not literal
    try:
        return json.JSONDecoder().raw_decode(start)[1] < len(start)
    except (ValueError, RecursionError):
        return False


def shown(value: Any) -> str:
    return excerpt(json.dumps(value, ensure_ascii=False), 80)


def difference(expected: Any, actual: Any, path: str = "") -> str | None:
    """The first place where two JSON values differ."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key in {**expected, **actual}:
            name = f"{path}.{key}".lstrip(".")
            if key not in actual or key not in expected:
                return f"`{name}` is {'missing' if key in expected else 'not expected'}"
            if found := difference(expected[key], actual[key], name):
                return found
        return None
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        pairs = enumerate(zip(expected, actual, strict=True))
        return next(filter(None, (difference(a, b, f"{path}[{i}]") for i, (a, b) in pairs)), None)
    if expected == actual and isinstance(expected, bool) == isinstance(actual, bool):
        return None
    return f"{f'`{path}`' if path else 'it'} is {shown(actual)}, not {shown(expected)}"


def schema_violation(schema: Any, data: Any) -> str | None:
    """A schema can hold a pattern, so this belongs in the sandbox."""
    from jsonschema import Draft202012Validator, SchemaError, exceptions, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    if not isinstance(schema, dict):
        raise AssayError("The value of `is-json` must be a JSON Schema.")
    kind = validators.validator_for(schema, default=Draft202012Validator)
    try:
        kind.check_schema(schema)
        # An empty registry keeps `$ref` from fetching anything.
        error = exceptions.best_match(kind(schema, registry=Registry()).iter_errors(data))
    except (SchemaError, Unresolvable) as fault:
        raise AssayError(f"The JSON Schema cannot be used: {excerpt(str(fault))}") from None
    return error and f"does not fit the schema at {error.json_path}: {excerpt(error.message)}"
