"""Any server that speaks OpenAI's chat completions, over httpx2."""

import asyncio
import json
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from importlib import import_module
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from promptassay.models.calls import TOO_SLOW, CallFailed, Enough, Halted, Refused, Reply
from promptassay.models.completions import complaint, read_completion

if TYPE_CHECKING:
    import httpx2

_LARGEST_REPLY = 32_000_000


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def origin(url: str) -> str:
    """Scheme, host and port: no path and no credentials."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def completions_url(base_url: str) -> str:
    parts = urlsplit(base_url)
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return parts._replace(path=f"{path}/chat/completions").geturl()


def retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    try:
        if exact := headers.get("retry-after-ms"):
            return float(exact) / 1000
        return (
            float(value)
            if value[:1].isdigit()
            else parsedate_to_datetime(value).timestamp() - time.time()
        )
    except (ValueError, OverflowError):
        return None


def load_client() -> None:
    """Imports now what the first call would."""
    for module in ("httpx2", "httpcore2"):
        import_module(module)


class OpenAICompatible:
    def __init__(self, base_url: str, key: str | None, timeout: float | None) -> None:
        import httpx2

        self._url, self._timeout = completions_url(base_url), timeout
        self._shown = origin(self._url) + urlsplit(self._url).path
        self._client = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx2.Timeout(None, connect=10),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            trust_env=not is_loopback(base_url),  # a proxy cannot reach this machine's loopback
            verify=not (
                is_loopback(base_url) and base_url.startswith("http:")
            ),  # spares loading CAs
        )

    async def send(self, body: dict[str, Any], enough: Enough | None) -> Reply:
        import httpx2

        # llama.cpp hangs up after a stream without saying so, which would fail the next call.
        headers = {"Connection": "close"} if enough else {}
        if enough:
            body = {**body, "stream": True, "stream_options": {"include_usage": True}}
        try:
            # Over the whole reply: httpx2's starts anew with each byte of one that trickles in.
            async with (
                asyncio.timeout(self._timeout),
                self._client.stream("POST", self._url, json=body, headers=headers) as response,
            ):
                if enough and response.is_success:
                    return await self._read_stream(response, enough)
                data = await self._read(response)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            advice = "Start the server, or correct its base URL."
            raise Halted(
                f"Cannot reach {self._shown} ({str(error) or 'timed out'}). {advice}"
            ) from None
        except TimeoutError:
            raise Refused(TOO_SLOW) from None
        except httpx2.HTTPError as error:
            raise Refused(f"the connection broke ({type(error).__name__})") from None
        if not response.is_success:
            raise Refused(complaint(data), response.status_code, retry_after(response.headers))
        if isinstance(data, str) and data.lstrip()[:1] in ("{", ""):
            raise Refused("the reply broke off")
        return read_completion(data, self._shown)

    async def _read(self, response: "httpx2.Response") -> Any:
        """JSON data, or else text."""
        received = bytearray()
        async for piece in response.aiter_bytes():
            received += piece
            if len(received) > _LARGEST_REPLY:
                raise CallFailed(f"{self._shown} sent over 32 MB, the most that a reply may be.")
        try:
            return json.loads(received)
        except (ValueError, RecursionError):
            return received.decode(errors="replace")

    async def _read_stream(self, response: "httpx2.Response", enough: Enough) -> Reply:
        """Leaving the stream closes the connection, which stops the server's work."""
        text, pieces, finish, usage = "", 0, None, None
        async for line in response.aiter_lines():
            if not line.startswith("data: {"):
                continue
            event = json.loads(line.removeprefix("data: "))
            if "error" in event:
                raise Refused(complaint(event), 500)
            usage = event.get("usage") or usage
            for choice in event.get("choices", []):
                text, pieces = text + (choice["delta"].get("content") or ""), pieces + 1
                finish = choice.get("finish_reason") or finish
            if not finish and enough(text):
                return Reply(text, "early", output_tokens=pieces)
        if not finish:
            raise Refused("the reply broke off")
        whole = {
            "choices": [{"message": {"content": text}, "finish_reason": finish}],
            "usage": usage,
        }
        return read_completion(whole, self._shown)

    async def close(self) -> None:
        await self._client.aclose()
