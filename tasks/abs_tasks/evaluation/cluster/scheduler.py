"""The part of a run that lives in a Dask scheduler: the budget that all workers share."""

from dataclasses import asdict
from typing import Any

from distributed import SchedulerPlugin

from abs_agent.models.usage import Usage
from abs_tasks.evaluation.budget import RunBudget
from abs_tasks.evaluation.options import RunLimits


class BudgetPlugin(SchedulerPlugin):  # type: ignore[misc]
    """Answers the messages of `BudgetStore`, and `status`, under names that begin with the run's."""

    def __init__(self, run: str, client: str, limits: RunLimits, spent: Usage) -> None:
        self.name = run
        self._client = client
        self._initial = limits, spent

    async def start(self, scheduler: Any) -> None:
        self._scheduler = scheduler
        self._budget = RunBudget(*self._initial)
        answers = (self._budget.reserve, self._budget.start_call, self.settle, self.status)
        self._handlers = {f"{self.name}_{answer.__name__}": answer for answer in answers}
        scheduler.handlers.update(self._handlers)

    async def settle(self, ticket: str, usage: dict[str, Any]) -> None:
        await self._budget.settle(ticket, Usage(**usage))

    def status(self) -> dict[str, object]:
        return {"spent": asdict(self._budget.spent), "workers": list(self._scheduler.workers)}

    def remove_worker(self, scheduler: Any, worker: str, **details: object) -> None:
        self._budget.forget(f"{worker} ")

    def remove_client(self, scheduler: Any, client: str) -> None:
        # The scheduler does the clearing up, since a client that was killed cannot.
        if client == self._client:
            scheduler.loop.add_callback(self._withdraw)

    async def _withdraw(self) -> None:
        try:
            if self.name in self._scheduler.worker_plugins:
                await self._scheduler.unregister_worker_plugin(None, self.name)
        finally:
            self._budget.forget("")
            for name in self._handlers:
                del self._scheduler.handlers[name]
            self._scheduler.remove_plugin(self.name)
