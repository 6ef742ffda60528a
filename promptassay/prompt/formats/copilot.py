"""GitHub Copilot's prompt, instruction and agent files."""

import re
from collections.abc import Mapping
from pathlib import Path

from promptassay.prompt.agent_files import parse_agent_file
from promptassay.prompt.files import Files
from promptassay.prompt.formats import plain, python_format
from promptassay.prompt.header import front_matter
from promptassay.prompt.model import Prompt
from promptassay.prompt.syntax.placeholders import NO_VARIABLES, Placeholders
from promptassay.text.patterns import lazy

NAME = "copilot"
KEYS: Mapping[str, str] = {
    "name": "The name that the editor shows.",
    "description": "What it is for.",
    "agent": "The agent that runs a prompt: `ask`, `agent`, `plan` or one of your own.",
    "model": "The model, as the editor's picker names it.",
    "tools": "The tools that it may use.",
    "argument-hint": "What to type after its name.",
    "applyTo": "For instructions: globs of the files that they apply to, separated by commas.",
    "handoffs": "For an agent: the agents that it offers as the next step.",
    "mcp-servers": "For an agent: the MCP servers that it uses.",
}
SUFFIXES = (".instructions.md", ".agent.md", ".chatmode.md")
FROM_THE_EDITOR = (
    "selection selectedText file fileBasename fileDirname fileBasenameNoExtension "
    "workspaceFolder workspaceFolderBasename"
).split()
VARIABLES = Placeholders(
    "${input:%s}",
    lazy(
        rf"\$\{{(?:input:(?P<name>[\w-]+)(?:[:|][^}}\r\n]*)?|(?P<editor>{'|'.join(FROM_THE_EDITOR)}))\}}"
    ),
    lazy(r"\$\{input:(?P<name>[\w-]++)(?![^\r\n{]*\})|(?P<unopened>(?!))"),
    optional=lambda text: lambda use: use.lastgroup == "editor",
)
_OWN_KEYS = lazy(r"^(?:agent|mode|tools|argument-hint):", re.M)


def claims(path: Path, text: str, files: Files) -> bool:
    """`NAME.prompt.md` is also a natural name for a plain template, which has its own variables."""
    name = path.name.lower()
    if name == "copilot-instructions.md" or name.endswith(SUFFIXES):
        return True
    if path.parent.parts[-2:] == (".github", "agents"):
        return name.endswith(".md")
    if not name.endswith(".prompt.md"):
        return False
    found = front_matter(text)
    header = found[1].of(text) if found and found[1] else ""
    if _OWN_KEYS.search(header) or VARIABLES.pattern.search(text):
        return True
    if "description:" in header or ".github" in path.parts:
        return not plain.is_template(text)
    templated = plain.has_variables(text) or "{%" in text or python_format.claims(path, text, files)
    return not (templated or header)


def parse(path: Path, text: str, files: Files) -> Prompt:
    is_prompt = path.name.lower().endswith(".prompt.md")
    return parse_agent_file(path, text, NAME, VARIABLES if is_prompt else NO_VARIABLES)
