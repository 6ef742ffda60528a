"""What a mistaken name of a type was meant to be."""

from collections.abc import Collection

from promptassay.rules.support.spelling import closest

_FROM_OTHER_LANGUAGES = {
    "int": "integer",
    "long": "integer",
    "str": "string",
    "text": "string",
    "bool": "boolean",
    "float": "number",
    "double": "number",
    "num": "number",
    "list": "array",
    "dict": "object",
    "map": "object",
}


def meant_type(name: str, types: Collection[str]) -> str | None:
    alias = _FROM_OTHER_LANGUAGES.get(name)
    return alias if alias in types else closest(name, types)
