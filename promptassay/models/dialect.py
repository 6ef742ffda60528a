"""Spells a request for one server, and learns from what that server refuses."""

import json
import re
from collections.abc import Iterable
from typing import Any

from promptassay.models.calls import Refused, Request
from promptassay.text.patterns import lazy

_DISPENSABLE = ("temperature", "top_p", "top_k", "seed", "presence_penalty", "frequency_penalty")
# A complaint about a value, or about one schema, must not change what other prompts send.
_UNSUPPORTED = lazy(
    r"support|unavailable|unknown|unrecognized|not (?:allowed|permitted|accepted)|deprecated"
    r"|only the default|type'? must be|max_completion_tokens"
)
_ONE_SCHEMA = lazy(r"invalid schema|json schema (?:contains|conversion)|failed to parse grammar")
_STRUCTURE_WORDS = ("response_format", "json_schema", "json_object", "structured output")


class Dialect:
    def __init__(self, refused: Iterable[str] = ()) -> None:
        self._refused = set(refused)
        self._refused_schemas: set[str] = set()
        self._one_sampler = False
        """It takes `temperature` or `top_p`, and not both."""

    def body(self, model: str, request: Request, token_limit: int) -> dict[str, Any]:
        messages = [message.wire() for message in request.messages]
        body = {"model": model, "messages": messages, "temperature": 0, "max_tokens": token_limit}
        body |= request.parameters
        if "max_tokens" in self._refused:
            body["max_completion_tokens"] = body["max_tokens"]
        if self._one_sampler and "top_p" in body:
            del body["top_p" if "temperature" in request.parameters else "temperature"]
        if request.schema is not None:
            form = self._structure(request)
            body |= {"response_format": form} if form else {}
            # OpenAI's JSON mode is refused unless the messages mention JSON.
            is_said = "json" in str(messages).lower() if form and not request.schema else False
            if not is_said and (not form or form["type"] == "json_object"):
                schema = f" that fits this schema: {json.dumps(request.schema)}"
                messages[-1]["content"] += (
                    f"\n\nReply with JSON only{schema if request.schema else '.'}"
                )
        return {key: value for key, value in body.items() if key not in self._refused}

    def _structure(self, request: Request) -> dict[str, Any] | None:
        """The strictest form that the server takes: the schema, any JSON object, or none."""
        schema = request.schema or {}
        if "response_format" in self._refused:
            return None
        if schema and not self._refused_schemas & {"any", json.dumps(schema)}:
            return {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        return {"type": "json_object"} if schema.get("type", "object") == "object" else None

    def learn(self, body: dict[str, Any], refusal: Refused) -> str | None:
        """If the refusal names something in `body` that can be done without, say what changes."""
        said = str(refusal).lower()
        if refusal.status not in (400, 422):
            return None
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        if schema and _ONE_SCHEMA.search(said):
            self._refused_schemas.add(json.dumps(schema))
            return "cannot enforce a schema, so it is asked for in words"
        if "cannot both" in said and {"temperature", "top_p"} <= body.keys():
            self._one_sampler = True
            return "takes only one of `temperature` and `top_p`, so a file's temperature goes first"
        if not _UNSUPPORTED.search(said):
            return None
        if "stop" in body and re.search(r"['`\"]stop['`\"]", said):
            self._refused.add("stop")
            return "refuses `stop`, so its replies are cut at those texts here"
        if schema and re.search(r"json_schema|json_object|response_format[. ]type", said):
            self._refused_schemas.add("any")
            return "takes no schema, so JSON mode is used and the schema is asked for in words"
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
