"""Process-wide bounds on open sandboxes and running steps, shared by every thread and event loop."""

import asyncio
import os
import threading
from collections import deque
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager
from contextvars import ContextVar

from abs_sandbox.outcome import SandboxError


class Turnstile:
    """A first-come semaphore. Those of asyncio and anyio belong to one event loop."""

    def __init__(self, size: int) -> None:
        self._free = size
        self._waiting: deque[Future[None]] = deque()
        self._lock = threading.Lock()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        ticket: Future[None] = Future()
        with self._lock:
            if self._free:
                self._free -= 1
                ticket.set_result(None)
            else:
                self._waiting.append(ticket)
        try:
            if not ticket.done():
                await asyncio.wrap_future(ticket)
            yield
        finally:
            # A ticket that can no longer be cancelled was given the turn, even if too late to use it.
            if not ticket.cancel():
                self._pass_on()

    def _pass_on(self) -> None:
        with self._lock:
            while self._waiting:
                ticket = self._waiting.popleft()
                if ticket.set_running_or_notify_cancel():
                    break
            else:
                self._free += 1
                return
        ticket.set_result(None)


_turnstiles: dict[tuple[str, int, int, int], Turnstile] = {}
_nesting: ContextVar[int] = ContextVar("sandbox_nesting", default=0)


def _turnstile(variable: str, default: int, nesting: int = 0) -> Turnstile:
    text = os.environ.get(variable) or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise SandboxError(f"{variable} must be a whole number above 0, not {text!r}.")
    # A forked host starts afresh: the turns held at the fork are its parent's.
    return _turnstiles.setdefault((variable, int(text), nesting, os.getpid()), Turnstile(int(text)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@asynccontextmanager
async def step_turn() -> AsyncIterator[None]:
    async with _turnstile("ABS_SANDBOX_STEPS", max(2, _cores())).turn():
        yield


@asynccontextmanager
async def sandbox_turn() -> AsyncIterator[None]:
    # Each level of nesting has its own bound, or tasks that hold one sandbox and want another would deadlock.
    nesting = _nesting.get()
    async with _turnstile("ABS_SANDBOX_KERNELS", max(16, 2 * _cores()), nesting).turn():
        _nesting.set(nesting + 1)
        try:
            yield
        finally:
            _nesting.set(nesting)
