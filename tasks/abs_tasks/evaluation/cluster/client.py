"""Running an agenda on Dask distributed."""

import logging
import tempfile
import uuid
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Any

import anyio
from distributed import Client, KilledWorker, LocalCluster

from abs_agent.concurrency import for_each
from abs_agent.errors import InputError
from abs_agent.models.usage import Usage
from abs_tasks.evaluation.agenda import Agenda, Attempt, Pending
from abs_tasks.evaluation.cluster.scheduler import SharedLedger
from abs_tasks.evaluation.cluster.worker import ExaminerHost, attempt_on_worker
from abs_tasks.evaluation.examiner import Exam, pending_after
from abs_tasks.evaluation.ledger import RunLimits
from abs_tasks.evaluation.sampling import AnyRow

CONNECT_SECONDS = 10
WAIT_FOR_WORKERS_SECONDS = 300
_LOOK_SECONDS = 0.2


async def run_on_cluster(
    address: str,
    *,
    local_workers: int,
    exam: Exam,
    agenda: Agenda,
    concurrency: int,
    limits: RunLimits,
    spent: Usage,
    on_spent: Callable[[Usage], object],
) -> None:
    """`concurrency` is the number of questions that each worker takes at a time."""
    stack = AsyncExitStack()
    try:
        client = await _connect(stack, address, local_workers)
        run = f"abs_agent_{uuid.uuid4().hex}"
        try:
            await client.register_plugin(SharedLedger(run, client.id, limits, spent))
            await client.register_plugin(ExaminerHost(run, exam, concurrency))
        except Exception as error:
            raise InputError(
                f"The cluster cannot take the run ({type(error).__name__}: {error}). "
                "Install the same abs-agent on its scheduler and its workers."
            ) from None
        await _Dispatcher(client, run, exam, agenda, concurrency).dispatch(on_spent)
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

    def __init__(self, client: Any, run: str, exam: Exam, agenda: Agenda, concurrency: int) -> None:
        self._client, self._run, self._exam = client, run, exam
        self._agenda, self._concurrency = agenda, concurrency
        self._workers: set[str] = set()
        self._error: Exception | None = None

    async def dispatch(self, on_spent: Callable[[Usage], object]) -> None:
        manned_at = anyio.current_time()
        async with anyio.create_task_group() as group:
            while not (self._agenda.done or self._error):
                try:
                    seen = await getattr(self._client.scheduler, f"{self._run}_look")()
                except Exception:
                    self._agenda.stopped_by = Pending("failure", "The Dask scheduler stopped answering.")
                    break
                on_spent(Usage(**seen["spent"]))
                known, self._workers = self._workers, set(seen["workers"])
                for worker in sorted(self._workers - known):
                    group.start_soon(self._supply, worker)
                if self._workers:
                    manned_at = anyio.current_time()
                elif anyio.current_time() - manned_at > WAIT_FOR_WORKERS_SECONDS:
                    reason = f"The cluster has had no workers for {WAIT_FOR_WORKERS_SECONDS} s."
                    self._agenda.stopped_by = Pending("failure", reason)
                    break
                await anyio.sleep(_LOOK_SECONDS)
            group.cancel_scope.cancel()
        if self._error:
            raise self._error

    async def _supply(self, worker: str) -> None:
        async def ask(row: AnyRow) -> None:
            await self._agenda.close(row, await self._attempt(row, worker))

        rows = iter(lambda: next(self._agenda, None) if worker in self._workers else None, None)
        try:
            await for_each(ask, rows, self._concurrency)
        except Exception as error:
            self._error = error

    async def _attempt(self, row: AnyRow, worker: str) -> Attempt:
        try:
            packed = await anyio.to_thread.run_sync(self._exam.benchmark.portable, row)
            # A row has one future, which Dask reruns elsewhere if its worker dies, so it has one result.
            future = self._client.submit(
                attempt_on_worker, self._run, packed, workers=[worker], allow_other_workers=True, pure=False
            )
            attempt: Attempt = await future
        except KilledWorker:
            return Pending("failure", "Each worker that took this question died.")
        except Exception as error:
            return pending_after(error)
        return attempt
