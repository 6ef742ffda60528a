"""A parsed prompt. Every part of it knows where in the file it stands."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from promptassay.prompt.scalars import Scalar
from promptassay.prompt.syntax.scan import Scan, Syntax, Tag, Use
from promptassay.prompt.yaml_nodes import Node
from promptassay.protocol.assessment import Problem
from promptassay.text.lines import line_end, plain
from promptassay.text.prose import blank, trimmed
from promptassay.text.spans import Edit, Regions, Span, apply, find_quote


@dataclass(frozen=True)
class Input:
    """A variable that the file declares."""

    span: Span
    """Of its name."""
    entry: Span
    """Of the whole declaration."""
    kind: str = ""
    description: str = ""


@dataclass(frozen=True)
class Header:
    """What a file declares besides its text."""

    keys: Node = field(default_factory=lambda: Node({}, Span(0, 0)))
    """All of it, as written."""
    model: str | None = None
    model_span: Span | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """In the spelling of OpenAI's API."""
    parameter_spans: Mapping[str, Span] = field(default_factory=dict)
    inputs: Mapping[str, Input] | None = None
    """None where the file does not say which variables there are."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Values for inputs that a case leaves out. An optional input's is None."""
    sample: Mapping[str, Any] = field(default_factory=dict)
    sample_span: Span | None = None
    json_output: Span | None = None
    """Where the output is declared to be JSON."""
    output_schema: Any = None
    picoschema: bool = False
    """The schema may also be Picoschema, or the name of one that the application registers."""
    tools: bool = False

    @property
    def token_limit(self) -> Span | None:
        return self.parameter_spans.get("max_tokens")


@dataclass(frozen=True)
class Prompt:
    path: Path
    text: str
    format: str
    syntax: Syntax
    body: Span
    """What follows the front matter, less the white space around it."""
    header: Header = field(default_factory=Header)
    scan: Scan = field(default_factory=Scan)
    scalars: tuple[Scalar, ...] = ()
    """The messages, where they stand in the strings of a YAML or JSON file."""
    role_marker: str = ""
    """How the format opens a turn, with `%s` for the role. Empty if it cannot."""
    input_follows: bool = False
    """The format's text is followed by the user's, whether or not it has variables."""
    alternatives: tuple["Prompt", ...] = ()
    """Each of them, where the file holds several prompts."""

    @property
    def variants(self) -> tuple["Prompt", ...]:
        return self.alternatives or (self,)

    @property
    def tags(self) -> list[Tag]:
        return self.scan.tags

    @property
    def uses(self) -> list[Use]:
        return self.scan.uses

    @property
    def problems(self) -> list[Problem]:
        """What keeps it from running."""
        return self.scan.problems

    @property
    def conditionals(self) -> list[Span]:
        return self.scan.blocks

    def is_conditional(self, span: Span) -> bool:
        return self._conditionals.around(span) is not None

    @cached_property
    def _conditionals(self) -> Regions:
        return Regions(self.conditionals)

    @property
    def partials(self) -> Mapping[str, str]:
        return self.scan.partials

    @cached_property
    def variables(self) -> set[str]:
        """The names that a case can give a value to."""
        return {use.root for use in self.uses if use.need != "scoped"}

    @cached_property
    def logic_on(self) -> dict[str, str]:
        """For each variable that logic reads, those tags, a line each."""
        found: dict[str, list[str]] = defaultdict(list)
        for tag in (tag.name for tag in self.tags if tag.kind == "logic"):
            for name in self.variables.intersection(re.findall(r"[\w-]+", tag)):
                found[name].append(tag)
        return {name: "\n".join(tags) for name, tags in found.items()}

    @cached_property
    def takes_input(self) -> bool:
        """A case's `input` is sent after it, as the user's message."""
        return "input" not in self.variables and (self.input_follows or not self.variables)

    @cached_property
    def template(self) -> str:
        """The body as judge and writer see it."""
        if len(self.scalars) > 1:
            return "\n\n".join(f"[{s.role or 'prompt'}]\n{s.value.strip()}" for s in self.scalars)
        return self.say(self.body)

    @cached_property
    def front_matter(self) -> str:
        """Never the tests, which a YAML file holds too."""
        if self.scalars:
            schema = self.header.output_schema
            return f"The reply is JSON. {schema or ''}".strip() if self.header.json_output else ""
        return plain(self.text[: self.header.keys.span.end and self.body.start]).strip()

    @cached_property
    def unmarked(self) -> str:
        """The text with the header, role markers and comments blanked. Offsets are unchanged."""
        text = blank(self.text, [Span(0, self.body.start), Span(self.body.end, len(self.text))])
        if self.scalars:
            shown = {scalar.span: scalar.laid_out() for scalar in self.scalars}
            text = apply("\n" * len(text), [Edit(*entry) for entry in shown.items()])
        return blank(text, [tag.span for tag in self.tags if tag.kind in ("role", "comment")])

    def scalar_at(self, span: Span) -> Scalar | None:
        regions, by_span = self._strings
        return by_span[found] if by_span and (found := regions.around(span)) else None

    @cached_property
    def _strings(self) -> tuple[Regions, dict[Span, Scalar]]:
        by_span = {scalar.node.span: scalar for scalar in reversed(self.scalars)}
        return Regions(by_span), by_span

    def say(self, span: Span) -> str:
        """A passage as the model reads it."""
        if scalar := self.scalar_at(span):
            return scalar.in_value(span).of(scalar.value)
        return plain(
            span.of(self.unmarked if self.scalars and self.body.overlaps(span) else self.text)
        )

    def find(self, quote: str) -> list[Span]:
        """Where in the body a model's quote stands."""
        if not self.scalars:
            return find_quote(self.text, quote, self.body)
        return [
            scalar.in_file(span)
            for scalar in self.scalars
            for span in find_quote(scalar.value, plain(quote), Span(0, len(scalar.value)))
        ]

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
        if self.scalars:
            return [(s.role.replace("assistant", "model"), s.span) for s in self.scalars]
        markers = [tag for tag in self.tags if tag.kind == "role"]
        roles = ["", *(marker.name for marker in markers)]
        starts = [self.body.start, *(marker.span.end for marker in markers)]
        ends = [*(marker.span.start for marker in markers), self.body.end]
        turns = [(role, Span(a, b)) for role, a, b in zip(roles, starts, ends, strict=True)]
        return [(role, span) for role, span in turns if span.of(self.text).strip()]
