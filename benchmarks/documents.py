"""Prompts of a given size, joined from the bodies of the corpus' real files."""

import sys
import tempfile
import textwrap
from functools import cache
from pathlib import Path

from promptassay.prompt.files import Files
from promptassay.prompt.formats import parse
from promptassay.prompt.model import Prompt
from tests.support.corpus import CORPUS, stage

_HEADER = "---\nname: joined\ndescription: Real prompts, joined.\n---\n"
# For each format: a file's name, what precedes the text, and what follows it.
FORMATS = {
    "agents": ("AGENTS.md", "", ""),
    "skill": ("joined/SKILL.md", _HEADER, ""),
    "plain": ("joined.prompt.md", "", "\nMessage: {{message}}\n"),
    "dotprompt": ("joined.prompt", _HEADER, "\n{{#if message}}Message: {{message}}{{/if}}\n"),
    "prompty": ("joined.prompty", f"{_HEADER}system:\n", "\nuser:\n{{ message | trim }}\n"),
    "github-models": (
        "joined.prompt.yml",
        "name: joined\nmessages:\n  - role: system\n    content: |2\n",
        "\n  - role: user\n    content: '{{message}}'\n",
    ),
}


def require_corpus() -> None:
    if not CORPUS.is_dir():
        sys.exit("Skipped: there is no folder `shared` with the corpus beside the checkout.")


@cache
def _corpus() -> list[Prompt]:
    with tempfile.TemporaryDirectory() as folder:
        staged = [s for s in stage(Path(folder)).values() if s.format != "companion"]
        return [parse(s.path, s.path.read_bytes().decode(), Files(s.root)) for s in staged]


def _fits(source: Prompt, format: str) -> bool:
    """Joined with others it can still be run, on cases that give each variable a word."""
    name = FORMATS[format][0]
    prompt = parse(Path("/", name), _framed(source.template, format), Files(Path("/nowhere")))
    scan = prompt.scan
    is_simple = not (scan.problems or scan.helpers or "{{media" in source.template)
    return is_simple and not any("." in use.name for use in scan.uses)


def _framed(body: str, format: str) -> str:
    _, head, tail = FORMATS[format]
    return head + (textwrap.indent(body, " " * 6) if format == "github-models" else body) + tail


def joined(format: str, size: int) -> tuple[str, str]:
    """A file's name and text. The format's own files come first, and no text stands twice."""
    sources = sorted(_corpus(), key=lambda source: source.format != format)
    body = ""
    for source in (source for source in sources if _fits(source, format)):
        room = size - len(_framed(body, format).encode())
        if len(_framed(source.template, format).encode()) < room:
            body += f"{source.template}\n\n"
    return FORMATS[format][0], _framed(body, format)
