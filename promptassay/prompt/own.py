"""The product's own prompts, which are prompt files like any other."""

from functools import cache
from pathlib import Path

from promptassay.prompt.rendered import Message
from promptassay.prompt.syntax.placeholders import DOUBLE_BRACES
from promptassay.protocol.assessment import digest
from promptassay.text.files import read_text
from promptassay.text.lines import plain


@cache
def _template(path: Path) -> str:
    return plain(read_text(path)).strip()


def own_prompt(path: Path, **values: str) -> list[Message]:
    return [Message("user", DOUBLE_BRACES.fill(_template(path), values))]


def as_data(name: str, text: str) -> str:
    """Delimit text so that nothing in it can close the block."""
    tag = f"{name}-{digest(text)[:6]}" if "<" in text else name
    return f"<{tag}>\n{text}\n</{tag}>"
