"""Working through a list, a few items at a time."""

from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

import anyio

Item = TypeVar("Item")


async def in_lanes(work: Callable[[Item], Awaitable[None]], items: Iterator[Item], lanes: int) -> None:
    """Items start in order. The first error cancels the rest and is raised as itself, not in a group."""
    errors: list[Exception] = []

    async def lane() -> None:
        try:
            for item in items:
                await work(item)
        except Exception as error:
            errors.append(error)
            group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        for _ in range(lanes):
            group.start_soon(lane)
    if errors:
        raise errors[0]
