"""Back ends, kept from one evaluation to the next."""

import asyncio
from collections import defaultdict
from collections.abc import Callable

from promptassay.config import Price
from promptassay.models.calls import Backend
from promptassay.models.catalogue import Listing, listings
from promptassay.models.dialect import Dialect
from promptassay.models.endpoints import Endpoint
from promptassay.models.hosted import Hosted
from promptassay.models.lanes import Lanes
from promptassay.models.local.embedded import Embedded
from promptassay.models.openai_compatible import OpenAICompatible, origin
from promptassay.models.program import Program
from promptassay.worker import Worker


class Pool:
    def __init__(self) -> None:
        self.editor: Callable[[float], Backend] | None = None
        """Makes the back end of `editor`, given a timeout."""
        self._backends: dict[object, Backend] = {}
        self._lanes: dict[object, Lanes] = {}
        self._dialects: dict[object, Dialect] = {}
        self._listings: dict[str, Listing] = {}
        self.exams = defaultdict[str, asyncio.Lock](asyncio.Lock)
        """So that files which run at once do not each have a judge sit the same one."""
        self._litellm = Worker("litellm")

    def backend(self, endpoint: Endpoint, timeout: float) -> Backend:
        key = endpoint.key.value if endpoint.key else None
        if endpoint.command:
            return Program(endpoint.command, timeout)
        if endpoint.kind == "editor" and self.editor:
            return self.editor(timeout)
        slot = (
            endpoint.identity if endpoint.weights else (endpoint.kind, endpoint.url, key, timeout)
        )
        if slot not in self._backends:
            if endpoint.weights:
                self._backends[slot] = Embedded(endpoint.weights)
            elif endpoint.kind == "hosted":
                self._backends[slot] = Hosted(
                    self._litellm, endpoint.url, endpoint.moved, key or "", timeout
                )
            else:
                self._backends[slot] = OpenAICompatible(endpoint.url, key, timeout)
        return self._backends[slot]

    def lanes(self, endpoint: Endpoint, jobs: int) -> Lanes:
        """Bounds the calls in flight to one server, over all files and roles."""
        slot = (origin(endpoint.url) if endpoint.url else endpoint.identity, jobs)
        return self._lanes.setdefault(slot, Lanes(jobs))

    def dialect(self, endpoint: Endpoint) -> Dialect:
        refused = ["response_format"] if endpoint.kind in ("program", "editor") else []
        return self._dialects.setdefault(endpoint.identity, Dialect(refused))

    async def price(self, endpoint: Endpoint) -> Price | None:
        if endpoint.price or endpoint.kind != "hosted":
            return endpoint.price
        if not self._listings:
            self._listings = await asyncio.to_thread(listings)
        listed = self._listings.get(endpoint.model)
        return listed.price if listed else None

    async def close(self) -> None:
        await asyncio.gather(self._litellm.close(), *(b.close() for b in self._backends.values()))
