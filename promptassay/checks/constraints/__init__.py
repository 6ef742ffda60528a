"""Holds an output to what a prompt's instructions demand. Each check's value is a tuple.

Where a reply can fairly be read in two ways, it passes if either reading does.
"""

from collections.abc import Callable
from typing import Any

from promptassay.checks.constraints import form, size, wording
from promptassay.checks.constraints.wording import bare
from promptassay.text.language import NAMES

__all__ = ["CONSTRAINTS", "bare"]

CONSTRAINTS: dict[str, tuple[Callable[[Any, str], str | None], Callable[[Any], str]]] = {
    "one-of": (wording.one_of, lambda labels: f"is one of {', '.join(labels)}"),
    "has-one-of": (wording.has_one_of, lambda labels: f"contains one of {', '.join(labels)}"),
    "length": (size.length, size.describe),
    "uses": (wording.uses, wording.describe_uses),
    "opens-with": (wording.starts_with, lambda value: f"starts with “{value[0]}”"),
    "closes-with": (wording.ends_with, lambda value: f"ends with “{value[0]}”"),
    "no-mark": (form.no_mark, lambda value: f"has no {value[0]}"),
    "case": (form.case, lambda value: f"is in {value[0]} case"),
    "language": (form.language, lambda value: f"is in {NAMES[value[0]]}"),
    "quoted": (form.quoted, lambda _: "is in double quotation marks"),
    "title": (form.title, lambda _: "has a title in << and >>"),
    "postscript": (form.postscript, lambda value: f"has a postscript marked {value[0]}"),
    "json-block": (form.json_block, lambda _: "is JSON, in a code fence or not"),
}
"""By an assertion's type: why an output fails it, if it does, and what it demands, in words."""
