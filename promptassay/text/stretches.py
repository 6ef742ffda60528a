"""Searches that are remembered for each stretch of lines, as a keystroke changes only one."""

import re
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

T = TypeVar("T")

_LENGTH = 3000
_LONGEST_REMEMBERED = 12_000

_Results = dict[Hashable, Any]


def by_stretch(read: Callable[..., T], text: str, *arguments: Hashable) -> Iterator[tuple[int, T]]:
    """Where each stretch of whole lines begins, and `read(stretch, *arguments)`.

    The result may depend on nothing else, and is shared: do not change it.
    """
    key = read, arguments
    for start, stretch, results in _stretches(text):
        if key not in results:
            results[key] = read(stretch, *arguments)
        yield start, results[key]


def line_matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """As `finditer`, for a pattern that keeps to one line and the line end before it."""
    if len(text) < _LENGTH:
        return pattern.finditer(text)
    starts = (start + at for start, found in by_stretch(_offsets, text, pattern) for at in found)
    return filter(None, (pattern.match(text, start) for start in starts))


def _offsets(stretch: str, pattern: re.Pattern[str]) -> list[int]:
    return [found.start() for found in pattern.finditer(f"{stretch}\n")]


@lru_cache(maxsize=12)
def _stretches(text: str) -> list[tuple[int, str, _Results]]:
    """Each cut is before a line feed, so after a small edit most fall where they fell before."""
    found, start = [], 0
    while start < len(text):
        cut = text.find("\n", start + _LENGTH)
        stretch = text[start : cut if cut > 0 else None]
        results = _results(stretch) if len(stretch) < _LONGEST_REMEMBERED else {}
        found.append((start, stretch, results))
        start += len(stretch)
    return found


@lru_cache(maxsize=1024)
def _results(stretch: str) -> _Results:
    return {}
