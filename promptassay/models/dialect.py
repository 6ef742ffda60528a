"""Spells a request for one server, and learns from what that server refuses."""

import json
import re
from typing import Any

from promptassay.models.calls import Refused, Request

_DISPENSABLE = ("temperature", "top_p", "top_k", "seed", "presence_penalty", "frequency_penalty")
# A complaint about a value, or about one schema, must not change what other prompts send.
_UNSUPPORTED = re.compile(
    r"support|unavailable|unknown|unrecognized|not (?:allowed|permitted|accepted)|deprecated"
    r"|only the default|cannot both|type' must be|max_completion_tokens"
)
_STRUCTURE_WORDS = ("response_format", "json_schema", "json_object", "structured output")


class Dialect:
    def __init__(self) -> None:
        self._refused: set[str] = set()

    def body(self, model: str, request: Request, token_limit: int) -> dict[str, Any]:
        messages = [message.wire() for message in request.messages]
        body = {"model": model, "messages": messages, "temperature": 0, "max_tokens": token_limit}
        body |= request.parameters
        if "max_tokens" in self._refused:
            body["max_completion_tokens"] = body["max_tokens"]
        # OpenAI's JSON mode is refused unless the messages mention JSON.
        unmentioned = request.schema == {} and "json" not in str(messages).lower()
        if request.schema is not None and (unmentioned or "response_format" in self._refused):
            fitting = (
                f" that fits this schema: {json.dumps(request.schema)}" if request.schema else "."
            )
            messages[-1]["content"] += f"\n\nReply with JSON only{fitting}"
        elif request.schema:
            named = {"name": "reply", "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        elif request.schema is not None:
            body["response_format"] = {"type": "json_object"}
        return {key: value for key, value in body.items() if key not in self._refused}

    def learn(self, body: dict[str, Any], refusal: Refused) -> str | None:
        """If the refusal names something in `body` that can be done without, say what changes."""
        said = str(refusal).lower()
        if refusal.status not in (400, 422) or not _UNSUPPORTED.search(said):
            return None
        if "max_tokens" in body and "max_completion_tokens" in said and "too large" not in said:
            self._refused.add("max_tokens")
            return "takes `max_completion_tokens` in place of `max_tokens`"
        if "response_format" in body and any(word in said for word in _STRUCTURE_WORDS):
            self._refused.add("response_format")
            return "has no structured output, so JSON is asked for in words"
        if name := next((name for name in _DISPENSABLE if name in body and name in said), None):
            self._refused.add(name)
            return f"refuses `{name}`, so it is left out"
        return None
