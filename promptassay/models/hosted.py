"""Hosted providers, through litellm. It is slow to import, so it lives in a worker."""

import asyncio
import os
import re
from dataclasses import replace
from functools import cache, partial
from typing import Any

from promptassay.models.calls import TOO_SLOW, Enough, Halted, Refused, Reply
from promptassay.models.completions import read_completion
from promptassay.models.openai_compatible import is_loopback, origin, retry_after
from promptassay.worker import Worker

_TRANSPORT_ERRORS = {
    "TransportError",
    "ClientPayloadError",
    "ClientConnectionError",
    "JSONDecodeError",
}


class Hosted:
    def __init__(self, worker: Worker, url: str, moved: bool, key: str, timeout: float) -> None:
        """`moved` is true where the user's environment gives the provider another address."""
        self._worker, self._url = worker, url
        self._options = {"api_key": key, "timeout": timeout, "api_base": url if moved else None}

    async def send(self, body: dict[str, Any], enough: Enough | None) -> Reply:
        return await self._worker.call(_complete, {**body, **self._options}, self._url)

    async def close(self) -> None:
        """The worker is shared, and closed by its owner."""


@cache
def _litellm() -> Any:
    # Left alone, it reads .env files and fetches a price list while it is imported.
    os.environ.update(
        LITELLM_MODE="PRODUCTION", LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_LOG="CRITICAL"
    )
    direct = ",".join(
        filter(
            None,
            [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "localhost,127.0.0.1,::1"],
        )
    )
    os.environ.update(no_proxy=direct, NO_PROXY=direct)
    import litellm

    litellm.suppress_debug_info = True
    return litellm


async def _complete(options: dict[str, Any], url: str) -> Reply:
    litellm = _litellm()
    call, remark = partial(litellm.acompletion, **options, num_retries=0, max_retries=0), ""
    try:
        async with asyncio.timeout(options["timeout"]):
            try:
                response = await call(drop_params=False)
            except litellm.UnsupportedParamsError as error:  # nothing was sent
                said = str(error).partition("To drop")[0]
                names = ", ".join(
                    f"`{name}`" for name in options if re.search(rf"\b{name}['=]", said)
                )
                remark = f"does not take {names or 'a parameter'}, so that is left out"
                response = await call(drop_params=True)
    except (litellm.Timeout, TimeoutError):
        raise Refused(TOO_SLOW) from None
    except Exception as error:  # litellm's errors share no base class of its own
        causes = _causes(error)
        if causes & {"ConnectError", "ClientConnectorError"}:
            advice = "Start the server." if is_loopback(url) else "Check your network and proxy."
            raise Halted(f"Cannot reach {origin(url)}. {advice}") from None
        if causes & _TRANSPORT_ERRORS:
            raise Refused("the connection broke") from None
        headers = getattr(error, "litellm_response_headers", None) or {}
        detail = str(getattr(error, "message", error)).removeprefix("litellm.")
        raise Refused(detail, getattr(error, "status_code", 0), retry_after(headers)) from None
    reply = replace(
        read_completion(response.model_dump(warnings=False), origin(url)), remark=remark
    )
    # Where it gets JSON from Anthropic through a tool, litellm says `stop` even at the limit.
    spent = "response_format" in options and reply.output_tokens == options.get("max_tokens")
    return replace(reply, ending="limit") if spent else reply


def _causes(error: BaseException | None) -> set[str]:
    """litellm reports a refused or broken connection as status 500. Its causes tell them apart."""
    seen = []
    while error and error not in seen:
        seen.append(error)
        error = error.__cause__ or error.__context__
    return {kind.__name__ for cause in seen for kind in type(cause).__mro__}
