"""Finds the answer in a reply that has reasoning, fences or remarks around it."""

import json
import re
from typing import Any

from promptassay.text.spans import Span

_DECODER = json.JSONDecoder(strict=False)
_START = re.compile(r"\{\s*\"|\[\s*\{")
_THINKING_STARTS = re.compile(r"\s*<think(?:ing)?>")
_THINKING_ENDS = re.compile(r"</think(?:ing)?>")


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


def after_reasoning(reply: str) -> str:
    """What follows a thinking block, whose opening tag some servers drop."""
    strings = [span for span, _ in json_values(reply)]
    ends = [
        end.end()
        for end in _THINKING_ENDS.finditer(reply)
        if not any(span.contains(Span(*end.span())) for span in strings)
    ]
    if ends:
        return reply[ends[-1] :]
    return "" if _THINKING_STARTS.match(reply) else reply


def answers(reply: str) -> list[Any]:
    return [value for _, value in json_values(after_reasoning(reply))]
