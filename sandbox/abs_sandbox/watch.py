"""See one step through, holding it to its limits, and make its outcome."""

import contextlib
import signal
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import anyio
import psutil

from abs_sandbox import usage
from abs_sandbox.limits import Limits
from abs_sandbox.outcome import Fault, Outcome
from abs_sandbox.output import Output
from abs_sandbox.plan import Plan, Step
from abs_sandbox.report import Report, fault_in_words, make_outcome, read_report
from abs_sandbox.threads import finish_in_thread

_TICK = 0.1
_GRACE = 0.4
# Smaller reports are decoded faster than a thread is woken.
_LARGE_REPORT = 2**16


class Runner(Protocol):
    """A process that is ready to run a step."""

    process: psutil.Process
    output: Output
    folder: Path

    async def exchange(self, step: Step) -> bytes | bytearray:
        """Send the step and wait for its report; EOFError or OSError if none will come."""

    async def interrupt(self) -> None: ...

    async def exit_code(self) -> int | None: ...


async def interrupt(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        process.send_signal(signal.SIGINT)


class Watch:
    def __init__(
        self, runner: Runner, step: Step, plan: Plan, folders: Sequence[Path], inherited: int
    ) -> None:
        """`folders` are where the step can write, and hold `inherited` bytes before it does."""
        self._runner, self._step, self._plan, self._folders = runner, step, plan, folders
        self._limits: Limits = plan.limits
        self._most_disk = inherited + plan.limits.disk
        self._most_memory = usage.resident(runner.process) + plan.limits.memory
        self._fault: Fault | None = None

    async def outcome(self) -> Outcome:
        """After a fault or a cancellation the runner's process is dead."""
        try:
            outcome = await self._run()
        except BaseException:
            usage.kill_with_descendants(self._runner.process)
            raise
        if outcome.fault:
            await finish_in_thread(usage.kill_with_descendants, self._runner.process)
        return outcome

    async def _run(self) -> Outcome:
        began = time.monotonic()
        data = None
        async with anyio.create_task_group() as group:
            group.start_soon(self._patrol, began + self._step.seconds, group.cancel_scope)
            with contextlib.suppress(EOFError, OSError):
                data = await self._runner.exchange(self._step)
            group.cancel_scope.cancel()
        seconds = time.monotonic() - began

        report = None
        if data is not None:
            large = len(data) > _LARGE_REPORT
            report = await anyio.to_thread.run_sync(read_report, data) if large else read_report(data)
        left_running = False
        if report and report.has_children:
            left_running = await anyio.to_thread.run_sync(usage.kill_started_by, self._runner.process)
        fault = self._fault or (report.fault if report else "crash") or self._over_disk()
        code = await self._runner.exit_code() if fault == "crash" else None
        stdout, stderr = self._runner.output.take()
        if left_running:
            stderr += "[A background process was stopped when the step ended.]\n"
        words = fault and fault_in_words(fault, self._step.seconds, self._limits, code)
        return make_outcome(report or Report(), stdout, stderr, fault, words, seconds, self._plan.folder)

    async def _patrol(self, deadline: float, scope: anyio.CancelScope) -> None:
        while self._fault is None:
            await anyio.sleep(max(0, min(_TICK, deadline - time.monotonic())))
            self._runner.output.trim()
            if not usage.is_alive(self._runner.process):
                # No end of file comes while a process that the step forked holds its socket.
                await anyio.sleep(_TICK)
                break
            if time.monotonic() >= deadline:
                # If this loop was held up, the report may have been waiting since before the deadline.
                await anyio.sleep(_TICK / 2)
                self._fault = "timeout"
                # An interrupted step can still say which line it was on.
                await self._runner.interrupt()
                await anyio.sleep(_GRACE)
            else:
                self._fault = await anyio.to_thread.run_sync(self._excess, abandon_on_cancel=True)
        scope.cancel()

    def _excess(self) -> Fault | None:
        started = usage.started_by(self._runner.process)
        if len(started) > self._limits.processes:
            return "processes"
        # Variables are loaded inside a step but are no part of its allowance.
        if self._step.root is None and self._step.variables is None:
            room = self._most_memory - usage.resident(self._runner.process)
            if sum(map(usage.resident, started)) > room and sum(map(usage.private, started)) > room:
                return "memory"
        return self._over_disk()

    def _over_disk(self) -> Fault | None:
        return "disk" if usage.disk_use(self._folders, self._most_disk) > self._most_disk else None
