"""Process-wide bounds on open sandboxes and running steps, shared by every thread and event loop."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar

# The semaphores of asyncio and anyio belong to one event loop.
from aiologic import Semaphore

from abs_sandbox.outcome import SandboxError

_semaphores: dict[tuple[str, int, int, int], Semaphore] = {}
_nesting: ContextVar[int] = ContextVar("sandbox_nesting", default=0)


def _semaphore(variable: str, default: int, nesting: int = 0) -> Semaphore:
    text = os.environ.get(variable) or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise SandboxError(f"{variable} must be a whole number above 0, not {text!r}.")
    # A forked host starts afresh: the slots held at the fork are its parent's.
    return _semaphores.setdefault((variable, int(text), nesting, os.getpid()), Semaphore(int(text)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def step_slot() -> Semaphore:
    return _semaphore("ABS_SANDBOX_STEPS", max(2, _cores()))


@asynccontextmanager
async def sandbox_slot() -> AsyncIterator[None]:
    # Each level of nesting has its own bound, or tasks that hold one sandbox and want another would deadlock.
    nesting = _nesting.get()
    async with _semaphore("ABS_SANDBOX_KERNELS", max(16, 2 * _cores()), nesting):
        _nesting.set(nesting + 1)
        try:
            yield
        finally:
            _nesting.set(nesting)
