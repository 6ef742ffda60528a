"""Finds the answer in a reply that has reasoning, fences or remarks around it."""

from typing import Any

from promptassay.models.calls import Request
from promptassay.text.json_values import json_values
from promptassay.text.patterns import lazy
from promptassay.text.spans import Span

_THINKING_STARTS = lazy(r"\s*<think(?:ing)?>")
_THINKING_ENDS = lazy(r"</think(?:ing)?>")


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


def as_delivered(request: Request, reply: str) -> str:
    """A target's reply as from a server that keeps reasoning apart, and that honours `stop`."""
    if "<think>" in reply[:20] or "</think>" in reply:
        is_asked_for = any("think>" in message.content for message in request.messages)
        if not is_asked_for and (answer := after_reasoning(reply)) != reply:
            reply = answer.lstrip()
    stops = request.parameters.get("stop") or ()
    for stop in filter(None, [stops] if isinstance(stops, str) else stops):
        reply = reply.partition(stop)[0]
    return reply


def answers(reply: str) -> list[Any]:
    return [value for _, value in json_values(after_reasoning(reply))]
