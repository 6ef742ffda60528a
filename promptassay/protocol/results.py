"""The last result as lines of text, for a client that shows it in a buffer."""

from typing import Any, Literal

from promptassay.protocol.base import Payload

Style = Literal["title", "muted", "frame", "note", "good", "warning", "bad", "added", "removed"]
ActionName = Literal["apply", "iterate", "rewrite"]


class Part(Payload):
    text: str
    style: Style | None = None


class ResultLine(Payload):
    parts: list[Part]
    location: dict[str, Any] | None = None
    """The `Location` that the line is about, where that now stands."""
    actions: dict[ActionName, dict[str, Any]] = {}
    """Each is a `CodeAction`."""


class Results(Payload):
    prompt: str
    """The URI of the prompt, also where its tests were named."""
    lines: list[ResultLine]
    uri: str | None = None
    """The file that holds the same text, if it was to be shown."""
