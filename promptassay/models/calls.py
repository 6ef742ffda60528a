"""Requests, replies, and the ways in which a call fails."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from promptassay.errors import AssayError
from promptassay.prompt.model import Message
from promptassay.text.prose import excerpt, tokens

Enough = Callable[[str], bool]
"""Given the start of a reply, whether the rest can be done without."""


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    schema: Mapping[str, Any] | None = None
    """The reply should be JSON that fits this. Empty for any JSON."""
    room: int = 0
    """Tokens that the reply needs beyond the usual limit."""
    sample: str = ""
    """Tells apart calls that are the same but for chance, so that each is really made."""

    @property
    def tokens(self) -> int:
        """A rough count of the input."""
        return sum(tokens(message.content) + 4 for message in self.messages)


def record(fields: dict[str, Any]) -> dict[str, Any]:
    """The JSON Schema of an object with exactly these fields."""
    return {
        "type": "object",
        "properties": fields,
        "required": [*fields],
        "additionalProperties": False,
    }


@dataclass(frozen=True)
class Reply:
    text: str
    ending: Literal["whole", "limit", "early"] = "whole"
    """`limit`: cut off by a token limit. `early`: ended by us, as its start was enough."""
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0
    cost: float | None = None
    """Both as they were when the call was made. The cost is None if the price is not known."""
    earlier: tuple[str, ...] = ()
    """In a case with several turns, the replies before this one."""
    logprobs: dict[str, float] = field(default_factory=dict, hash=False)
    """Of the likeliest first tokens, if they were asked for and the server gives them."""


class CallFailed(AssayError):
    """This call gave nothing that can be used. Others may still succeed."""


class NoUsableReply(CallFailed):
    """The model answered twice, and would most likely answer the same way again."""


class Rejected(CallFailed):
    """The server will not take this request, however often it is sent."""


class Halted(AssayError):
    """No further call to this model can succeed until the user does something."""


class Unusable(Exception):
    """A reply cannot be used. The message says why, to the model and to the user."""


class Refused(AssayError):
    """A back end's report of a failure. The status is HTTP's, or 0 if no answer came."""

    def __init__(self, detail: str, status: int = 0, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.status, self.retry_after = status, retry_after


class Backend(Protocol):
    async def send(self, body: dict[str, Any], enough: Enough | None) -> Reply:
        """Make one call. `body` is a chat completion request in OpenAI's shape."""

    async def close(self) -> None: ...


def read_completion(data: Any, origin: str) -> Reply:
    """A chat completion in OpenAI's shape."""
    try:
        choice, usage = data["choices"][0], data.get("usage") or {}
        message, finish = choice["message"], choice.get("finish_reason")
        text = message.get("content")
        if isinstance(text, list):
            text = "".join(part.get("text", "") for part in text)
        text = text or message.get("refusal") or ("" if finish == "length" else text)
        if not isinstance(text, str) or finish == "content_filter":
            raise CallFailed(f"{origin} answered without text (finish reason: {finish}).")
        return Reply(
            text.encode(errors="replace").decode(),  # JSON can carry half a surrogate pair
            "limit" if finish == "length" else "whole",
            int(usage.get("prompt_tokens") or 0),
            int(usage.get("completion_tokens") or 0),
            logprobs=_first_logprobs(choice),
        )
    except (KeyError, IndexError, TypeError, AttributeError, ValueError):
        advice = "Check that the base URL is that of an OpenAI-compatible API."
        raise CallFailed(f"{origin} gave no completion: {excerpt(str(data))} {advice}") from None


def _first_logprobs(choice: Any) -> dict[str, float]:
    try:
        listed = choice["logprobs"]["content"][0]["top_logprobs"]
        ranked = sorted((float(entry["logprob"]), str(entry["token"])) for entry in listed)
    except (KeyError, IndexError, TypeError, ValueError):
        return {}  # servers that have none say so in many ways
    return {token: min(logprob, 0) for logprob, token in ranked if math.isfinite(logprob)}
