"""What a server's refusal means: for this call, for the whole run, or only for now."""

import re

from promptassay.errors import AssayError
from promptassay.models.calls import CallFailed, Halted, Refused, Rejected
from promptassay.models.endpoints import Endpoint
from promptassay.models.local.embedded import CONTEXT
from promptassay.models.openai_compatible import origin
from promptassay.text.patterns import lazy
from promptassay.text.prose import excerpt

_LONGEST_WAIT = 60
# OpenAI says so with a 429, Anthropic with a 400, and a LiteLLM proxy with either or a 422.
_OUT_OF_MONEY = lazy(
    r"insufficient_quota|credit.balance|spend.limit|usage.limit|budget.(?:has been )?exceeded", re.I
)
_ROOM = lazy(
    r"maximum context length is (\d{1,9}) tokens.{0,80}?(\d{1,9}) (?:input tokens|in the messages)"
)


def _where(endpoint: Endpoint) -> str:
    return f"{endpoint.name} at {origin(endpoint.url)}" if endpoint.url else endpoint.name


def in_words(refusal: Refused, endpoint: Endpoint) -> str:
    where, said = _where(endpoint), excerpt(endpoint.without_key(str(refusal)), 240)
    answered = f" answered HTTP {refusal.status}" * bool(refusal.status)
    return f"{where}{answered}: {said}" + "." * (not said.endswith((".", "!", "?", "…")))


def final_error(refusal: Refused, endpoint: Endpoint) -> AssayError | None:
    """None where another try may work."""
    status, said, where = refusal.status, str(refusal), _where(endpoint)
    failure = in_words(refusal, endpoint)
    if status in (401, 403) and "logprobs" not in said:  # its words may hold a part of the key
        key = endpoint.key
        fix = (
            f"Check {key.source}."
            if key
            else "Give its alias an `apiKeyEnv`, or with --base-url set PROMPTASSAY_API_KEY."
        )
        return Halted(f"{where} refused access (HTTP {status}). {fix}")
    if status == 404 or 300 <= status < 400:
        return Halted(f"{failure} Check the model's name, its address and your account.")
    if status == 402 or (status in (400, 422, 429) and _OUT_OF_MONEY.search(said)):
        return Halted(f"{failure} Check your account's credit and limits.")
    if (refusal.retry_after or 0) > _LONGEST_WAIT:
        return Halted(f"{where} asks for a wait of {refusal.retry_after:,.0f} s. Try again then.")
    if endpoint.weights and "context" in said:
        return CallFailed(
            f"The prompt does not fit {endpoint.name}'s {CONTEXT:,} tokens. Use a larger model."
        )
    return Rejected(failure) if 0 < status < 500 and status not in (408, 409, 429) else None


def room_left(refusal: Refused) -> int:
    """vLLM refuses a token limit that its context could not hold, and says what it can."""
    found = _ROOM.search(str(refusal))
    return int(found[1]) - int(found[2]) if found else 0
