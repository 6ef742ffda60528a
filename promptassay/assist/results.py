"""What is shown to someone who is writing."""

from dataclasses import dataclass
from typing import Literal

from promptassay.text.spans import Edit, Span


@dataclass(frozen=True)
class Suggestion:
    kind: Literal["variable", "file", "key", "model"]
    label: str
    edit: Edit
    detail: str = ""
    """A few words."""
    about: str = ""
    """Plain text."""


@dataclass(frozen=True)
class Note:
    """What there is to say about a passage."""

    span: Span
    text: str
    markdown: bool = False
    """Only for our own words. Whatever quotes a file or a reply is plain text."""
