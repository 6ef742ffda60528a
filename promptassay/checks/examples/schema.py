"""How a JSON value departs from a declared schema or from a skeleton."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from promptassay.checks.constraints import bare
from promptassay.checks.derived.grammar import HOLE, pattern
from promptassay.text.patterns import lazy

STAND_IN = lazy(rf"[|<\[/{HOLE}]|\.\.\.|…| or |^(?:string|number|integer|boolean)$")
_TYPES = {"string": str, "boolean": bool, "array": list, "object": dict, "number": float}
_ALIASES = {"str": "string", "bool": "boolean", "true/false": "boolean", "list": "array"}
_ALIASES |= {"int": "integer", "float": "number", "true|false": "boolean"}
_ENTRY = pattern(r'"([\w-]+)"\s*:\s*("[^"\n]*"(?: ?(?:\||or) ?"[^"\n]*")*|[\[{]|[^,\n}]+)')
_DEEPEST = 12


@dataclass
class Shape:
    type: str = ""
    keys: dict[str, "Shape"] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    is_open: bool = False
    items: "Shape | None" = None
    enum: list[Any] = field(default_factory=list)
    least: float = float("-inf")
    most: float = float("inf")


def declared(schema: Any, depth: int = 0) -> Shape:
    """From JSON Schema or Picoschema."""
    if isinstance(schema, str):
        return Shape(schema.partition(",")[0].strip())
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return Shape()
    kind = schema.get("type")
    is_standard = (
        kind in ("object", "array")
        or isinstance(schema.get("properties"), dict)
        or not {"$ref", "anyOf", "oneOf", "allOf"}.isdisjoint(schema)
    )
    return _standard(schema, depth) if is_standard else _pico(schema, depth)


def _standard(schema: Any, depth: int) -> Shape:
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return Shape()

    def given(key: str, kind: type | tuple[type, ...], default: Any) -> Any:
        return schema[key] if isinstance(schema.get(key), kind) else default

    return Shape(
        given("type", str, ""),
        {str(k): _standard(of, depth + 1) for k, of in given("properties", dict, {}).items()},
        [*map(str, given("required", list, []))],
        bool(schema.get("additionalProperties")),
        _standard(schema.get("items"), depth + 1),
        given("enum", list, []),
        given("minimum", (int, float), Shape.least),
        given("maximum", (int, float), Shape.most),
    )


def _pico(schema: dict[Any, Any], depth: int) -> Shape:
    shape = Shape("object", is_open="(*)" in schema)
    for written, of in schema.items():
        head, _, note = str(written).partition("(")
        if not (key := head.strip().removesuffix("?")):
            continue
        inner = Shape(enum=of) if isinstance(of, list) else declared(of, depth + 1)
        shape.keys[key] = Shape("array", items=inner) if note.startswith("array") else inner
        shape.required += [key] * ("?" not in head)
    return shape


def sketched(text: str) -> dict[str, Shape]:
    """What a skeleton says of each key that it shows once, at whatever depth."""
    entries = _ENTRY.findall(text)
    keys = [key for key, _ in entries]
    return {key: _sketch(value.strip()) for key, value in entries if keys.count(key) == 1}


def _sketch(value: str) -> Shape:
    word = value.strip('"<>').replace(" ", "")
    if (name := _ALIASES.get(word, word)) in (*_TYPES, "integer"):
        return Shape(name)
    if scale := re.fullmatch(r"(\d{1,6}(?:\.\d+)?)(?:-|to)(\d{1,6}(?:\.\d+)?)", word):
        return Shape() if value[0] == '"' else Shape(least=float(scale[1]), most=float(scale[2]))
    choices = [choice.strip('"<> ') for choice in re.split(r'\||(?<=") or (?=")', value)]
    if len(choices) > 1:
        literal = all(re.fullmatch(r"[\w -]+", c) and c not in _TYPES for c in choices)
        return Shape(enum=[*choices]) if literal else Shape()
    if value in ("true", "false"):
        return Shape("boolean")
    if re.fullmatch(r"[\d.]+", value):
        return Shape("number")
    return Shape({"[": "array", "{": "object"}.get(value[:1], ""))


def departure(shape: Shape, value: Any, path: str = "") -> str | None:
    """The first one, worded to stand between “This example” and the name of the schema."""
    if value is None or value == "" or (isinstance(value, str) and STAND_IN.search(value)):
        return None
    if path and not _has_type(value, shape.type):
        return f"has {_shown(value)} for `{path}`, which is of type {shape.type} in"
    if isinstance(value, dict):
        return _of_object(shape, value, f"{path}." if path else "")
    if isinstance(value, list):
        found = (departure(shape.items, item, path) for item in value if shape.items)
        return next(filter(None, found), None)
    if shape.enum and bare(str(value)) not in (bare(str(choice)) for choice in shape.enum):
        return f"has {_shown(value)} for `{path}`, which is not among the values in"
    if isinstance(value, int | float) and not shape.least <= value <= shape.most:
        return f"has {value} for `{path}`, which is outside the range in"
    return None


def _of_object(shape: Shape, value: dict[str, Any], path: str) -> str | None:
    unknown = [key for key in value if key not in shape.keys and not STAND_IN.search(key)]
    if unknown and shape.keys and not shape.is_open:
        return f"has the key `{path}{unknown[0]}`, which is not in"
    if missing := [key for key in shape.required if key not in value]:
        return f"lacks the key `{path}{missing[0]}` of"
    found = (departure(of, value.get(key), path + key) for key, of in shape.keys.items())
    return next(filter(None, found), None)


def _has_type(value: Any, name: str) -> bool:
    if name in ("number", "integer"):
        whole = type(value) is float and (name == "number" or value.is_integer())
        return type(value) is int or whole
    return isinstance(value, _TYPES.get(name, object))


def _shown(value: Any) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    return f"“{value[:40]}”" if isinstance(value, str) else json.dumps(value)
