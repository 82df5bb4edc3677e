"""Blocking work that a cancellation has to wait for."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

import anyio

T = TypeVar("T")


async def finish_in_thread(function: Callable[..., T], *arguments: object) -> T:
    # anyio's shield does not hold against `Task.cancel`, and a stray thread could remake a removed folder.
    work = asyncio.ensure_future(anyio.to_thread.run_sync(function, *arguments))
    with anyio.CancelScope(shield=True):
        try:
            await asyncio.shield(work)
        except asyncio.CancelledError:
            await asyncio.gather(work, return_exceptions=True)
            raise
    return work.result()
