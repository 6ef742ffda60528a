"""JSON among other text."""

import json
from typing import Any

from promptassay.text.patterns import lazy
from promptassay.text.spans import Span

_DECODER = json.JSONDecoder(strict=False)
_START = lazy(r"\{\s*[\"}]|\[\s*\{")


def json_values(text: str) -> list[tuple[Span, Any]]:
    """Each outermost JSON object, or list of them. Nothing is repaired."""
    found, at = [], 0
    while start := _START.search(text, at):
        try:
            value, at = _DECODER.raw_decode(text, start.start())
            found.append((Span(start.start(), at), value))
        except ValueError:
            at = start.start() + 1
        except RecursionError:
            break
    return found
