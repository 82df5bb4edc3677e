"""The part of a run that lives in each Dask worker."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal
from distributed import WorkerPlugin, get_worker, secede

from abs_agent.models.usage import Usage
from abs_tasks.evaluation.options import RunLimits, RunOptions
from abs_tasks.evaluation.question_runner import EvalSpec, QuestionRunner, pending_after
from abs_tasks.evaluation.queue import Pending, QuestionOutcome
from abs_tasks.evaluation.sampling import AnyRow


class RunnerPlugin(WorkerPlugin):  # type: ignore[misc]
    """Keeps one runner for the run, on a loop of its own so that searches never delay a heartbeat."""

    def __init__(self, run: str, spec: EvalSpec, options: RunOptions) -> None:
        self.name, self._spec, self._options = run, spec, options

    def setup(self, worker: Any) -> None:
        self._store = _SchedulerBudget(self.name, worker, self._options.limits)
        # Dask moves a lost worker's questions here on top of our own.
        self._places = threading.Semaphore(self._options.concurrency)
        self._starting = threading.Lock()
        self._stack = ExitStack()
        self._opened: tuple[BlockingPortal, QuestionRunner] | None = None
        self._under_way: set[Future[QuestionOutcome]] = set()
        self._closed = False

    def ask(self, row: AnyRow) -> QuestionOutcome:
        with self._places:
            try:
                return self._start(row).result()
            except Exception as error:
                return pending_after(error)

    async def teardown(self, worker: Any) -> None:
        await anyio.to_thread.run_sync(self._close)

    def _start(self, row: AnyRow) -> Future[QuestionOutcome]:
        with self._starting:
            if self._closed:
                raise RuntimeError("the run has ended")
            if self._opened is None:
                with ExitStack() as stack:
                    portal = stack.enter_context(start_blocking_portal())
                    runner = portal.call(QuestionRunner, self._spec, self._store)
                    stack.enter_context(portal.wrap_async_context_manager(runner))
                    self._opened, self._stack = (portal, runner), stack.pop_all()
            portal, runner = self._opened
            future = portal.start_task_soon(runner.ask, row)
            self._under_way.add(future)
            future.add_done_callback(self._under_way.discard)
            return future

    def _close(self) -> None:
        with self._starting:
            self._closed = True
            for future in self._under_way.copy():
                future.cancel()
            self._stack.close()


def ask_on_worker(run: str, row: AnyRow) -> QuestionOutcome:
    host = get_worker().plugins.get(run)
    if not isinstance(host, RunnerPlugin):
        return Pending("failure", "A worker could not join the run. Install the same abs-agent on it.")
    # A question mostly waits for the provider, so it should not hold one of the worker's threads.
    secede()
    return host.ask(row)


class _SchedulerBudget:
    def __init__(self, run: str, worker: Any, limits: RunLimits) -> None:
        self._run, self._worker, self.limits = run, worker, limits

    async def reserve(self, ticket: str, tokens: int, cost: float | None = None) -> str | None:
        refusal: str | None = await self._send("reserve", ticket, tokens=tokens, cost=cost)
        return refusal

    async def start_call(self, ticket: str) -> None:
        await self._send("start_call", ticket)

    async def settle(self, ticket: str, usage: Usage) -> None:
        await self._send("settle", ticket, usage=asdict(usage))

    async def _send(self, verb: str, ticket: str, **fields: object) -> Any:
        send = getattr(self._worker.scheduler, f"{self._run}_{verb}")
        message = send(ticket=f"{self._worker.address} {ticket}", **fields)
        # The worker's connections belong to its own loop.
        sent = asyncio.run_coroutine_threadsafe(message, self._worker.loop.asyncio_loop)
        return await asyncio.wrap_future(sent)
