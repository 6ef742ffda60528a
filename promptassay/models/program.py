"""A program that the user already has: text in, text out, run in an empty folder."""

import asyncio
import os
import signal
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from promptassay.models.calls import TOO_SLOW, Enough, Halted, Refused, Reply
from promptassay.text.prose import excerpt


class Program:
    def __init__(self, command: Sequence[str], timeout: float) -> None:
        self._command, self._timeout = command, timeout

    async def send(self, body: dict[str, Any], enough: Enough | None) -> Reply:
        messages, pipe = body["messages"], asyncio.subprocess.PIPE
        turns = (f"[{m['role']}]\n" * (len(messages) > 1) + m["content"] for m in messages)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            try:
                process = await asyncio.create_subprocess_exec(
                    *self._command,
                    stdin=pipe,
                    stdout=pipe,
                    stderr=pipe,
                    cwd=folder,
                    start_new_session=True,
                )
            except OSError as error:
                advice = "Correct the alias's `command`, or give the program's full path."
                raise Halted(f"Cannot run {self._command[0]}: {error.strerror}. {advice}") from None
            try:
                async with asyncio.timeout(self._timeout):
                    out, err = await process.communicate(
                        "\n\n".join(turns).encode(errors="replace")
                    )
            except TimeoutError:
                raise Refused(TOO_SLOW) from None
            finally:
                await _end(process)
        text = out.decode(errors="replace")
        if process.returncode or not text.strip():
            said = excerpt(err.decode(errors="replace")[-400:] or text, 400) or "it printed nothing"
            raise Refused(f"{self._command[0]} ended with status {process.returncode}: {said}")
        return Reply(text.removesuffix("\n").removesuffix("\r"))

    async def close(self) -> None:
        """Nothing outlives a call."""


async def _end(process: asyncio.subprocess.Process) -> None:
    """With whatever it has started."""
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    await process.wait()
