"""Markdown or plain text with `{{variables}}`: one message, and no logic."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from promptassay.errors import AssayError
from promptassay.prompt.header import split_header
from promptassay.prompt.model import Prompt, Reader, Tag, check_rendered_size
from promptassay.protocol.assessment import Problem
from promptassay.text.prose import without_code
from promptassay.text.spans import Span

NAME = "markdown"

_NAME = r"[^\W\d][\w-]*(?:\.[\w-]+)*"
_VARIABLE = re.compile(rf"(\\?)\{{\{{[ \t]*({_NAME})[ \t]*\}}\}}")
_UNCLOSED = re.compile(rf"(?<!\\)\{{\{{[ \t]*(?>{_NAME})[ \t]*+\}}?+(?![^\r\n{{]*\}})")
_SITE_GENERATOR = re.compile(r"\{%|\{\{[<%]|\{\{\s*(?:site|page)\.|\$\{\{")


def is_template(text: str) -> bool:
    """Whether it has a variable of its own: not in a code sample, and not a web site's."""
    if "{{" not in text:
        return False
    prose = without_code(text)
    return any(not use[1] for use in _VARIABLE.finditer(prose)) and not _SITE_GENERATOR.search(
        prose
    )


def parse(path: Path, text: str, read: Reader) -> Prompt:
    header, body, problems = split_header(text, markdown=True)
    uses = _VARIABLE.finditer(text, body.start, body.end)
    tags = tuple(Tag("variable", use[2], Span(*use.span())) for use in uses if not use[1])
    problems += [
        Problem(
            code="invalid-template",
            message="This variable is never closed. End it with `}}`.",
            span=Span(opening.start(), opening.start() + len(opening[0].rstrip())),
        )
        for opening in _UNCLOSED.finditer(without_code(text), body.start, body.end)
    ]
    return Prompt(path, text, NAME, body, header, tags, tuple(problems), takes_input=not tags)


def fill(template: str, values: Mapping[str, Any]) -> str:
    """Substitute in one pass, so that braces in a value stay text."""
    size = len(template)

    def substitute(use: re.Match[str]) -> str:
        nonlocal size
        if use[1]:
            return use[0][1:]
        value: Any = values
        for step in [use[2]] if use[2] in values else use[2].split("."):
            if not isinstance(value, Mapping) or step not in value:
                raise AssayError(f"No value is given for `{use[2]}`.")
            value = value[step]
        text = as_text(value)
        check_rendered_size(size := size + len(text))
        return text

    return _VARIABLE.sub(substitute, template)


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
