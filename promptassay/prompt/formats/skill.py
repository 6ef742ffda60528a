"""Agent Skills: `NAME/SKILL.md`, whose description decides when an agent loads it."""

from collections.abc import Mapping
from pathlib import Path

from promptassay.prompt.agent_files import parse_agent_file
from promptassay.prompt.files import Files
from promptassay.prompt.formats.claude_command import ARGUMENTS
from promptassay.prompt.model import Prompt

NAME = "skill"
KEYS: Mapping[str, str] = {
    "name": "Up to 64 lower-case letters, digits and hyphens. The same as the folder's name.",
    "description": "What it does and when to use it, in up to 1,024 characters. "
    "An agent chooses the skill by this alone.",
    "license": "A licence's name, or the file that holds it.",
    "compatibility": "What it needs of its environment, in up to 500 characters.",
    "metadata": "Anything else, as keys and values.",
    "allowed-tools": "Tools that it may use without asking.",
    "argument-hint": "What to type after its name.",
    "model": "The model that it runs on.",
}


def claims(path: Path, text: str, files: Files) -> bool:
    return path.name == "SKILL.md"


def parse(path: Path, text: str, files: Files) -> Prompt:
    return parse_agent_file(path, text, NAME, ARGUMENTS)
