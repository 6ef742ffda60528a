"""What a rule is given, and what it reports."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from promptassay.config import Config
from promptassay.prompt.cases.model import Suite
from promptassay.prompt.files import Files
from promptassay.prompt.model import Prompt
from promptassay.protocol.assessment import Fix
from promptassay.protocol.evaluation import Severity
from promptassay.text.prose import without_code
from promptassay.text.spans import Span


@dataclass(frozen=True)
class Context:
    prompt: Prompt
    suite: Suite
    files: Files
    config: Config

    @cached_property
    def prose(self) -> str:
        """What the model reads, less code. Offsets are the file's."""
        return without_code(self.prompt.unmarked)


class Hit(NamedTuple):
    span: Span
    message: str
    fix: Fix | None = None
    severity: Severity | None = None
    """Unset, the rule's."""


Check = Callable[[Context], Iterable[Hit]]


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    check: Check

    @property
    def page(self) -> str:
        """In Markdown. Its first line sums it up."""
        return inspect.getdoc(self.check) or ""


def rule(name: str, severity: Severity) -> Callable[[Check], Rule]:
    """The function's docstring is the rule's page."""
    return lambda check: Rule(name, severity, check)
