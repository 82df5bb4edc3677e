"""Doing several things at once, and reporting a failure as one error."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import anyio

Item = TypeVar("Item")


async def for_each(work: Callable[[Item], Awaitable[None]], items: Iterator[Item], at_once: int) -> None:
    """Items start in order. The first error cancels the rest and is raised."""

    async def worker() -> None:
        for item in items:
            await work(item)

    with ungrouped():
        async with anyio.create_task_group() as workers:
            for _ in range(at_once):
                workers.start_soon(worker)


def first_error(error: BaseException) -> BaseException:
    """Concurrent calls tend to fail for one cause, so the first of a group stands for all."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


@contextmanager
def ungrouped() -> Iterator[None]:
    try:
        yield
    except BaseExceptionGroup as group:
        first = first_error(group)
        raise first from first.__cause__
