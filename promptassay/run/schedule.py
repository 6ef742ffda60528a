"""Concurrency with a bound."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

T = TypeVar("T")
U = TypeVar("U")


@asynccontextmanager
async def _tasks() -> AsyncIterator[asyncio.TaskGroup]:
    """The first error ends the rest, and is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def for_each(
    items: Iterable[T], work: Callable[[T], Awaitable[None]], at_once: int, *, flush: bool = False
) -> None:
    """Start the items in order.

    With `flush`, the last few do not wait for a turn. An item that makes calls in sequence would
    otherwise make them while the other lanes stand idle.
    """
    queue = deque(items)

    async def drain() -> None:
        while queue:
            item = queue.popleft()
            if flush and 0 < len(queue) < at_once:
                group.create_task(drain())
            await work(item)
            await asyncio.sleep(0)  # cached work never waits, and would starve the editor

    async with _tasks() as group:
        for _ in range(min(at_once, len(queue))):
            group.create_task(drain())


async def both(first: Coroutine[Any, Any, T], second: Coroutine[Any, Any, U]) -> tuple[T, U]:
    async with _tasks() as group:
        one, other = group.create_task(first), group.create_task(second)
    return one.result(), other.result()
