"""What is known about a prompt's variables, from its header, its text and its cases."""

from collections.abc import Iterator, Mapping
from typing import Any

from promptassay.prompt.cases.model import Case
from promptassay.prompt.model import Prompt
from promptassay.prompt.rendered import as_text
from promptassay.prompt.syntax.placeholders import ABSENT, look_up
from promptassay.text.patterns import lazy
from promptassay.text.prose import excerpt
from promptassay.text.spans import Span
from promptassay.workflows.workspace import Subject

_CASES_READ = 200
_VALUES_SHOWN = 3
_NAME = lazy(r"[^\W\d][\w-]*")


def variable_at(prompt: Prompt, offset: int) -> tuple[str, Span] | None:
    """The name, with its path, that is used or declared here."""
    cursor = Span(offset, offset)
    for use in prompt.uses:
        span = Span(use.span.start, use.span.start + len(use.name))
        if not use.included and span.contains(cursor):
            return use.name, span if span.of(prompt.text) == use.name else use.span
    for name, declared in (prompt.header.inputs or {}).items():
        if declared.span.contains(cursor) and declared.span.of(prompt.text).strip("\"'") == name:
            return name, declared.span
    return None


def names_under(subject: Subject, holder: str) -> list[str]:
    """The variables or, given one's name as `holder`, its fields. Declared ones come first."""
    prompt, header = subject.prompt, subject.prompt.header
    used = [use.name for use in prompt.uses]
    if holder:
        values = [look_up(header.sample, holder), *(v for _, v in values_of(subject, holder))]
        names = [key for value in values if isinstance(value, Mapping) for key in value]
        names += [n.removeprefix(f"{holder}.") for n in used if n.startswith(f"{holder}.")]
    else:
        names = [*(header.inputs or ()), *header.sample, *(used if header.inputs is None else ())]
        taken = {name.partition(".")[0].casefold() for name in names}
        given = (name for case in subject.suite.cases[:_CASES_READ] for name in case.variables)
        names += [name for name in given if name.casefold() not in taken]
    return list(filter(_NAME.fullmatch, dict.fromkeys(name.partition(".")[0] for name in names)))


def key_in(case: Case, variable: str) -> str | None:
    """The name under which a case gives a variable."""
    if variable in case.variables:
        return variable
    spellings = ("arguments", "input") if variable == "ARGUMENTS" else (variable.casefold(),)
    return next((key for key in case.variables if key.casefold() in spellings), None)


def values_of(subject: Subject, name: str) -> Iterator[tuple[Case, Any]]:
    root = name.partition(".")[0]
    for case in subject.suite.cases[:_CASES_READ]:
        key = key_in(case, root)
        if key and (value := look_up({root: case.variables[key]}, name)) is not ABSENT:
            yield case, value


def describe(subject: Subject, name: str) -> str:
    """Its type and description, its default, and a few of the values that it takes."""
    header = subject.prompt.header
    declared = (header.inputs or {}).get(name)
    default, sample = look_up(header.defaults, name), look_up(header.sample, name)
    title = f"{name}: {declared.kind}" if declared and declared.kind else name
    lines = [title + " (optional)" * (default is None)]
    if declared and declared.description:
        lines.append(excerpt(declared.description, 400))
    rows = [("default", default)] + [("sample", sample)] * (sample != default)
    rows = [(label, as_text(value)) for label, value in rows if value not in (ABSENT, None)]
    distinct: dict[str, str] = {}
    for case, value in values_of(subject, name):
        distinct.setdefault(as_text(value), excerpt(case.name, 24))
        if len(distinct) == _VALUES_SHOWN:
            break
    rows += [(label, value) for value, label in distinct.items()]
    width = max((len(label) for label, _ in rows), default=0)
    return "\n".join([*lines, *(f"  {label:<{width}}  {excerpt(v, 120)}" for label, v in rows)])
