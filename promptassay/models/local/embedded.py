"""llama.cpp's server in a worker, reached on loopback with a random port and key."""

import asyncio
import os
import secrets
from collections.abc import Callable
from typing import Any

from promptassay.errors import AssayError
from promptassay.models.calls import Enough, Halted, Refused, Reply
from promptassay.models.local.weights import Weights, fetch
from promptassay.models.openai_compatible import OpenAICompatible
from promptassay.worker import Listener, Worker, report

CONTEXT = 8192
_GRACE_SECONDS = 5

_server: object = None  # in the worker, where it must stay referenced


class Embedded:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self.unload_after: float | None = None
        """Seconds without a call."""
        self._idle: asyncio.Task[None] | None = None
        self._unloading = asyncio.Lock()
        self._listeners: list[Listener] = []
        self._worker = Worker("The local model", self._tell)
        self._starting: asyncio.Task[OpenAICompatible] | None = None
        self._client: OpenAICompatible | None = None

    async def start(self, listener: Listener, notify: Callable[[str], None]) -> None:
        """Download and load as needed. A save that replaces another takes over its download."""
        async with self._unloading:
            self._rest(False)
        if self._client and self._worker.alive:
            return
        if self._client:
            notify(f"The local model crashed with status {self._worker.status}, and was restarted.")
        if self._starting is None or self._starting.done():
            self._starting = asyncio.create_task(self._launch())
        self._listeners.append(listener)
        try:
            self._client = await asyncio.shield(self._starting)
        except AssayError as error:
            raise Halted(str(error)) from None
        finally:
            self._listeners.remove(listener)
            asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._give_up_if_unwanted)

    async def send(self, body: dict[str, Any], enough: Enough | None) -> Reply:
        self._rest(False)
        if not self._client:
            raise Refused("the local model has stopped")
        try:
            return await self._client.send(
                {**body, "chat_template_kwargs": {"enable_thinking": False}}, enough
            )
        except Halted:
            raise Refused("the local model has stopped") from None
        finally:
            self._rest(True)

    async def close(self) -> None:
        self._rest(False)
        if self._starting:
            self._starting.cancel()
        await self._stop()

    def _rest(self, is_idle: bool) -> None:
        """Start or stop the wait after which it is unloaded."""

        async def unload(seconds: float) -> None:
            await asyncio.sleep(seconds)
            async with self._unloading:
                await self._stop()

        if self._idle:
            self._idle.cancel()
        wait = self.unload_after if is_idle else None
        self._idle = asyncio.create_task(unload(wait)) if wait else None

    async def _stop(self) -> None:
        client, self._client = self._client, None
        await self._worker.close()
        if client:
            await client.close()

    async def _launch(self) -> OpenAICompatible:
        await self._stop()
        key = secrets.token_urlsafe(24)
        try:
            address = await self._worker.call(_serve, self._weights, key)
        except BaseException:
            await self._stop()
            raise
        self._client = OpenAICompatible(address, key, timeout=None)
        self._rest(True)  # in case the run that wanted it is gone
        return self._client

    def _give_up_if_unwanted(self) -> None:
        if self._starting and not self._listeners:
            self._starting.cancel()

    def _tell(self, message: str, fraction: float | None) -> None:
        for listener in self._listeners:
            listener(message, fraction)


async def _serve(weights: Weights, key: str) -> str:
    global _server
    if not weights.file.exists():
        fetch(weights)
    report("Loading the local model")
    import xllamacpp

    try:
        _server = server = xllamacpp.Server(server_parameters(weights, key))
    except RuntimeError as error:
        advice = " Delete it to download it again." if weights.repository else ""
        raise AssayError(f"llama.cpp cannot load {weights.file}: {error}.{advice}") from None
    return str(server.listening_address)


def server_parameters(weights: Weights, key: str) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(weights.file)
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.ui = params.endpoint_slots = params.warmup = False
    params.verbosity = -1
    # One slot: every case then reuses the prompt's prefix, and no reply depends on its neighbours.
    params.n_ctx, params.n_parallel, params.cache_ram_mib = CONTEXT, 1, 512
    usable = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    threads = usable if usable <= 4 else min(max(usable // 2, 4), 16)
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    return params
