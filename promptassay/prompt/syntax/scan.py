"""What reading a template finds, whatever its language."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Protocol

from promptassay.errors import AssayError
from promptassay.prompt.files import Files
from promptassay.protocol.assessment import Problem
from promptassay.text.lines import plain
from promptassay.text.spans import Span

MAX_INCLUDE_DEPTH = 16

Need = Literal["printed", "optional", "scoped"]


@dataclass(frozen=True, slots=True)
class Tag:
    """A piece of template syntax."""

    kind: Literal["variable", "role", "logic", "comment"]
    name: str
    span: Span


@dataclass(frozen=True, slots=True)
class Use:
    """A reference to a variable."""

    name: str
    """With its path, such as `user.name`."""
    span: Span
    """Of the first part of the name. For a use in a partial, of the tag that includes it."""
    need: Need
    """`optional`: it runs without. `scoped`: it may be a field of a loop's item instead."""
    included: bool = False

    @property
    def root(self) -> str:
        return self.name.partition(".")[0]


@dataclass(frozen=True, slots=True)
class Include:
    """A tag that brings in another file."""

    name: str
    span: Span
    need: Need = "printed"
    """The most that the file's variables can be needed from here."""
    bound: frozenset[str] = frozenset()
    """Names that have a value of the template's own at this point."""
    may_be_missing: bool = False


@dataclass
class Scan:
    tags: list[Tag] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    blocks: list[Span] = field(default_factory=list)
    """Conditions and loops."""
    problems: list[Problem] = field(default_factory=list)
    includes: list[Include] = field(default_factory=list)
    helpers: set[str] = field(default_factory=set)
    """Helpers, filters and functions that only the application has."""
    uses_everything: bool = False
    """It reads variables that it does not name."""
    partials: dict[str, str] = field(default_factory=dict)
    """The text of the files that it includes, by their names in the template."""
    links: dict[Span, Path] = field(default_factory=dict)
    """Where it refers to another file."""
    included: dict[Path, str] = field(default_factory=dict)
    """Those files and the ones that they refer to, with their text."""

    def complain(self, message: str, span: Span, code: str = "invalid-template") -> None:
        self.problems.append(Problem(code=code, message=message, span=span))

    def add(self, other: "Scan", place: Callable[[Span], Span] = lambda span: span) -> None:
        """Take in the scan of a part, whose spans `place` turns into the file's."""
        self.tags += [replace(tag, span=place(tag.span)) for tag in other.tags]
        self.uses += [replace(use, span=place(use.span)) for use in other.uses]
        self.blocks += map(place, other.blocks)
        self.problems += [p.model_copy(update={"span": place(p.span)}) for p in other.problems]
        self.includes += [replace(tag, span=place(tag.span)) for tag in other.includes]
        self.helpers |= other.helpers
        self.uses_everything |= other.uses_everything
        self.partials |= other.partials
        self.included |= other.included
        self.links |= {place(span): path for span, path in other.links.items()}


class Syntax(Protocol):
    @property
    def spelling(self) -> str:
        """How a variable is written, with `%s` for its name."""

    def scan(self, text: str, within: Span) -> Scan: ...


def load_includes(
    scan: Scan, syntax: Syntax, path: Path, files: Files, file_name: Callable[[str], str] = str
) -> None:
    """Add to `scan` the files that it includes, and their variables.

    A file is looked for beside the prompt and then in each folder above it.
    """
    known: dict[str, list[Use]] = {}

    def uses_of(include: Include, through: tuple[str, ...]) -> list[Use]:
        name = include.name
        if name in through or len(through) >= MAX_INCLUDE_DEPTH:
            raise AssayError(f"Partials may not loop, nor nest more than {MAX_INCLUDE_DEPTH} deep.")
        if not (file := files.nearest(file_name(name), path)):
            if include.may_be_missing:
                return []
            raise AssayError(f"`{name}` is missing: there is no {file_name(name)} here or above.")
        if not through:
            scan.links[include.span] = file
        if name not in known:
            scan.partials[name] = scan.included[file] = text = plain(files.read(file) or "")
            inner = syntax.scan(text, Span(0, len(text)))
            for problem in inner.problems[:1]:
                scan.complain(f"In {file.name}: {problem.message}", outermost.span)
            scan.helpers |= inner.helpers
            scan.uses_everything |= inner.uses_everything
            deeper = [use for tag in inner.includes for use in uses_of(tag, (*through, name))]
            known[name] = list({(u.name, u.need): u for u in [*inner.uses, *deeper]}.values())
        return [
            Use(use.name, include.span, _weaker(use.need, include.need), included=True)
            for use in known[name]
            if use.root not in include.bound
        ]

    for outermost in scan.includes:
        try:
            scan.uses += uses_of(outermost, ())
        except AssayError as error:
            scan.complain(str(error), outermost.span, "missing-file")


def _weaker(a: Need, b: Need) -> Need:
    return max(a, b, key=("printed", "optional", "scoped").index)
