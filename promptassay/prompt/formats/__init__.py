"""The formats of prompt files, a module each."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from promptassay.prompt.files import Files
from promptassay.prompt.formats import (
    agents,
    claude_command,
    copilot,
    cursor,
    dotprompt,
    github_models,
    jinja,
    plain,
    promptfoo,
    prompty,
    python_format,
    skill,
)
from promptassay.prompt.model import Prompt
from promptassay.prompt.syntax.placeholders import NO_VARIABLES
from promptassay.text.patterns import lazy
from promptassay.text.spans import Span


class Format(Protocol):
    NAME: str
    KEYS: Mapping[str, str]
    """The header's keys by their dotted paths, each with what it means."""

    def claims(self, path: Path, text: str, files: Files) -> bool: ...

    def parse(self, path: Path, text: str, files: Files) -> Prompt: ...


# A file that one of these claims is a prompt.
_UNMISTAKABLE: tuple[Format, ...] = (
    dotprompt,
    prompty,
    skill,
    agents,
    cursor,
    claude_command,
    promptfoo,
    github_models,
    copilot,
)
# These only say how to read a file that is a prompt for some other reason.
_TEXT: tuple[Format, ...] = (jinja, python_format, plain)
FORMATS = {format.NAME: format for format in (*_UNMISTAKABLE, *_TEXT)}

MAX_BYTES = 2_000_000
_TEXT_SUFFIXES = (".md", ".markdown", ".txt", *jinja.SUFFIXES)
SUFFIXES = (
    *(f".prompt{suffix}" for suffix in (*_TEXT_SUFFIXES, ".yml", ".yaml", "")),
    *copilot.SUFFIXES,
    *(f".{kind}{suffix}" for kind in ("md", "txt") for suffix in jinja.SUFFIXES),
    *_TEXT_SUFFIXES,
    *(".prompty", ".mdc", ".yml", ".yaml", ".json"),
)
_DOCUMENTATION = lazy(
    r"readme|changelog|changes|contributing|licen[cs]e|notice|authors|requirements.*\.txt", re.I
)
_FOR_PEOPLE = frozenset("doc docs site content posts template templates mail emails".split())
_SHORT = 2000
_NAMED_AS_ONE = lazy(r"(?:^|[._-])prompt\.[^/]*$|^system\.txt$")


def stem(path: Path) -> str:
    """The file's name less its format's suffix."""
    suffix = next((s for s in SUFFIXES if path.name.lower().endswith(s)), path.suffix)
    return path.name[: len(path.name) - len(suffix)]


def is_partial(path: Path) -> bool:
    return path.name.startswith("_") and path.suffix == ".prompt"


def could_be_prompt(path: Path) -> bool:
    """By its name alone."""
    return path.name.lower().endswith((*SUFFIXES, ".cursorrules"))


def looks_like_prompt(path: Path, text: str, files: Files) -> bool:
    """Whether a file that has no tests beside it is a prompt. When in doubt it is not."""
    name, folders = path.name.lower(), files.folder_names(path)
    if is_partial(path) or (_DOCUMENTATION.match(name) and ".prompt" not in name):
        return False
    if format := next((f for f in _UNMISTAKABLE if f.claims(path, text, files)), None):
        # A list of messages under any other name may be a fixture or a log.
        return format is not github_models or ".prompt." in name or "\nmodel:" in f"\n{text}"
    if not name.endswith(_TEXT_SUFFIXES) or plain.is_for_people(path, text):
        return False
    if _NAMED_AS_ONE.search(name) or plain.is_pattern(path):
        return True
    if "prompts" in folders:
        return plain.is_prose(text)
    if name.endswith(jinja.SUFFIXES):
        return plain.addresses_a_model(text)
    # A variable is enough in a short text, unless it lies where other templates do.
    doubtful = len(text) > _SHORT or not _FOR_PEOPLE.isdisjoint(folders[:-1])
    return plain.is_template(text) and (
        not doubtful or plain.names_a_model(text) or plain.addresses_a_model(text)
    )


def parse(path: Path, text: str, files: Files) -> Prompt:
    """What can be understood of a prompt, with its problems. Never raises."""
    if len(text.encode(errors="replace")) > MAX_BYTES:
        prompt = Prompt(path, text, plain.NAME, NO_VARIABLES, Span(0, 0))
        prompt.scan.complain("A prompt file may be 2 MB at most.", Span(0, 0), "too-large")
        return prompt
    format = next(format for format in FORMATS.values() if format.claims(path, text, files))
    return format.parse(path, text, files)


def revised(prompt: Prompt, text: str, files: Files) -> Prompt:
    """Another version of a prompt, in the same format whatever it now looks like."""
    return FORMATS[prompt.format].parse(prompt.path, text, files)
