"""Text for a terminal or a CI log: coloured, wrapped, and unable to steer either."""

import difflib
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator

import click

from promptassay.text.lines import plain
from promptassay.text.prose import printable

# GitHub's runner obeys `::name::` at the start of a line, and it and Azure's `##[…]` anywhere.
_CI_COMMAND = re.compile(r"^(\s*:)(?=:)|(#)(?=#(?:vso|teamcity)?\[)", re.M)


def paint(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """Text from files and models can steer neither a terminal nor the CI that reads it."""
    safe = _CI_COMMAND.sub("\\g<0>\u200b", printable(text))
    return (
        click.style(safe, fg=colour, bold=bold or None, dim=dim or None)
        if colour or bold or dim
        else safe
    )


def labelled(label: str, message: str, colour: str) -> str:
    """`label: message`, wrapped where a person is reading."""
    if sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, 120)
        first = " " * (len(label) + 2)
        wrapper = textwrap.TextWrapper(
            width, first, "  ", break_long_words=False, break_on_hyphens=False
        )
        message = wrapper.fill(message).lstrip()
    return f"{paint(label, colour, bold=True)}: {paint(message)}"


def diff_lines(old: str, new: str, indent: str = "") -> Iterator[str]:
    lines = difflib.unified_diff(plain(old).split("\n"), plain(new).split("\n"), n=1, lineterm="")
    for line in list(lines)[2:]:
        yield indent + paint(line, {"+": "green", "-": "red", "@": "cyan"}.get(line[0]))
