"""Text with `{name}` variables, as Python's `str.format` and LangChain fill them."""

import re
from collections.abc import Mapping
from pathlib import Path

from promptassay.prompt.files import Files
from promptassay.prompt.formats import plain
from promptassay.prompt.model import Prompt
from promptassay.prompt.syntax.placeholders import Placeholders
from promptassay.text.prose import without_code

NAME = "python-format"
KEYS: Mapping[str, str] = plain.KEYS

SINGLE_BRACES = Placeholders(
    "{%s}",
    re.compile(r"(?P<literal>[{}])(?P=literal)|(?<![$\\])\{(?P<name>[^\W\d]\w*(?:\.\w+)*)\}"),
)
# Without doubled braces it is filled by plain replacement, and `}}` is the end of some JSON.
_REPLACED = Placeholders("{%s}", re.compile(r"(?<![$\\])\{(?P<name>[^\W\d]\w*(?:\.\w+)*)\}"))


def claims(path: Path, text: str, files: Files) -> bool:
    if plain.is_pattern(path) or plain.has_variables(text) or "{" not in text:
        return False
    return any(
        use.lastgroup == "name" for use in SINGLE_BRACES.pattern.finditer(without_code(text))
    )


def doubles_braces(prompt: Prompt) -> bool:
    """Whether it can be given to `str.format`, which a single brace that is text would break."""
    rest = SINGLE_BRACES.pattern.sub("", prompt.template) if prompt.format == NAME else "{"
    return "{" not in rest and "}" not in rest


def parse(path: Path, text: str, files: Files) -> Prompt:
    return plain.parse_text(path, text, NAME, SINGLE_BRACES if "{{" in text else _REPLACED)
