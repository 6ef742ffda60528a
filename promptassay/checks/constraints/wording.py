"""Which words a reply has, and where."""

import re

from promptassay.checks.constraints.size import bounds
from promptassay.text.prose import count, is_unspaced

_ORNAMENTS = " \"'`*_#.!。"


def bare(output: str) -> str:
    """A one-word answer less its case, quotes and full stop."""
    return output.strip().strip("\"'`*.。").casefold()


def _normal(text: str) -> str:
    return " ".join(text.casefold().translate(str.maketrans("’‘“”", "''\"\"", "*")).split())


def _occurrences(word: str, output: str, *, inflected: bool = False) -> int:
    word = _normal(word)
    before = r"(?<![^\W_])" if word[:1].isalnum() and not is_unspaced(word) else ""
    after = r"(?![^\W_])" if word[-1:].isalnum() and not (inflected or is_unspaced(word)) else ""
    return len(re.findall(before + re.escape(word) + after, output)) if word else 0


def one_of(labels: tuple[str, ...], output: str) -> str | None:
    return None if bare(output) in map(bare, labels) else "not one of the labels"


def has_one_of(labels: tuple[str, ...], output: str) -> str | None:
    text = _normal(output)
    return None if any(_occurrences(bare(label), text) for label in labels) else "has none of them"


def uses(value: tuple[tuple[str, ...], int, int | None], output: str) -> str | None:
    """“Cats” meets a demand for “cat”, and breaks no ban on it."""
    listed, least, most = value
    text = _normal(output)
    for word in listed:
        if (found := _occurrences(word, text, inflected=True)) < least:
            return f"has “{word}” {count(found, 'time')}" if found else f"lacks “{word}”"
        if most is not None and (found := _occurrences(word, text)) > most:
            return f"has “{word}” {count(found, 'time')}" if most else f"says “{word}”"
    return None


def describe_uses(value: tuple[tuple[str, ...], int, int | None]) -> str:
    listed, least, most = value
    quoted = ", ".join(f"“{word}”" for word in listed)
    if most == 0:
        return f"never says {quoted}"
    return f"says {quoted}" + (
        "" if (least, most) == (1, None) else f" {bounds(least, most, 'time')}"
    )


def starts_with(value: tuple[str], output: str) -> str | None:
    opens = _normal(output).lstrip(_ORNAMENTS).startswith(_normal(value[0]).strip(_ORNAMENTS))
    return None if opens else f"does not start with “{value[0]}”"


def ends_with(value: tuple[str], output: str) -> str | None:
    closes = _normal(output).rstrip(_ORNAMENTS).endswith(_normal(value[0]).strip(_ORNAMENTS))
    return None if closes else f"does not end with “{value[0]}”"
