"""Claude's slash commands. Their shell lines, such as !`git status`, stay text and never run."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from promptassay.prompt.agent_files import claude_yaml, parse_agent_file, with_imports
from promptassay.prompt.files import Files
from promptassay.prompt.model import Prompt
from promptassay.prompt.rendered import as_text
from promptassay.prompt.syntax.placeholders import Placeholders
from promptassay.text.patterns import lazy
from promptassay.text.prose import without_code

NAME = "claude-command"
KEYS: Mapping[str, str] = {
    "description": "What the command does, as the menu shows it.",
    "argument-hint": "What to type after its name.",
    "allowed-tools": "Tools that it may use without asking.",
    "model": "The model that it runs on.",
    "disable-model-invocation": "`true` keeps the model from running it unasked.",
}
# `$1` may also be a price, or belong to a shell sample.
ARGUMENTS = Placeholders(
    "$%s",
    lazy(r"\$(?:(?P<name>ARGUMENTS(?:\[\d+\]|\b))|(?P<position>\d)(?![\w%]|[.,]\d))"),
    optional=lambda text: lambda use: use[0] != "$ARGUMENTS",
)
_MARKS = lazy(r"^(?:allowed-tools|argument-hint):|\$ARGUMENTS\b", re.M)


def claims(path: Path, text: str, files: Files) -> bool:
    if path.suffix != ".md" or path.name.endswith(".prompt.md"):
        return False
    for folder in path.parents:
        if folder.name == "commands":
            owner = folder.parent
            plugin = owner.parent.name == "plugins" or (owner / ".claude-plugin").is_dir()
            if owner.name == ".claude" or plugin:
                return True
    marked = text.startswith("---") or "commands" in files.folder_names(path)
    return marked and _MARKS.search(text) is not None


def parse(path: Path, text: str, files: Files) -> Prompt:
    return with_imports(parse_agent_file(path, text, NAME, ARGUMENTS, claude_yaml), files)


def arguments(prompt: Prompt, values: Mapping[str, Any]) -> dict[str, str]:
    """The argument string, which a case may also call `input`, and each word of it."""
    given = [value for name, value in values.items() if name.lower() in ("arguments", "input")]
    if not given:
        return {}
    whole = as_text(given[0])
    try:
        words = shlex.split(whole)
    except ValueError:
        words = whole.split()
    found = {"ARGUMENTS": whole} | {f"ARGUMENTS[{n}]": word for n, word in enumerate(words)}
    prose = without_code(prompt.unmarked)
    # A skill mostly gets a request and no arguments, so there `$1` is more likely a price.
    positional = prompt.format == NAME or "argument-hint:" in prompt.front_matter
    if positional and any(use.name.isdigit() and use.span.of(prose).strip() for use in prompt.uses):
        first = 0 if "0" in prompt.variables else 1  # older guides count from 1
        found |= {str(n): word for n, word in enumerate(words, first)}
    return found
