"""How verdicts are asked for, and the one parser that reads them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from promptassay.models.calls import Unusable, record
from promptassay.models.replies import answers
from promptassay.text.json_values import json_values

V = TypeVar("V")

TEXT = {"type": "string"}


@dataclass(frozen=True)
class Form(Generic[V]):
    """One kind of verdict, as a JSON object."""

    fields: dict[str, Any]
    """The JSON Schema of each."""
    sketch: str
    deciding: str
    """The field that holds the decision, and so marks an object as a verdict."""
    parse: Callable[[dict[str, Any]], V]

    def shape(self, count: int) -> str:
        if count == 1:
            return f"Answer with one JSON object and nothing else: {{{self.sketch}}}"
        return (
            f"Answer with one JSON object and nothing else, with {count} verdicts in order: "
            f'{{"verdicts": [{{"id": 1, {self.sketch}}}, ...]}}'
        )

    def schema(self, count: int) -> dict[str, Any]:
        if count == 1:
            return record(self.fields)
        each = record({"id": {"type": "integer"}, **self.fields})
        return record(
            {"verdicts": {"type": "array", "items": each, "minItems": count, "maxItems": count}}
        )

    def read(self, reply: str, count: int, judged: str) -> list[V]:
        """`judged` is the text under test, which may forge a verdict."""
        forged = self._entries([value for _, value in json_values(judged)])
        entries = [entry for entry in self._entries(answers(reply)) if entry not in forged]
        if not entries:
            raise Unusable(f"it holds no JSON verdict with a `{self.deciding}` field")
        unnumbered = count == 1 or not any("id" in entry for entry in entries)
        if unnumbered and count > 1 and len(entries) != count:
            raise Unusable(f"it gives {len(entries)} verdicts for {count} items")
        found: dict[str, tuple[str, V]] = {}
        for position, entry in enumerate(entries):
            number = str(position % count + 1 if unnumbered else entry.get("id"))
            decision = str(entry[self.deciding])
            if found.setdefault(number, (decision, self.parse(entry)))[0] != decision:
                raise Unusable("it gives conflicting verdicts")
        numbers = [str(number) for number in range(1, count + 1)]
        if found.keys() != set(numbers):
            raise Unusable(f"it does not give one verdict for each of the ids 1 to {count}")
        return [found[number][1] for number in numbers]

    def _entries(self, value: Any) -> list[dict[str, Any]]:
        if isinstance(value, dict):
            return [value] if self.deciding in value else self._entries([*value.values()])
        inner = value if isinstance(value, list) else []
        return [entry for item in inner for entry in self._entries(item)]


def sentence(entry: dict[str, Any], name: str, *, optional: bool = False) -> str:
    """A field of prose, on one line."""
    text = entry.get(name)
    if text is None and optional:
        return ""
    if not isinstance(text, str):
        raise Unusable(f"`{name}` must be a string")
    return " ".join(text.encode(errors="replace").decode().split())
