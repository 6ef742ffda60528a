"""Requests, replies, and the ways in which a call fails."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from promptassay.errors import AssayError
from promptassay.prompt.rendered import Message
from promptassay.text.prose import tokens

TOO_SLOW = "no reply in time; `timeout` in your config allows longer"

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
    remark: str = ""
    """What the back end changed in the request."""


class CallFailed(AssayError):
    """This call gave nothing that can be used. Others may still succeed."""


class NoUsableReply(CallFailed):
    """The model answered twice, and would most likely answer the same way again."""


class NotAModel(CallFailed):
    """What answered sent no completion: a login page, perhaps."""


class NoText(CallFailed):
    """The model ran, and `reply` has its counts, but nothing whole came of it."""

    def __init__(self, message: str, reply: Reply) -> None:
        super().__init__(message)
        self.reply = reply

    def __reduce__(self) -> tuple[type["NoText"], tuple[str, Reply]]:
        return NoText, (str(self), self.reply)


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

    @property
    def may_be_billed(self) -> bool:
        """The model may have answered, and the answer been lost on the way."""
        return self.status in (0, 408, 502, 504) or 520 <= self.status < 529

    @property
    def is_overload(self) -> bool:
        return self.status in (429, 503, 529) or str(self) == TOO_SLOW


class Backend(Protocol):
    async def send(self, body: dict[str, Any], enough: Enough | None) -> Reply:
        """Make one call. `body` is a chat completion request in OpenAI's shape."""

    async def close(self) -> None: ...
