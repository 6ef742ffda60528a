"""Text with `{name}` variables, as Python's `str.format` and LangChain fill them."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from promptassay.errors import AssayError
from promptassay.prompt.files import Files
from promptassay.prompt.formats import plain
from promptassay.prompt.model import Prompt
from promptassay.prompt.rendered import as_text
from promptassay.prompt.syntax.placeholders import Placeholders
from promptassay.text.patterns import lazy
from promptassay.text.prose import without_code

NAME = "python-format"
KEYS: Mapping[str, str] = plain.KEYS

_FIELD = (
    r"\{(?<![$\\]\{)(?P<name>[^\W\d]\w*+(?:\.\w++)*+)(?:\[\w+\])*+(?:![rsa])?"
    r"(?::(?:[<>^]\d{1,3}|[+0]?\d{0,3},?(?:\.\d{1,2})?[defg%]|,))?\}"
)


def _formatted(field: str, value: Any) -> str:
    """With the index, conversion and format that follow its name."""
    rest = re.sub(r"^\{[\w.]+", "", field)
    if rest == "}":
        return as_text(value)
    try:
        number = isinstance(value, str) and re.search(r"[defg%,]\}$", rest) and ":" in rest
        return f"{{0{rest}".format(json.loads(value) if number else value)
    except (ValueError, LookupError, TypeError):
        raise AssayError(f"The value does not fit `{field}`.") from None


SINGLE_BRACES = Placeholders(
    "{%s}", lazy(rf"(?P<literal>[{{}}])(?P=literal)|{_FIELD}"), shown=_formatted
)
# Without doubled braces it may be filled by plain replacement, and `}}` is the end of some JSON.
_REPLACED = Placeholders("{%s}", lazy(_FIELD), shown=_formatted)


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
