"""Branches as paths of steps, which a fresh kernel runs again. Slower than forking, and portable."""

import base64
import secrets
import sys
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace

import psutil

from abs_sandbox import monitor, resources
from abs_sandbox.cell import Cell
from abs_sandbox.config import KernelConfig
from abs_sandbox.launch import Kernel
from abs_sandbox.outcome import Outcome

# A step that only just met its time limit must not fail its descendants.
_REPLAY_SLACK = 3


class _Runner:
    """One kernel, which only ever moves forward along one path."""

    process: psutil.Process

    def __init__(self, config: KernelConfig) -> None:
        self._config = config
        self.kernel = Kernel(config)
        self.output, self.folder = self.kernel.output, self.kernel.root

    async def ready(self) -> None:
        await self.kernel.ready("__import__('abs_kernel.cell')")
        self.process = self.kernel.innermost_process()

    async def run(self, cell: Cell) -> Outcome:
        folders = [self.kernel.folder]
        return await monitor.CellMonitor(
            self, cell, self._config, folders, resources.disk_use(folders)
        ).outcome()

    async def exchange(self, cell: Cell) -> bytes:
        request = cell.request(self.folder, self._config.limits)
        self.kernel.send(f"__import__('abs_kernel').cell.answer({request!a})")
        try:
            return base64.b64decode((await self.kernel.reply())["payload"][-1]["reply"])
        except (LookupError, TypeError, ValueError) as error:
            raise EOFError from error

    async def interrupt(self) -> None:
        await (self.kernel.interrupt() if sys.platform == "win32" else monitor.interrupt(self.process))

    async def exit_code(self) -> int | None:
        return await self.kernel.exit_code()


@dataclass(frozen=True, slots=True, eq=False)
class _Path:
    backend: "ReplayBackend"
    steps: tuple[tuple[Cell, str | None], ...]
    """Each step from the setup on, with the type of the exception that it raised."""

    async def run(self, cell: Cell) -> tuple[Outcome, "_Path | None"]:
        return await self.backend.extend(self, cell)

    async def release(self) -> None:
        await self.backend.forget(self)


class ReplayBackend:
    """Besides those running steps, it keeps two kernels: one started ahead, and one at the newest state."""

    def __init__(self, config: KernelConfig) -> None:
        self._config = config
        self._runners: set[_Runner] = set()
        self._spares: list[_Runner] = []
        self._newest: dict[_Path, _Runner] = {}

    async def start(self, setup: Cell) -> tuple[Outcome, _Path | None]:
        # The global random generators then give each replay the numbers that they gave the first run.
        seeded = replace(setup, root={**(setup.root or {}), "seed": secrets.randbits(32)})
        return await self.extend(_Path(self, ()), seeded)

    async def extend(self, path: _Path, cell: Cell) -> tuple[Outcome, _Path | None]:
        warm = self._newest.pop(path, None)
        runner = warm or (self._spares.pop() if self._spares else await self._launch())
        try:
            if not self._spares:
                await self._add_spare()
            outcome = (None if warm else await self._replay(runner, path)) or await runner.run(cell)
        except BaseException:
            await self._discard(runner)
            raise
        if outcome.fault:
            await self._discard(runner)
            return outcome, None
        extended = _Path(self, (*path.steps, (cell, outcome.error_type)))
        older, self._newest = self._newest, {extended: runner}
        for stale in older.values():
            await self._discard(stale)
        return outcome, extended

    async def _replay(self, runner: _Runner, path: _Path) -> Outcome | None:
        """Bring a new kernel to the end of a path; an outcome says that this failed."""
        await runner.ready()
        for cell, error_type in path.steps:
            again = await runner.run(replace(cell, seconds=cell.seconds * _REPLAY_SLACK))
            if again.fault or again.error_type != error_type:
                ending = (again.error or "it raised no error").splitlines()[-1]
                return Outcome(
                    error=f"Replay: an earlier step ended differently this time ({ending})", fault="replay"
                )
        return None

    async def _add_spare(self) -> None:
        spare = await self._launch()
        if self._spares:
            await self._discard(spare)
        else:
            self._spares.append(spare)

    async def _launch(self) -> _Runner:
        runner = _Runner(self._config)
        self._runners.add(runner)
        try:
            await runner.kernel.start()
        except BaseException:
            await self._discard(runner)
            raise
        return runner

    async def forget(self, path: _Path) -> None:
        if runner := self._newest.pop(path, None):
            await self._discard(runner)

    async def _discard(self, runner: _Runner) -> None:
        if runner in self._runners:
            self._runners.remove(runner)
            await runner.kernel.stop()

    async def stop(self) -> None:
        async with AsyncExitStack() as stack:
            for runner in self._runners:
                stack.push_async_callback(self._discard, runner)
