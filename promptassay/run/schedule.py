"""Concurrency with a bound."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[None]], at_once: int) -> None:
    """Start the items in order. The first error ends the rest, and is raised as it is."""
    queue = iter(items)

    async def drain() -> None:
        for item in queue:
            await work(item)
            await asyncio.sleep(0)  # cached work never waits, and would starve the editor

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(at_once):
                group.create_task(drain())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
