"""A limit on calls at once, which shrinks when the provider pushes back and grows again."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiologic


class AdaptiveLimiter:
    """First come, first served. Event loops in several threads may share one, which anyio's cannot do."""

    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self.limit = float(ceiling)
        self._free = aiologic.Semaphore(ceiling)
        self._slots = ceiling
        """Free and taken. It follows `limit` down only as calls end."""
        self._shrinks = 0
        self._lock = threading.Lock()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[int]:
        """Gives the value to hand to `shrink`, should this call be pushed back."""
        await self._free.async_acquire()
        try:
            yield self._shrinks
        finally:
            with self._lock:
                self._slots -= 1
                self._set_limit(self.limit)

    def cap(self, ceiling: int) -> None:
        with self._lock:
            self.ceiling = ceiling
            self._set_limit(self.limit)

    def shrink(self, entered_at: int) -> None:
        with self._lock:
            # Calls that were sent together are refused together, and that is one signal.
            if entered_at == self._shrinks:
                self._shrinks += 1
                self._set_limit(min(self.limit, self._slots - self._free.value) / 2)

    def grow(self) -> None:
        with self._lock:
            self._set_limit(self.limit + 0.5)

    def _set_limit(self, limit: float) -> None:
        self.limit = max(1.0, min(limit, self.ceiling))
        while self._slots > int(self.limit) and self._free.green_acquire(blocking=False):
            self._slots -= 1
        while self._slots < int(self.limit):
            self._slots += 1
            self._free.release()
