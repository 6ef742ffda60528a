"""The files and commands that an agent's instructions name."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from promptassay.prompt.agent_files import IMPORT
from promptassay.prompt.model import Prompt
from promptassay.rules.rule import Context
from promptassay.rules.support.fences import fences
from promptassay.rules.support.nearby import before
from promptassay.text.patterns import lazy
from promptassay.text.spans import Span

_LINK = lazy(r"\]\(<?((?<=<)[^\r\n()<>#?]{1,300}+|[^\s()<>#?]{1,300}+)[^()\r\n]{0,300}+\)")
_DEFINITION = lazy(r"\]: <?([^\s<>#?]{1,300}\.\w{1,5})>?(?![^\r\n#])")
_FILE_VARIABLE = lazy(r"#file:([\w./-]{0,300}\w)")
_INLINE = lazy(r"`([^`\r\n]++)`")
_PATH = lazy(
    r"(?<![^\s\"'])((?:[\w.-]{1,80}+/){1,12}+(?:[\w.-]{0,80}\.[A-Za-z]\w{0,7})?)(?::\d+)?(?![^\s\"'])"
)
_LITERAL = lazy(r"[\w./ @+-]+")
_MADE_UP = lazy(
    r"path/to|\.\.\.|(?<![a-z])(?:foo|bar|baz|xxx+|yyyy|your|my|name|url|link)(?![a-z])"
    r"|^www\.|^[\w-]+\.(?:com|org|io|dev|net|ai)/|(?<![a-z])example\.",
    re.I,
)
_SHELLS = ("bash", "sh", "shell", "zsh", "console")


class Reference(NamedTuple):
    name: str
    span: Span
    explicit: bool
    """A link or an import, which can only be meant to lead to a file."""


def is_about_its_repository(prompt: Prompt) -> bool:
    """Skills, commands and rules are often written for other projects than the one they are in."""
    return prompt.path.name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "copilot-instructions.md")


def code(context: Context) -> list[Span]:
    """Inline code, and the content of shell blocks."""
    text, prose = context.prompt.unmarked, context.prose
    spans = [Span(*m.span(1)) for m in _INLINE.finditer(text) if prose[m.start()] == " "]
    opening = None
    for fence in fences(text, context.prompt.body):
        if not opening:
            opening = fence
        elif fence.could_close(opening) and not fence.language:
            if opening.language in _SHELLS:
                spans.append(Span(opening.span.end + len(opening.language), fence.span.start))
            opening = None
    return spans


def references(context: Context, samples: list[Span]) -> Iterator[Reference]:
    text, prose = context.prompt.unmarked, context.prose
    for pattern in (_LINK, _DEFINITION, _FILE_VARIABLE):
        for found in pattern.finditer(prose):
            name = unquote(found[1].removeprefix("mdc:"))
            if _is_literal(name) and ("." in name or "/" in name or name.isupper()):
                yield Reference(name, Span(*found.span(1)), True)
    for found in IMPORT.finditer(prose) if "@" in prose else ():
        if _is_literal(found[1]) and ("/" in found[1] or found[1].endswith(".md")):
            yield Reference(found[1], Span(*found.span(1)), True)
    for span in samples:
        sample = span.of(text)
        if "/" in sample and not re.search(r"\b(?:cd|mkdir|touch|clone) ", sample):
            for found in _PATH.finditer(sample):
                lead = before(sample, found.start()).rstrip()
                is_written = lead.endswith((">", "-o", "-out", "-output", "tee")) or "#" in lead
                if _is_literal(found[1]) and not is_written:
                    yield Reference(found[1], Span(*found.span(1)).shifted(span.start), False)


def _is_literal(name: str) -> bool:
    return bool(_LITERAL.fullmatch(name)) and not _MADE_UP.search(name)
