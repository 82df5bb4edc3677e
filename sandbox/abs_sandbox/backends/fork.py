"""Branches as copy-on-write forks: the kernel is the root, and every branch is a process."""

import contextlib
import json
import tempfile
from pathlib import Path

import anyio
import psutil

from abs_sandbox import monitor, resources
from abs_sandbox.backends.channel import Channel
from abs_sandbox.cell import Cell
from abs_sandbox.config import KernelConfig
from abs_sandbox.confinement import landlock
from abs_sandbox.launch import Kernel
from abs_sandbox.outcome import Outcome, SandboxError
from abs_sandbox.output import Output
from abs_sandbox.supervisor import remove_tree
from abs_sandbox.threads import finish_in_thread

_FORK_SECONDS = 30
_LOST = Outcome(error="Crash: the process that held the state before this step is gone.", fault="crash")


class ForkBackend:
    def __init__(self, config: KernelConfig) -> None:
        self.config = config
        self.kernel = Kernel(config)
        self.processes: set[ForkedProcess] = set()
        self.layered = config.confinement != "none" and landlock.version() > 0

    async def start(self, setup: Cell) -> tuple[Outcome, "ForkedProcess | None"]:
        root = ForkedProcess(self, None, self.kernel.root, self.kernel.output)
        descriptor = root.channel.far_end.fileno()
        await self.kernel.start([descriptor])
        root.channel.far_end.close()
        await self.kernel.ready("import abs_kernel.forking")
        self.kernel.send(f"globals().pop('abs_kernel').forking.serve({descriptor})")
        if not await root.wait_until_started():
            raise SandboxError("The kernel ended before it could run the setup code.")
        self.kernel.disconnect()
        outcome = await root.run_cell(setup, resources.disk_use([root.folder]))
        return outcome, None if outcome.fault else root

    async def stop(self) -> None:
        while self.processes:
            self.processes.pop().channel.close()
        await self.kernel.stop()


class ForkedProcess:
    """A process that has run one step. Its folder lies within its parent's, as nested Landlock rules need."""

    process: psutil.Process

    def __init__(
        self, backend: ForkBackend, parent: "ForkedProcess | None", folder: Path, output: Output
    ) -> None:
        self.folder, self.output, self.channel = folder, output, Channel()
        self._backend, self._parent = backend, parent
        self._status: Channel | None = None
        self._forking = anyio.Lock(fast_acquire=True)
        self._work_size = 0
        # This fork and each child keep the folder, since a child may hold absolute paths into it.
        self._folder_users = 1
        if parent:
            parent._folder_users += 1
        backend.processes.add(self)

    async def run(self, cell: Cell) -> tuple[Outcome, "ForkedProcess | None"]:
        config = self._backend.config
        async with contextlib.AsyncExitStack() as undo:
            with contextlib.closing(Output(config.folder, config.limits.output)) as output:
                child = ForkedProcess(
                    self._backend, self, Path(tempfile.mkdtemp(prefix="", dir=self.folder)), output
                )
                undo.push_async_callback(child.release)
                with contextlib.closing(Channel()) as child._status:
                    if not await self._fork(child, child._status):
                        return _LOST, None
                    outcome = await child.run_cell(cell, self._work_size + 2 * resources.BLOCK)
            if outcome.fault:
                await self._kill_orphans()
                return outcome, None
            undo.pop_all()
        return outcome, child

    async def _fork(self, child: "ForkedProcess", status: Channel) -> bool:
        for name in ("work", "home"):
            (child.folder / name).mkdir()
        descriptors = [child.channel.far_end.fileno(), status.far_end.fileno()]
        descriptors += [file.fileno() for file in child.output.files]
        async with self._forking:
            with contextlib.ExitStack() as stack:
                if self._backend.layered:
                    descriptors.append(stack.enter_context(landlock.branch_ruleset(child._writable())))
                try:
                    self.channel.ask_for_fork(descriptors)
                except OSError:
                    return False
            child.channel.far_end.close()
            status.far_end.close()
            return await child.wait_until_started()

    async def _kill_orphans(self) -> None:
        """A child that dies leaves its background processes to this fork."""
        async with self._forking:
            with contextlib.suppress(psutil.Error):
                for _ in range(10):
                    forks = {getattr(fork, "process", None) for fork in self._backend.processes}
                    orphans = [orphan for orphan in self.process.children() if orphan not in forks]
                    if not any(map(resources.is_alive, orphans)):
                        break
                    for orphan in orphans:
                        resources.kill(orphan)
                    await anyio.sleep(0.01)

    def _writable(self) -> list[Path]:
        return [self.folder, self._backend.kernel.folder / "shm"]

    async def wait_until_started(self) -> bool:
        with anyio.move_on_after(_FORK_SECONDS), contextlib.suppress(EOFError, OSError, psutil.Error):
            self.process = psutil.Process(await self.channel.process_id())
            return True
        return False

    async def run_cell(self, cell: Cell, inherited: int) -> Outcome:
        inherited += resources.disk_use(self._writable()[1:])
        outcome = await monitor.CellMonitor(
            self, cell, self._backend.config, self._writable(), inherited
        ).outcome()
        if not outcome.fault:
            self._work_size = resources.disk_use([self.folder / "work"])
        return outcome

    async def exchange(self, cell: Cell) -> bytearray:
        limits = self._backend.config.limits
        await self.channel.send(json.dumps(cell.request(self.folder, limits)).encode() + b"\n")
        return await self.channel.receive_reply(limits.memory + limits.disk)

    async def interrupt(self) -> None:
        await monitor.interrupt(self.process)

    async def exit_code(self) -> int | None:
        if self._status is None:
            return await self._backend.kernel.exit_code()
        with anyio.move_on_after(0.5), contextlib.suppress(EOFError, OSError, ValueError):
            return int(await self._status.receive_some(16))
        return None

    async def release(self) -> None:
        # The root is the kernel, and ending that would end its descendants.
        if self._parent is None or self not in self._backend.processes:
            return
        self._backend.processes.remove(self)
        self.channel.close()
        if hasattr(self, "process"):
            resources.kill(self.process)
        fork, unused = self, self.folder
        fork._folder_users -= 1
        if fork._folder_users:
            return
        while fork._parent and not fork._folder_users:
            fork, unused = fork._parent, fork.folder
            fork._folder_users -= 1
        await finish_in_thread(remove_tree, unused)
