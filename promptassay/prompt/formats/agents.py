"""A repository's instructions for agents: `AGENTS.md`, `CLAUDE.md`, and Claude's subagents."""

from collections.abc import Mapping
from pathlib import Path

from promptassay.prompt.agent_files import claude_yaml, parse_agent_file, with_imports
from promptassay.prompt.files import Files
from promptassay.prompt.model import Prompt

NAME = "agents"
KEYS: Mapping[str, str] = {
    "name": "A subagent's name.",
    "description": "When a task should be handed to this subagent.",
    "tools": "The tools that it may use.",
    "model": "The model that it runs on.",
}
_WITH_IMPORTS = ("CLAUDE.md", "CLAUDE.local.md", "GEMINI.md")


def claims(path: Path, text: str, files: Files) -> bool:
    own_folder = path.parent.parts[-2:] in ((".claude", "agents"), (".claude", "rules"))
    return path.name in ("AGENTS.md", *_WITH_IMPORTS) or (own_folder and path.suffix == ".md")


def parse(path: Path, text: str, files: Files) -> Prompt:
    prompt = parse_agent_file(path, text, NAME, read=claude_yaml)
    return with_imports(prompt, files) if path.name in _WITH_IMPORTS else prompt
