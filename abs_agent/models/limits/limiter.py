"""A limit on calls at once, which shrinks when the provider pushes back and grows again."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager


class AdaptiveLimiter:
    """First come, first served. Event loops in several threads may share one, which anyio's cannot do."""

    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self.limit = float(ceiling)
        self._inside = 0
        self._shrinks = 0
        self._waiting: deque[Future[None]] = deque()
        self._lock = threading.Lock()

    @asynccontextmanager
    async def passage(self) -> AsyncIterator[int]:
        """Gives the value to hand to `shrink`, should this call be pushed back."""
        turn: Future[None] = Future()
        with self._lock:
            self._waiting.append(turn)
            self._admit()
        try:
            if not turn.done():
                await asyncio.wrap_future(turn)
            yield self._shrinks
        finally:
            with self._lock:
                if not turn.cancel():
                    self._inside -= 1
                    self._admit()

    def cap(self, ceiling: int) -> None:
        with self._lock:
            self.ceiling = ceiling
            self.limit = min(self.limit, ceiling)

    def shrink(self, entered_at: int) -> None:
        with self._lock:
            # Calls that were sent together are refused together, and that is one signal.
            if entered_at == self._shrinks:
                self._shrinks += 1
                self.limit = max(1.0, min(self.limit, self._inside) / 2)

    def grow(self) -> None:
        with self._lock:
            self.limit = min(self.ceiling, self.limit + 0.5)
            self._admit()

    def _admit(self) -> None:
        while self._waiting and self._inside < int(self.limit):
            turn = self._waiting.popleft()
            if turn.set_running_or_notify_cancel():
                self._inside += 1
                turn.set_result(None)
