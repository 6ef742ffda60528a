"""The formats of prompt files, a module each."""

import re
from pathlib import Path

from promptassay.prompt.formats import dotprompt, markdown
from promptassay.prompt.model import Header, Prompt, Reader
from promptassay.protocol.assessment import Problem
from promptassay.text.spans import Span

MAX_BYTES = 2_000_000
SUFFIXES = (".prompt.md", ".prompt.txt", ".prompt", ".md", ".markdown", ".txt")
_DOCUMENTATION = re.compile(r"readme|changelog|changes|contributing|licen[cs]e|notice", re.I)


def stem(path: Path) -> str:
    """The file's name less its format's suffix."""
    suffix = next((s for s in SUFFIXES if path.name.lower().endswith(s)), path.suffix)
    return path.name[: len(path.name) - len(suffix)]


def is_partial(path: Path) -> bool:
    return path.name.startswith("_") and path.suffix == ".prompt"


def looks_like_prompt(path: Path, text: str) -> bool:
    """Whether a file that has no tests beside it is a prompt. When in doubt it is not."""
    name = path.name.lower()
    if name.endswith((".prompt", ".prompt.md", ".prompt.txt")):
        return not is_partial(path)
    if not name.endswith(SUFFIXES) or _DOCUMENTATION.match(name):
        return False
    return path.parent.name.lower() == "prompts" or markdown.is_template(text)


def parse(path: Path, text: str, read: Reader) -> Prompt:
    """What can be understood of a prompt, with its problems. Never raises."""
    module = dotprompt if path.suffix.lower() == ".prompt" else markdown
    if len(text.encode(errors="replace")) > MAX_BYTES:
        problem = Problem(
            code="too-large", message="A prompt file may be 2 MB at most.", span=Span(0, 0)
        )
        return Prompt(path, text, module.NAME, Span(0, 0), Header(), (), (problem,))
    prompt: Prompt = module.parse(path, text, read)
    return prompt
