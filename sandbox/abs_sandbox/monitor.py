"""Hold one running cell to its limits, and make its outcome."""

import contextlib
import signal
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import anyio
import psutil

from abs_sandbox import resources
from abs_sandbox.cell import Cell
from abs_sandbox.config import KernelConfig
from abs_sandbox.limits import Limits
from abs_sandbox.outcome import Fault, Outcome
from abs_sandbox.output import Output
from abs_sandbox.reply import KernelReply, fault_in_words, make_outcome, read_reply
from abs_sandbox.threads import finish_in_thread

_TICK = 0.1
_GRACE = 0.4
# Smaller replies are decoded faster than a thread is woken.
_LARGE_REPLY = 2**16


class Runner(Protocol):
    """A process that is ready to run a step."""

    process: psutil.Process
    output: Output
    folder: Path

    async def exchange(self, cell: Cell) -> bytes | bytearray:
        """Send the step and wait for its reply; EOFError or OSError if none will come."""

    async def interrupt(self) -> None: ...

    async def exit_code(self) -> int | None: ...


async def interrupt(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        process.send_signal(signal.SIGINT)


class CellMonitor:
    def __init__(
        self, runner: Runner, cell: Cell, config: KernelConfig, folders: Sequence[Path], inherited: int
    ) -> None:
        """`folders` are where the step can write, and hold `inherited` bytes before it does."""
        self._runner, self._cell, self._config, self._folders = runner, cell, config, folders
        self._limits: Limits = config.limits
        self._most_disk = inherited + config.limits.disk
        self._most_memory = resources.resident(runner.process) + config.limits.memory
        self._fault: Fault | None = None

    async def outcome(self) -> Outcome:
        """After a fault or a cancellation the runner's process is dead."""
        try:
            outcome = await self._run()
        except BaseException:
            resources.kill_with_descendants(self._runner.process)
            raise
        if outcome.fault:
            await finish_in_thread(resources.kill_with_descendants, self._runner.process)
        return outcome

    async def _run(self) -> Outcome:
        began = time.monotonic()
        data = None
        async with anyio.create_task_group() as group:
            group.start_soon(self._enforce_limits, began + self._cell.seconds, group.cancel_scope)
            with contextlib.suppress(EOFError, OSError):
                data = await self._runner.exchange(self._cell)
            group.cancel_scope.cancel()
        seconds = time.monotonic() - began

        reply = None
        if data is not None:
            large = len(data) > _LARGE_REPLY
            reply = await anyio.to_thread.run_sync(read_reply, data) if large else read_reply(data)
        left_running = False
        if reply and reply.has_children:
            left_running = await anyio.to_thread.run_sync(resources.kill_started_by, self._runner.process)
        fault = self._fault or (reply.fault if reply else "crash") or self._over_disk()
        code = await self._runner.exit_code() if fault == "crash" else None
        stdout, stderr = self._runner.output.take()
        if left_running:
            stderr += "[A background process was stopped when the step ended.]\n"
        words = fault and fault_in_words(fault, self._cell.seconds, self._limits, code)
        return make_outcome(
            reply or KernelReply(), stdout, stderr, fault, words, seconds, self._config.folder
        )

    async def _enforce_limits(self, deadline: float, scope: anyio.CancelScope) -> None:
        while self._fault is None:
            await anyio.sleep(max(0, min(_TICK, deadline - time.monotonic())))
            self._runner.output.trim()
            if not resources.is_alive(self._runner.process):
                # No end of file comes while a process that the step forked holds its socket.
                await anyio.sleep(_TICK)
                break
            if time.monotonic() >= deadline:
                # If this loop was held up, the reply may have been waiting since before the deadline.
                await anyio.sleep(_TICK / 2)
                self._fault = "timeout"
                # An interrupted step can still say which line it was on.
                await self._runner.interrupt()
                await anyio.sleep(_GRACE)
            else:
                self._fault = await anyio.to_thread.run_sync(self._excess, abandon_on_cancel=True)
        scope.cancel()

    def _excess(self) -> Fault | None:
        started = resources.started_by(self._runner.process)
        if len(started) > self._limits.processes:
            return "processes"
        # Variables are loaded inside a step but are no part of its allowance.
        if self._cell.root is None and self._cell.variables is None:
            room = self._most_memory - resources.resident(self._runner.process)
            if sum(map(resources.resident, started)) > room and sum(map(resources.private, started)) > room:
                return "memory"
        return self._over_disk()

    def _over_disk(self) -> Fault | None:
        return "disk" if resources.disk_use(self._folders, self._most_disk) > self._most_disk else None
