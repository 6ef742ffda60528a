"""What the timed benchmarks share: a slow endpoint, a measured process, and Markdown tables."""

import compileall
import math
import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

import promptassay
from tests.support.endpoint import Call, Endpoint

LATENCY, JOBS = 0.3, 16
Script = Callable[[Call], object]


def floor(calls: int, steps: int) -> float:
    """The time that so many calls must take, where the longest chain has so many steps."""
    return LATENCY * max(steps, math.ceil(calls / JOBS))


class SlowEndpoint:
    """Answers each call after a fixed time, from a process of its own."""

    def __init__(self, script: Script, latency: float = LATENCY) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        context.Process(target=_serve, args=(script, latency, theirs), daemon=True).start()
        self.url: str = self._pipe.recv()

    def take_counts(self) -> tuple[int, int]:
        """The calls since this was last asked, and the most that were in flight at once."""
        self._pipe.send(None)
        return self._pipe.recv()


def _serve(script: Script, latency: float, pipe: Connection) -> None:
    lock, calls, in_flight, most = threading.Lock(), 0, 0, 0

    class Slow(Endpoint):
        def answer(self, call: Call) -> object:
            nonlocal calls, in_flight, most
            due = time.perf_counter() + latency
            with lock:
                calls, in_flight, most = calls + 1, in_flight + 1, max(most, in_flight + 1)
                self.script = {call.kind: script}
                answer = super().answer(call)
                self.calls.clear()
            time.sleep(max(due - time.perf_counter(), 0))
            with lock:
                in_flight -= 1
            return answer

    pipe.send(Slow().url)
    with suppress(EOFError):
        while pipe.recv() is None:
            with lock:
                pipe.send((calls, most))
                calls = most = 0


@contextmanager
def scratch(url: str, *, lift_caps: bool = True) -> Iterator[Path]:
    """An empty workspace with a store of its own, and the endpoint as its trusted model."""
    compileall.compile_dir(Path(promptassay.__file__).parent, quiet=1)  # as installing does
    caps = "".join(f"maxCallsPer{scope} = 10000000\n" for scope in ("Save", "Command", "Day"))
    with tempfile.TemporaryDirectory() as temporary:
        (root := Path(temporary).resolve() / "work").joinpath(".git").mkdir(parents=True)
        os.environ["PROMPTASSAY_HOME"] = temporary
        Path(temporary, "config.toml").write_text(
            f'model = "m"\n{caps * lift_caps}[models.m]\nbaseUrl = "{url}"\ntrusted = true\n'
        )
        yield root


def megabytes(process: int) -> float:
    """Resident memory, summed over a process and all that it has started."""
    total = 0
    with suppress(psutil.Error):
        for each in [parent := psutil.Process(process), *parent.children(recursive=True)]:
            with suppress(psutil.Error):
                total += each.memory_info().rss
    return total / 2**20


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    """The peak, as far as a look every 50 ms shows it."""


def measure(
    command: Sequence[object],
    folder: Path,
    statuses: Sequence[int] = (0, 1),
    environment: Mapping[str, str] | None = None,
) -> Measured:
    """Ends the benchmark unless the command ends with one of these statuses."""
    peak, ended, started = 0.0, threading.Event(), time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)),
        cwd=folder,
        env={**os.environ, **(environment or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )

    def watch() -> None:
        nonlocal peak
        while not ended.wait(0.05):
            peak = max(peak, megabytes(process.pid))

    threading.Thread(target=watch).start()
    _, errors = process.communicate()
    seconds = time.perf_counter() - started
    ended.set()
    if process.returncode not in statuses:
        sys.exit(f"{process.args} ended with {process.returncode}:\n{errors.decode()}")
    return Measured(seconds, peak)


async def timed(work: Awaitable[object]) -> float:
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


def heading(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
