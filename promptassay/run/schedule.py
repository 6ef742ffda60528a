"""Concurrency with a bound."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
U = TypeVar("U")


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


async def both(first: Coroutine[Any, Any, T], second: Coroutine[Any, Any, U]) -> tuple[T, U]:
    """At once. An error in one ends the other, and is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            one, other = group.create_task(first), group.create_task(second)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return one.result(), other.result()
