"""The part of a run that lives in a Dask scheduler: the ledger that all workers share."""

from dataclasses import asdict
from typing import Any

from distributed import SchedulerPlugin

from abs_agent.models.usage import Usage
from abs_tasks.evaluation.ledger import Ledger, RunLimits


class SharedLedger(SchedulerPlugin):  # type: ignore[misc]
    """Answers the messages of `Accounts`, and `look`, under names that begin with the run's."""

    def __init__(self, run: str, client: str, limits: RunLimits, spent: Usage) -> None:
        self.name = run
        self._client = client
        self._opening = limits, spent

    async def start(self, scheduler: Any) -> None:
        self._scheduler = scheduler
        self._ledger = Ledger(*self._opening)
        answers = (self._ledger.reserve, self._ledger.take_turn, self.settle, self.look)
        self._handlers = {f"{self.name}_{answer.__name__}": answer for answer in answers}
        scheduler.handlers.update(self._handlers)

    async def settle(self, ticket: str, usage: dict[str, Any]) -> None:
        await self._ledger.settle(ticket, Usage(**usage))

    def look(self) -> dict[str, object]:
        return {"spent": asdict(self._ledger.spent), "workers": list(self._scheduler.workers)}

    def remove_worker(self, scheduler: Any, worker: str, **details: object) -> None:
        self._ledger.forget(f"{worker} ")

    def remove_client(self, scheduler: Any, client: str) -> None:
        # The scheduler does the clearing up, since a client that was killed cannot.
        if client == self._client:
            scheduler.loop.add_callback(self._withdraw)

    async def _withdraw(self) -> None:
        try:
            if self.name in self._scheduler.worker_plugins:
                await self._scheduler.unregister_worker_plugin(None, self.name)
        finally:
            self._ledger.forget("")
            for name in self._handlers:
                del self._scheduler.handlers[name]
            self._scheduler.remove_plugin(self.name)
