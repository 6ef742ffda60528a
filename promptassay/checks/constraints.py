"""Holds an output to what a prompt's instructions demand. Each check's value is a tuple."""

import re
from collections.abc import Callable
from typing import Any

from promptassay.text.prose import count, is_unspaced, sentences, words


def bare(output: str) -> str:
    """A one-word answer less its case, quotes and full stop."""
    return output.strip().strip("\"'`*.。").casefold()


def _one_of(labels: tuple[str, ...], output: str) -> str | None:
    return None if bare(output) in map(bare, labels) else "not one of the labels"


def _size(unit: str, output: str) -> int:
    if unit == "character":
        return len(output.strip())
    if unit == "sentence":
        return sum(1 for span in sentences(output) if words(span.of(output)))
    if is_unspaced(output):
        return len(words(output))
    return sum(1 for token in output.split() if re.search(r"\w", token))


def _length(limits: tuple[str, int, int | None], output: str) -> str | None:
    unit, least, most = limits
    size = _size(unit, output)
    return None if least <= size <= (most or size) else f"has {count(size, unit)}"


def _describe_length(limits: tuple[str, int, int | None]) -> str:
    unit, least, most = limits
    if most is None:
        return f"has at least {count(least, unit)}"
    bound = "exactly" if least == most else f"{least} to" if least else "at most"
    return f"has {bound} {count(most, unit)}"


CONSTRAINTS: dict[str, tuple[Callable[[Any, str], str | None], Callable[[Any], str]]] = {
    "one-of": (_one_of, lambda labels: f"is one of {', '.join(labels)}"),
    "length": (_length, _describe_length),
}
"""By an assertion's type: why an output fails it, if it does, and what it demands, in words."""
