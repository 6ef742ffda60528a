"""What every payload has in common."""

from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from promptassay.text.lines import LineIndex
from promptassay.text.spans import Span


class Payload(BaseModel):
    """Immutable, and camelCase on the wire."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, frozen=True, defer_build=True
    )

    def wire(self) -> dict[str, Any]:
        """As JSON data. A field that still has its default has nothing to say and is left out."""
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


class Position(Payload):
    line: int
    character: int


class Range(Payload):
    start: Position
    end: Position

    @staticmethod
    def of(lines: LineIndex, span: Span) -> "Range":
        (a, b), (c, d) = lines.position(span.start), lines.position(span.end)
        return Range(start=Position(line=a, character=b), end=Position(line=c, character=d))
