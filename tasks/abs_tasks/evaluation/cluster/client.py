"""Running a queue of questions on Dask distributed."""

import logging
import tempfile
import uuid
from contextlib import AsyncExitStack
from typing import Any

import anyio
from distributed import Client, KilledWorker, LocalCluster

from abs_agent.concurrency import for_each, ungrouped
from abs_agent.errors import InputError
from abs_agent.models.usage import Usage
from abs_tasks.evaluation.budget import RunBudget
from abs_tasks.evaluation.cluster.scheduler import BudgetPlugin
from abs_tasks.evaluation.cluster.worker import RunnerPlugin, ask_on_worker
from abs_tasks.evaluation.options import RunOptions
from abs_tasks.evaluation.question_runner import EvalSpec, pending_after
from abs_tasks.evaluation.queue import Pending, QuestionOutcome, QuestionQueue
from abs_tasks.evaluation.sampling import AnyRow

CONNECT_SECONDS = 10
WAIT_FOR_WORKERS_SECONDS = 300
_POLL_SECONDS = 0.2


async def run_on_cluster(
    spec: EvalSpec, queue: QuestionQueue, options: RunOptions, budget: RunBudget
) -> None:
    """The scheduler takes over the budget, and `budget.spent` follows it."""
    stack, run = AsyncExitStack(), f"abs_agent_{uuid.uuid4().hex}"
    try:
        client = await _connect(stack, str(options.cluster), options.workers)
        try:
            await client.register_plugin(BudgetPlugin(run, client.id, options.limits, budget.spent))
            await client.register_plugin(RunnerPlugin(run, spec, options))
        except Exception as error:
            raise InputError(
                f"The cluster cannot take the run ({type(error).__name__}: {error}). "
                "Install the same abs-agent on its scheduler and its workers."
            ) from None
        with ungrouped():
            await _Dispatcher(client, run, spec, queue, options.concurrency).dispatch(budget)
    finally:
        with anyio.CancelScope(shield=True):
            await stack.aclose()


async def _connect(stack: AsyncExitStack, address: str, local_workers: int) -> Any:
    target = address
    if address == "local":
        local = LocalCluster(
            n_workers=local_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            # Whoever can reach a scheduler can run code through it, so even loopback needs a key.
            security=True,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)),
            memory_limit=0,
            silence_logs=logging.CRITICAL,
            asynchronous=True,
        )
        target = await stack.enter_async_context(local)
    try:
        client = Client(target, asynchronous=True, set_as_default=False, timeout=CONNECT_SECONDS)
        return await stack.enter_async_context(client)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Check it, or use --cluster local."
        ) from None


class _Dispatcher:
    """Keeps every worker supplied, including those that join later."""

    def __init__(self, client: Any, run: str, spec: EvalSpec, queue: QuestionQueue, concurrency: int) -> None:
        self._client, self._run, self._spec = client, run, spec
        self._queue, self._concurrency = queue, concurrency
        self._workers: set[str] = set()

    async def dispatch(self, budget: RunBudget) -> None:
        had_workers_at = anyio.current_time()
        async with anyio.create_task_group() as group:
            while not self._queue.done:
                try:
                    seen = await getattr(self._client.scheduler, f"{self._run}_status")()
                except Exception:
                    self._queue.stopped_by = Pending("failure", "The Dask scheduler stopped answering.")
                    break
                budget.spent = Usage(**seen["spent"])
                known, self._workers = self._workers, set(seen["workers"])
                for worker in sorted(self._workers - known):
                    group.start_soon(self._supply, worker)
                if self._workers:
                    had_workers_at = anyio.current_time()
                elif anyio.current_time() - had_workers_at > WAIT_FOR_WORKERS_SECONDS:
                    reason = f"The cluster has had no workers for {WAIT_FOR_WORKERS_SECONDS} s."
                    self._queue.stopped_by = Pending("failure", reason)
                    break
                await anyio.sleep(_POLL_SECONDS)
            group.cancel_scope.cancel()

    async def _supply(self, worker: str) -> None:
        async def ask(row: AnyRow) -> None:
            await self._queue.record(row, await self._ask(row, worker))

        rows = iter(lambda: next(self._queue, None) if worker in self._workers else None, None)
        await for_each(ask, rows, self._concurrency)

    async def _ask(self, row: AnyRow, worker: str) -> QuestionOutcome:
        try:
            packed = await anyio.to_thread.run_sync(self._spec.benchmark.portable, row)
            # A row has one future, which Dask reruns elsewhere if its worker dies, so it has one result.
            future = self._client.submit(
                ask_on_worker, self._run, packed, workers=[worker], allow_other_workers=True, pure=False
            )
            outcome: QuestionOutcome = await future
        except KilledWorker:
            return Pending("failure", "Each worker that took this question died.")
        except Exception as error:
            return pending_after(error)
        return outcome
