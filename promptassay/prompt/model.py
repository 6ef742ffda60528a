"""A parsed prompt. Every part of it knows where in the file it stands."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from promptassay.errors import AssayError
from promptassay.protocol.assessment import Problem
from promptassay.text.lines import line_end, plain
from promptassay.text.prose import blank, trimmed
from promptassay.text.spans import Span

Reader = Callable[[Path], str | None]
"""Gives the text of a file that a prompt may refer to, or None if there is no such file."""


class Message(NamedTuple):
    role: str
    content: str


def check_rendered_size(characters: int) -> None:
    if characters > 8_000_000:
        raise AssayError("A rendered prompt may be 8 MB at most.")


@dataclass(frozen=True, slots=True)
class Tag:
    """Template syntax, between double braces."""

    kind: Literal["variable", "role", "logic", "comment"]
    name: str
    span: Span
    nested: bool = False
    """Inside a loop or a condition."""


@dataclass(frozen=True)
class Header:
    """What the front matter declares."""

    model: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """In the spelling of OpenAI's API."""
    token_limit: Span | None = None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Values for inputs that a case leaves out. An optional input's is None."""
    json_output: Span | None = None
    """Where the output is declared to be JSON."""
    output_schema: Any = None
    """JSON Schema, Picoschema, or the name of a schema that the application registers."""


@dataclass(frozen=True)
class Prompt:
    path: Path
    text: str
    format: str
    body: Span
    """What follows the front matter, less the white space around it."""
    header: Header
    tags: tuple[Tag, ...]
    problems: tuple[Problem, ...]
    conditionals: tuple[Span, ...] = ()
    partials: Mapping[str, str] = field(default_factory=dict)
    has_roles: bool = False
    """Whether the format can mark the turns of a conversation."""
    takes_input: bool = False
    """It has no variables, so a case's `input` is sent after it as the user's message."""

    @cached_property
    def template(self) -> str:
        return plain(self.body.of(self.text))

    @cached_property
    def front_matter(self) -> str:
        return plain(self.text[: self.body.start]).strip()

    @cached_property
    def variables(self) -> set[str]:
        return {tag.name for tag in self.tags if tag.kind == "variable"}

    @cached_property
    def unmarked(self) -> str:
        """The text with the header, role markers and comments blanked. Offsets are unchanged."""
        hidden = [tag.span for tag in self.tags if tag.kind in ("role", "comment")]
        return blank(self.text, [Span(0, self.body.start), *hidden])

    def say(self, span: Span) -> str:
        """A passage as the model reads it."""
        return plain(span.of(self.text))

    @cached_property
    def first_line(self) -> Span:
        """The body's first words: the place for a finding that no passage is responsible for."""
        text = self.unmarked
        start = min(trimmed(text, self.body).start, self.body.end)
        if start == self.body.end:
            text, start = self.text, self.body.start
        return trimmed(text, Span(start, line_end(text, start)))

    @cached_property
    def turns(self) -> list[tuple[str, Span]]:
        """Each message's role and text. The role is empty before the first marker."""
        markers = [tag for tag in self.tags if tag.kind == "role"]
        roles = ["", *(marker.name for marker in markers)]
        starts = [self.body.start, *(marker.span.end for marker in markers)]
        ends = [*(marker.span.start for marker in markers), self.body.end]
        turns = [(role, Span(a, b)) for role, a, b in zip(roles, starts, ends, strict=True)]
        return [(role, span) for role, span in turns if span.of(self.text).strip()]
