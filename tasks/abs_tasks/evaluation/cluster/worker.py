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
from abs_tasks.evaluation.agenda import Attempt, Pending
from abs_tasks.evaluation.examiner import Exam, Examiner, pending_after
from abs_tasks.evaluation.sampling import AnyRow


class ExaminerHost(WorkerPlugin):  # type: ignore[misc]
    """Keeps one examiner for the run, on a loop of its own so that searches never delay a heartbeat."""

    def __init__(self, run: str, exam: Exam, concurrency: int) -> None:
        self.name = run
        self._exam = exam
        self._concurrency = concurrency

    def setup(self, worker: Any) -> None:
        self._accounts = _SchedulerAccounts(self.name, worker)
        # Dask moves a lost worker's questions here on top of our own.
        self._places = threading.Semaphore(self._concurrency)
        self._opening = threading.Lock()
        self._stack = ExitStack()
        self._opened: tuple[BlockingPortal, Examiner] | None = None
        self._under_way: set[Future[Attempt]] = set()
        self._closed = False

    def attempt(self, row: AnyRow) -> Attempt:
        with self._places:
            try:
                return self._start(row).result()
            except Exception as error:
                return pending_after(error)

    async def teardown(self, worker: Any) -> None:
        await anyio.to_thread.run_sync(self._close)

    def _start(self, row: AnyRow) -> Future[Attempt]:
        with self._opening:
            if self._closed:
                raise RuntimeError("the run has ended")
            if self._opened is None:
                with ExitStack() as stack:
                    portal = stack.enter_context(start_blocking_portal())
                    examiner = portal.call(Examiner, self._exam, self._accounts)
                    stack.enter_context(portal.wrap_async_context_manager(examiner))
                    self._opened, self._stack = (portal, examiner), stack.pop_all()
            portal, examiner = self._opened
            future = portal.start_task_soon(examiner.attempt, row)
            self._under_way.add(future)
            future.add_done_callback(self._under_way.discard)
            return future

    def _close(self) -> None:
        with self._opening:
            self._closed = True
            for future in self._under_way.copy():
                future.cancel()
            self._stack.close()


def attempt_on_worker(run: str, row: AnyRow) -> Attempt:
    host = get_worker().plugins.get(run)
    if not isinstance(host, ExaminerHost):
        return Pending("failure", "A worker could not join the run. Install the same abs-agent on it.")
    # A question mostly waits for the provider, so it should not hold one of the worker's threads.
    secede()
    return host.attempt(row)


class _SchedulerAccounts:
    def __init__(self, run: str, worker: Any) -> None:
        self._run = run
        self._worker = worker

    async def reserve(self, ticket: str, tokens: int) -> str | None:
        refusal: str | None = await self._send("reserve", ticket, tokens=tokens)
        return refusal

    async def take_turn(self, ticket: str) -> None:
        await self._send("take_turn", ticket)

    async def settle(self, ticket: str, usage: Usage) -> None:
        await self._send("settle", ticket, usage=asdict(usage))

    async def _send(self, verb: str, ticket: str, **fields: object) -> Any:
        send = getattr(self._worker.scheduler, f"{self._run}_{verb}")
        message = send(ticket=f"{self._worker.address} {ticket}", **fields)
        # The worker's connections belong to its own loop.
        sent = asyncio.run_coroutine_threadsafe(message, self._worker.loop.asyncio_loop)
        return await asyncio.wrap_future(sent)
