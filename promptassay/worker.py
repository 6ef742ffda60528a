"""Runs functions in a child process, which can be killed and which dies with its parent.

Users' templates and patterns, litellm and the embedded model each get one, so that none of them
can stall or crash the server.
"""

import asyncio
import contextlib
import ctypes
import faulthandler
import importlib
import inspect
import itertools
import os
import pickle
import signal
import sys
import threading
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, BinaryIO, ParamSpec, TypeVar

from promptassay.errors import AssayError
from promptassay.tuning import tune_process

P = ParamSpec("P")
T = TypeVar("T")
Listener = Callable[[str, float | None], None]

_SET_PARENT_DEATH_SIGNAL = 1
_PROGRESS = 0  # the id under which the child reports progress; calls count from 1


class WorkerDied(AssayError):
    pass


def _frame(message: object) -> bytes:
    data = pickle.dumps(message)
    return len(data).to_bytes(8) + data


class Worker:
    """The parent's end. The child starts with the first call, and again after it has died."""

    def __init__(self, name: str, listener: Listener | None = None) -> None:
        self._name, self._listener = name, listener
        self._process: asyncio.subprocess.Process | None = None
        self._reader: asyncio.Task[None] | None = None
        self._pending: dict[int, asyncio.Future[Any]] = {}
        self._ids = itertools.count(1)
        self._starting = asyncio.Lock()

    @property
    def alive(self) -> bool:
        return self._reader is not None and not self._reader.done()

    @property
    def status(self) -> int | None:
        """With which the child ended."""
        return self._process.returncode if self._process else None

    async def call(
        self, function: Callable[P, Awaitable[T]], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Await a module-level coroutine function in the child. Cancelling cancels it there."""
        pipe = await self.start()
        call_id = next(self._ids)
        answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._pending[call_id] = answer
        pipe.write(_frame((call_id, function, args, kwargs)))
        try:
            return await answer
        finally:
            if self._pending.pop(call_id, None) and self.alive:
                pipe.write(_frame((call_id, None, (), {})))

    async def close(self) -> None:
        if self._process and self._reader:
            with contextlib.suppress(ProcessLookupError):
                self._process.kill()
            await asyncio.wait([self._reader])

    async def start(self, *modules: str) -> asyncio.StreamWriter:
        """Does not wait for a new child, which begins by importing these modules."""
        async with self._starting:
            if not self.alive:
                # -P keeps the working directory, which may be anyone's repository, off sys.path.
                self._process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"),
                    *modules,
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE,
                    start_new_session=True,
                )
                self._reader = asyncio.create_task(self._read(self._process))
        assert self._process and self._process.stdin
        return self._process.stdin

    async def _read(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdout
        with contextlib.suppress(asyncio.IncompleteReadError):
            while True:
                size = int.from_bytes(await process.stdout.readexactly(8))
                call_id, failed, value = pickle.loads(await process.stdout.readexactly(size))
                if call_id == _PROGRESS and self._listener:
                    self._listener(*value)
                elif (answer := self._pending.pop(call_id, None)) and not answer.done():
                    (answer.set_exception if failed else answer.set_result)(value)
        status = await process.wait()
        while self._pending:
            if not (answer := self._pending.popitem()[1]).done():
                answer.set_exception(WorkerDied(f"{self._name} stopped with status {status}."))


class Sandbox:
    """A worker for what a repository can make slow or huge. One call at a time, with limits."""

    def __init__(self) -> None:
        self._worker = Worker("The sandbox")
        self._turn = asyncio.Lock()

    async def start(self, *modules: str) -> None:
        """So that it gets ready, and imports these, while the caller does something else."""
        await self._worker.start(*modules)

    async def call(
        self, what: str, seconds: float, function: Callable[..., Any], *args: Any
    ) -> Any:
        async def take_turn() -> Any:
            async with self._turn:
                return await self._worker.call(_limited, seconds, function, args)

        # A cancelled caller lets its call finish, or the next one would be blamed for it.
        turn = asyncio.ensure_future(take_turn())
        turn.add_done_callback(lambda done: done.cancelled() or done.exception())
        try:
            return await asyncio.shield(turn)
        except WorkerDied:
            limits = f"it took too long or too much memory (over {seconds:g} s or 1 GB)"
            raise WorkerDied(f"{what} was stopped: {limits}.") from None

    async def close(self) -> None:
        await self._worker.close()


# The child's end.

_replies: BinaryIO | None = None
_writing = threading.Lock()


def _send(call_id: int, failed: bool, value: object) -> None:
    assert _replies
    with _writing:
        _replies.write(_frame((call_id, failed, value)))
        _replies.flush()


def report(message: str, fraction: float | None = None) -> None:
    """Tell the worker's listener how far the work is."""
    _send(_PROGRESS, False, (message, fraction))


async def _limited(seconds: float, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    # faulthandler's timer needs no GIL, so it also ends a regular expression that holds it.
    with open(os.devnull, "w") as nowhere:
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        try:
            result = function(*args)
            return await result if inspect.isawaitable(result) else result
        except MemoryError:
            os._exit(1)
        finally:
            faulthandler.cancel_dump_traceback_later()


def tie_to_parent() -> Callable[[], object] | None:
    """What a child calls for the kernel to end it with its parent, where it can do that."""
    if sys.platform != "linux":
        return None
    return partial(ctypes.CDLL(None).prctl, _SET_PARENT_DEATH_SIGNAL, int(signal.SIGKILL))


def claim_stdout() -> BinaryIO:
    """Take standard output for a protocol. What libraries print goes to standard error."""
    protocol = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return protocol


def end_with_parent() -> None:
    if tie := tie_to_parent():
        tie()


def serve() -> None:
    global _replies
    _replies = claim_stdout()
    end_with_parent()  # a closed pipe is not noticed while a library holds the GIL
    tune_process()
    for module in sys.argv[1:]:
        importlib.import_module(module)
    loop = asyncio.new_event_loop()
    tasks: dict[int, asyncio.Task[None]] = {}

    async def answer(call_id: int, work: Awaitable[object]) -> None:
        try:
            _send(call_id, False, await work)
        except AssayError as error:
            _send(call_id, True, error)
        except Exception as error:  # a library's own class would have to be imported to be read
            _send(call_id, True, AssayError(f"{type(error).__name__}: {error}"))
        finally:
            del tasks[call_id]

    def dispatch(data: bytes) -> None:
        call_id, function, args, kwargs = pickle.loads(data)
        if function:
            tasks[call_id] = loop.create_task(answer(call_id, function(*args, **kwargs)))
        elif call_id in tasks:
            tasks[call_id].cancel()

    def listen() -> None:
        while size := int.from_bytes(sys.stdin.buffer.read(8)):
            loop.call_soon_threadsafe(dispatch, sys.stdin.buffer.read(size))
        os._exit(0)  # the parent is gone

    loop.set_exception_handler(lambda _, problem: os._exit(3) if "handle" in problem else None)
    threading.Thread(target=listen, daemon=True).start()
    loop.run_forever()
