"""What a rule is given, and what it reports."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, wraps
from itertools import islice
from typing import NamedTuple

from promptassay.config import Config
from promptassay.prompt.cases.model import Suite
from promptassay.prompt.files import Files
from promptassay.prompt.model import Prompt
from promptassay.protocol.assessment import Fix
from promptassay.protocol.evaluation import Severity
from promptassay.text.lines import LineIndex
from promptassay.text.patterns import lazy
from promptassay.text.prose import blank, without_code
from promptassay.text.spans import Span

MAX_HITS = 50

_ELEMENT_OF_CODE = lazy(
    r"<(script|style)(?= \w+[ =>]|>\s*+(?:import|const|[.#:]))[^<]*+(?:<(?!/?\1)[^<]*+)*+</\1>"
)


def ascii_lower(text: str) -> str:
    """In lower-case ASCII, which is quicker to search than ignoring case is."""
    return text.encode("ascii", "replace").lower().decode()


@dataclass(frozen=True)
class Context:
    prompt: Prompt
    suite: Suite
    files: Files
    config: Config

    @cached_property
    def prose(self) -> str:
        """What the model reads, less code, fenced or in HTML. Offsets are the file's."""
        text = without_code(self.prompt.unmarked)
        return blank(text, [Span(*found.span()) for found in _ELEMENT_OF_CODE.finditer(text)])

    @cached_property
    def ascii_lower(self) -> str:
        return ascii_lower(self.prompt.text)

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.prompt.text)

    @cached_property
    def logic_starts(self) -> list[int]:
        """Where each tag of the template's logic begins."""
        return [tag.span.start for tag in self.prompt.tags if tag.kind == "logic"]

    @cached_property
    def given(self) -> set[str]:
        """The names that any case gives a value to."""
        return {name for case in self.suite.cases for name in case.variables}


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
    """The function's docstring is the rule's page. It is stopped after `MAX_HITS`.

    A test runs the page's examples: the indented blocks after "Flagged, in `NAME`:",
    "Accepted:" and, for another file of the workspace, "Given `NAME`:".
    """

    def define(check: Check) -> Rule:
        @wraps(check)
        def limited(context: Context) -> Iterable[Hit]:
            return islice(check(context), MAX_HITS)

        return Rule(name, severity, limited)

    return define
