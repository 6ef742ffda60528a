"""Patterns for file names, which come from repositories and so may be written to be slow."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import TYPE_CHECKING

from promptassay.errors import AssayError
from promptassay.text.lines import plain

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_MAX_STARS = 8
_SECONDS = 0.5


def ignore_spec(lines: Iterable[str]) -> "GitIgnoreSpec":
    """Raises `ValueError` for a line that cannot be used."""
    from pathspec import GitIgnoreSpec

    lines = [line.removeprefix(".") if line.startswith("./") else line for line in lines]
    if slow := next((line for line in lines if line.count("*") > _MAX_STARS), None):
        raise ValueError(f"`{slow}` has more than {_MAX_STARS} stars")
    try:
        spec = GitIgnoreSpec.from_lines(lines)
    except re.error as error:
        raise ValueError(str(error)) from None
    for pattern in spec.patterns:
        if pattern.regex and len(re.findall(r"\*+", str(pattern.pattern))) > 2:
            pattern.regex = _Hurried(pattern.regex.pattern, str(pattern.pattern))  # type: ignore[assignment]
    return spec


class _Hurried:
    """In place of a compiled pattern, which each further star can make many times slower."""

    def __init__(self, pattern: str, glob: str) -> None:
        self.pattern, self._glob = pattern, glob

    def search(self, name: str) -> object:
        import regex

        try:
            return regex.search(self.pattern, name, timeout=_SECONDS)
        except TimeoutError:
            raise AssayError(f"The glob `{self._glob}` takes too long. Use fewer stars.") from None


def lenient_spec(text: str) -> "GitIgnoreSpec":
    """Of a `.gitignore`. Like git, it passes over a line that it cannot use."""

    def usable(line: str) -> bool:
        try:
            return bool(ignore_spec([line]))
        except ValueError:
            return False

    return ignore_spec(filter(usable, plain(text).split("\n")))


def matches(names: Sequence[str], patterns: Sequence[str]) -> bool:
    """A path against a shell's glob, part by part. `**` stands for any number of folders."""

    @cache
    def from_(name: int, pattern: int) -> bool:
        if pattern == len(patterns) or name == len(names):
            return pattern == len(patterns) and name == len(names)
        if patterns[pattern] == "**":
            rest = pattern + 1 == len(patterns)
            return rest or from_(name, pattern + 1) or from_(name + 1, pattern)
        return fnmatchcase(names[name], patterns[pattern]) and from_(name + 1, pattern + 1)

    return len(patterns) <= 64 and from_(0, 0)
