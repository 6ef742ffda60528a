"""Jinja: `*.j2`, `*.jinja`, `*.jinja2`, and any text with Jinja's statements or filters."""

from collections.abc import Mapping
from pathlib import Path

from promptassay.prompt.files import Files
from promptassay.prompt.formats import plain
from promptassay.prompt.header import opens_with_template
from promptassay.prompt.model import Prompt
from promptassay.prompt.syntax.jinja import JINJA
from promptassay.prompt.syntax.scan import load_includes
from promptassay.text.patterns import lazy
from promptassay.text.prose import without_code

NAME = "jinja"
KEYS: Mapping[str, str] = plain.KEYS
SUFFIXES = (".j2", ".jinja", ".jinja2")

_OWN_SYNTAX = lazy(
    r"\{%[-+]?\s*(?:if|for|set|include|macro|raw|extends|import|from)\b|\{\{\s*[\w.]+\s*\|\s*\w"
)


def claims(path: Path, text: str, files: Files) -> bool:
    if path.name.lower().endswith(SUFFIXES) or opens_with_template(text):
        return True
    if plain.is_pattern(path) or not _OWN_SYNTAX.search(text):
        return False
    return _OWN_SYNTAX.search(without_code(text)) is not None


def parse(path: Path, text: str, files: Files) -> Prompt:
    prompt = plain.parse_text(path, text, NAME, JINJA)
    load_includes(prompt.scan, JINJA, path, files)
    return prompt
