"""How many calls are in flight to one server. Fewer while it is overloaded, as in TCP."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from promptassay.models.calls import Halted, Refused

_LONGEST_MEMORY = 300


class Lanes:
    def __init__(self, most: int) -> None:
        self.queue = asyncio.Semaphore(most)
        """Held over all of a call's tries, so that a retry does not wait behind new calls."""
        self._most, self._width, self._busy = most, float(most), 0
        self._narrowed = self._closed_until = 0.0
        self._refusal: tuple[float, str] | None = None
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def attempt(self) -> AsyncIterator[None]:
        if self._refusal and time.monotonic() < self._refusal[0]:
            raise Halted(self._refusal[1])
        while (wait := self._closed_until - time.monotonic()) > 0 or self._busy >= int(self._width):
            self._freed.clear()
            await (asyncio.sleep(wait) if wait > 0 else self._freed.wait())
        self._busy, started = self._busy + 1, time.monotonic()
        try:
            yield
            self._width = min(self._width + 1 / self._width, self._most)
        except Refused as refusal:
            # The calls that were already under way say nothing about the new width.
            if refusal.is_overload and started > self._narrowed:
                self._width, self._narrowed = max(self._width / 2, 1), time.monotonic()
            raise
        finally:
            self._busy -= 1
            self._freed.set()

    def close_for(self, seconds: float) -> None:
        """A server's `Retry-After` holds for every call to it."""
        self._closed_until = max(self._closed_until, time.monotonic() + seconds)

    def refuse_for(self, seconds: float, why: Halted) -> None:
        """For a wait too long to sit out. It is asked again sooner, as a limit may be raised."""
        self._refusal = (time.monotonic() + min(seconds, _LONGEST_MEMORY), str(why))
