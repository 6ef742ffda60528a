"""Reads a chat completion in OpenAI's shape, as the servers really send it."""

import math
from dataclasses import replace
from typing import Any

from promptassay.models.calls import NotAModel, NoText, Refused, Reply
from promptassay.text.prose import excerpt

# vLLM's and OpenRouter's. litellm reports them as `stop`, and keeps the original beside that.
_BROKEN_OFF = ("abort", "error", "network_error", "malformed_response")
_UNFINISHED = ("repetition", "model_context_window_exceeded")
_ENDED = ("stop", "length", "eos", "eos_token", "end_turn", "stop_sequence", "", None)


def read_completion(data: Any, origin: str) -> Reply:
    """A chat completion in OpenAI's shape."""
    error = data.get("error") if isinstance(data, dict) and not data.get("choices") else None
    if isinstance(error, dict) and error.get("code") in range(400, 600):  # under a status of 200
        raise Refused(complaint(data), int(error["code"]))
    try:
        choice, usage = data["choices"][0], data.get("usage") or {}
        message, finish = choice["message"], choice.get("finish_reason")
        native = (choice.get("provider_specific_fields") or {}).get("native_finish_reason", finish)
        # Ollama ends a reply that it gave up on with no reason and no counts.
        if str(native).lower() in _BROKEN_OFF or (not finish and usage.get("total_tokens") == 0):
            raise Refused("the reply broke off")
        # Larger counts than these are no model's.
        read, written = (
            min(max(int(usage.get(key) or 0), 0), 10**9)
            for key in ("prompt_tokens", "completion_tokens")
        )
        counted = Reply("", "limit" if finish == "length" else "whole", read, written)
        text = message.get("content")
        if isinstance(text, list):
            text = "".join(part.get("text", "") for part in text)
        text = text or message.get("refusal") or ("" if finish == "length" else text)
        if finish not in _ENDED or native in _UNFINISHED or not isinstance(text, str):
            what = "did not finish the reply" if text else "answered without text"
            raise NoText(f"{origin} {what} (finish reason: {native}).", counted)
        # JSON can carry half a surrogate pair.
        whole = text.encode(errors="replace").decode()
        return replace(counted, text=whole, logprobs=_first_logprobs(choice))
    except (KeyError, IndexError, TypeError, AttributeError, ValueError, OverflowError):
        advice = "Check that the base URL is that of an OpenAI-compatible API."
        raise NotAModel(f"{origin} gave no completion: {excerpt(str(data))} {advice}") from None


def complaint(body: Any) -> str:
    """An error's message, with the type and code that tell a spent quota from a passing limit."""
    error = body.get("error", body) if isinstance(body, dict) else body
    if not isinstance(error, dict):
        return excerpt(str(error), 2000)
    kinds = {kind for key in ("type", "code") if isinstance(kind := error.get(key), str)}
    named = ", ".join(sorted(kind for kind in kinds if "_" in kind))
    return excerpt(str(error.get("message", error)), 2000) + f" ({named})" * bool(named)


def _first_logprobs(choice: Any) -> dict[str, float]:
    try:
        listed = choice["logprobs"]["content"][0]["top_logprobs"]
        ranked = sorted((float(entry["logprob"]), str(entry["token"])) for entry in listed)
    except (KeyError, IndexError, TypeError, ValueError):
        return {}  # servers that have none say so in many ways
    return {token: min(logprob, 0) for logprob, token in ranked if math.isfinite(logprob)}
