"""Cursor's rules: `*.mdc`, and the older `.cursorrules`."""

from collections.abc import Mapping
from pathlib import Path

from promptassay.prompt.agent_files import parse_agent_file
from promptassay.prompt.files import Files
from promptassay.prompt.model import Prompt
from promptassay.prompt.yaml_nodes import Node, Unreadable
from promptassay.text.patterns import lazy
from promptassay.text.prose import trimmed
from promptassay.text.spans import Span

NAME = "cursor"
KEYS: Mapping[str, str] = {
    "description": "When the agent should read this rule.",
    "globs": "The files that it applies to, separated by commas.",
    "alwaysApply": "`true` adds it to every request.",
}
_LINE = lazy(r"(?<![^\r\n])(?:([\w-]+):([^\r\n]*)|[^\s#-][^\r\n]*)")


def claims(path: Path, text: str, files: Files) -> bool:
    return path.suffix.lower() == ".mdc" or path.name == ".cursorrules"


def parse(path: Path, text: str, files: Files) -> Prompt:
    return parse_agent_file(path, text, NAME, read=_line_by_line)


def _line_by_line(text: str, span: Span) -> Node:
    """Cursor's header only looks like YAML, which would take `globs: **/*` for an alias."""
    keys = {}
    for line in _LINE.finditer(text, span.start, span.end):
        if not line[1]:
            if line[0].strip() == "]":
                continue
            raise Unreadable("Write this line as `key: value`.", Span(*line.span()))
        value = trimmed(text, Span(*line.span(2)))
        said = value.of(text)
        keys[line[1]] = Node(said.strip("\"'"), value, not said, key=Span(*line.span(1)))
    return Node(keys, span)
