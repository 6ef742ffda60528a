"""What a template renders to. The sandbox imports this, so it imports next to nothing itself."""

import json
from typing import Any, NamedTuple

from promptassay.errors import AssayError


class Message(NamedTuple):
    role: str
    content: str
    media: tuple[str, ...] = ()
    """The addresses of what it attaches. They are shown, and never opened or sent."""

    def wire(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value != ()}


def check_rendered_size(characters: int) -> None:
    if characters > 8_000_000:
        raise AssayError("A rendered prompt may be 8 MB at most.")


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
