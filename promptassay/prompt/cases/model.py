"""Test cases and what they assert."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from promptassay.prompt.formats.markdown import as_text
from promptassay.protocol.assessment import Problem, Source
from promptassay.text.spans import Span

Priority = Literal["must", "important", "optional"]

GENRES = (
    "general",
    "extract",
    "creative",
    "conversation_role",
    "analytical",
    "agent_system",
    "rewrite_light",
)


@dataclass(frozen=True)
class Assertion:
    type: str
    value: Any = None
    negated: bool = False
    threshold: float | None = None
    span: Span = field(default=Span(0, 0), compare=False)
    """In the tests file; for an assertion derived from the prompt, in the prompt."""


@dataclass(frozen=True)
class Case:
    name: str
    variables: Mapping[str, Any]
    assertions: tuple[Assertion, ...]
    span: Span

    @property
    def input(self) -> str:
        if len(self.variables) == 1:
            return as_text(*self.variables.values())
        return "\n".join(f"{name}: {as_text(value)}" for name, value in self.variables.items())

    @property
    def answer(self) -> Any:
        """The whole reply that it expects, as text or JSON data. None if it names none."""
        whole = (a for a in self.assertions if a.type in ("equals", "expected") and not a.negated)
        return next((assertion.value for assertion in whole), None)


@dataclass(frozen=True)
class Suite:
    source: Source | None = None
    cases: tuple[Case, ...] = ()
    criteria: tuple[tuple[Priority, str], ...] = ()
    genre: str | None = None
    problems: tuple[Problem, ...] = ()


def expecting(value: Any, span: Span) -> tuple[Assertion, ...]:
    """The assertion that an `expected` column stands for. An empty cell asserts nothing."""
    if not isinstance(value, dict | list):
        value = as_text(value).strip()
        with suppress(ValueError, RecursionError):  # text may only begin like JSON
            value = json.loads(value) if value.startswith(("{", "[")) else value
    return () if value == "" else (Assertion("expected", value, span=span),)


def case_from_row(number: int, row: Mapping[str, Any], span: Span) -> Case:
    """A row of a table is its variables plus `expected`."""
    key = next((name for name in row if name.casefold() == "expected"), None)
    variables = {name: value for name, value in row.items() if name != key}
    return Case(f"case {number}", variables, expecting(row[key], span) if key else (), span)
