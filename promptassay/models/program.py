"""A program that the user already has: text in, text out, run in an empty folder."""

import asyncio
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

from promptassay.models.calls import TOO_SLOW, Enough, Halted, Refused, Reply
from promptassay.text.prose import excerpt
from promptassay.worker import tie_to_parent


class Program:
    def __init__(self, command: Sequence[str], timeout: float) -> None:
        self._command, self._timeout = command, timeout

    async def send(self, body: dict[str, Any], enough: Enough | None) -> Reply:
        messages = body["messages"]
        turns = (f"[{m['role']}]\n" * (len(messages) > 1) + m["content"] for m in messages)
        # Files and not pipes, which a helper that it leaves running would hold open.
        with (
            TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            TemporaryFile() as given,
            TemporaryFile() as out,
            TemporaryFile() as err,
        ):
            given.write("\n\n".join(turns).encode(errors="replace"))
            given.seek(0)
            try:
                process = await asyncio.create_subprocess_exec(
                    *self._command,
                    stdin=given,
                    stdout=out,
                    stderr=err,
                    cwd=folder,
                    start_new_session=True,
                    preexec_fn=tie_to_parent(),
                )
            except OSError as error:
                advice = "Correct the alias's `command`, or give the program's full path."
                raise Halted(f"Cannot run {self._command[0]}: {error.strerror}. {advice}") from None
            try:
                await asyncio.wait_for(process.wait(), self._timeout)
            except TimeoutError:
                raise Refused(TOO_SLOW) from None
            finally:
                await _end(process)
            text, complaint = _contents(out), _contents(err)
        if process.returncode or not text.strip():
            said = excerpt(complaint[-400:] or text, 400) or "it printed nothing"
            raise Refused(f"{self._command[0]} ended with status {process.returncode}: {said}")
        return Reply(text.removesuffix("\n").removesuffix("\r"))

    async def close(self) -> None:
        """Nothing outlives a call."""


def _contents(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


async def _end(process: asyncio.subprocess.Process) -> None:
    """With whatever it has started."""
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    await process.wait()
