"""The editor's messages. pygls' own reader goes to a thread and back three times for each."""

import asyncio
import os
import sys
from contextlib import suppress
from threading import Thread


class Stdin(asyncio.StreamReader):
    def __init__(self) -> None:
        super().__init__()
        self._follows_message = False
        Thread(target=self._read_on, args=[asyncio.get_running_loop()], daemon=True).start()

    async def readline(self) -> bytes:
        if self._follows_message:
            self._follows_message = False
            await asyncio.sleep(0)  # its handler starts before the next message is taken in
        return await super().readline()

    async def readexactly(self, n: int) -> bytes:
        self._follows_message = True
        return await super().readexactly(n)

    def _read_on(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # the loop has ended
            with suppress(OSError):
                while data := os.read(sys.stdin.fileno(), 1 << 16):
                    loop.call_soon_threadsafe(self.feed_data, data)
            loop.call_soon_threadsafe(self.feed_eof)
