"""What the instruction files of coding agents have in common."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from promptassay.errors import AssayError
from promptassay.prompt.files import Files
from promptassay.prompt.header import split_header
from promptassay.prompt.model import Header, Prompt
from promptassay.prompt.syntax.placeholders import NO_VARIABLES, Placeholders
from promptassay.prompt.syntax.scan import Scan
from promptassay.prompt.yaml_nodes import Node, parse_yaml
from promptassay.text.lines import plain
from promptassay.text.patterns import lazy
from promptassay.text.prose import blank, without_code
from promptassay.text.spans import Span

IMPORT = lazy(r"@(?<![^\s(]@)((?:\.{1,2}/)*[\w.-]+(?:/[\w.-]+)*\.[A-Za-z]\w*)(?![\w/@(])")

_MAX_IMPORT_DEPTH = 5
_HINT = lazy(r"^argument-hint:[ \t]*(\[[^\r\n]*)", re.M)
_DESCRIPTION = lazy(r"""^description:[ \t]++((?=[^\r\n]*: )[^"'|>\[\r\n][^\r\n]*)""", re.M)
_FAMILIES = {"haiku": "claude-haiku-4-5", "sonnet": "claude-sonnet-4-5", "opus": "claude-opus-4-5"}


def parse_agent_file(
    path: Path,
    text: str,
    name: str,
    syntax: Placeholders = NO_VARIABLES,
    read: Callable[[str, Span], Node] | None = None,
) -> Prompt:
    """One Markdown text, which the user's request follows."""
    header, body, problems = split_header(text, _understand, read=read or _yaml)
    scan = syntax.scan(text, body)
    scan.problems[:0] = problems
    return Prompt(path, text, name, syntax, body, header, scan, input_follows=True)


def with_imports(prompt: Prompt, files: Files) -> Prompt:
    """Adds the files that `@path` names. One that is missing or private stays a mere mention."""
    if "@" in prompt.text:
        _import(prompt.path, prompt.unmarked, files, prompt.scan, 0)
    return prompt


def _import(path: Path, text: str, files: Files, scan: Scan, depth: int) -> None:
    for found in IMPORT.finditer(without_code(text)) if IMPORT.search(text) else ():
        file = next(filter(files.exists, (path.parent / found[1], files.root / found[1])), None)
        if not file:
            continue
        if not depth:
            scan.links[Span(*found.span())] = file
        name = Path(os.path.relpath(file, files.root)).as_posix()
        if name not in scan.partials and depth < _MAX_IMPORT_DEPTH:
            with suppress(AssayError):
                scan.partials[name] = imported = plain(files.read(file) or "")
                scan.included[files.root / name] = imported
                _import(file, imported, files, scan, depth + 1)


def _yaml(text: str, span: Span) -> Node:
    """Agents accept `argument-hint: [file] [reason]`, which YAML does not."""
    hints = [Span(*hint.span(1)) for hint in _HINT.finditer(text, span.start, span.end)]
    return parse_yaml(blank(text[: span.end], hints, " "), span)


def claude_yaml(text: str, span: Span) -> Node:
    """Claude's commands and subagents commonly have a `: ` in an unquoted description."""
    loose = [Span(*line.span(1)) for line in _DESCRIPTION.finditer(text, span.start, span.end)]
    return _yaml(blank(text[: span.end], loose, "_"), span)


def _understand(keys: Node) -> Header:
    """A model is named as an editor shows it, such as `Claude Sonnet 4.5 (copilot)`."""
    node = keys.get("model")
    node = next(node.scalars(), None) if node else None
    if not node or node.string().lower().partition(" ")[0] in ("inherit", "auto", "default"):
        return Header(keys)
    name = node.string()
    if not re.search(r"[/:]", name):
        name = "-".join(re.sub(r"\(.*?\)|\[.*?\]", "", name).lower().split())
        name = name.replace(".", "-") if name.startswith("claude") else _FAMILIES.get(name, name)
    return Header(keys, model=name, model_span=node.span)
