"""Branches as copy-on-write forks: the kernel is the root, and every node is a process."""

import contextlib
import json
import tempfile
from pathlib import Path

import anyio
import psutil

from abs_sandbox import usage, watch
from abs_sandbox.backends.channel import Channel
from abs_sandbox.confinement import landlock
from abs_sandbox.keeper import remove_tree
from abs_sandbox.launch import Kernel
from abs_sandbox.outcome import Outcome, SandboxError
from abs_sandbox.output import Output
from abs_sandbox.plan import Plan, Step
from abs_sandbox.threads import finish_in_thread

_FORK_SECONDS = 30
_LOST = Outcome(error="Crash: the process that held the state before this step is gone.", fault="crash")


class ForkBackend:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.kernel = Kernel(plan)
        self.nodes: set[Node] = set()
        self.layered = plan.confinement != "none" and landlock.version() > 0

    async def start(self, setup: Step) -> tuple[Outcome, "Node | None"]:
        root = Node(self, None, self.kernel.root, self.kernel.output)
        descriptor = root.channel.far_end.fileno()
        await self.kernel.start([descriptor])
        root.channel.far_end.close()
        await self.kernel.ready("import abs_kernel.forking")
        self.kernel.send(f"globals().pop('abs_kernel').forking.serve({descriptor})")
        if not await root.greet():
            raise SandboxError("The kernel ended before it could run the setup code.")
        self.kernel.disconnect()
        outcome = await root.see_through(setup, usage.disk_use([root.folder]))
        return outcome, None if outcome.fault else root

    async def stop(self) -> None:
        while self.nodes:
            self.nodes.pop().channel.close()
        await self.kernel.stop()


class Node:
    """A process that has run one step. Its folder lies within its parent's, as nested Landlock rules need."""

    process: psutil.Process

    def __init__(self, backend: ForkBackend, parent: "Node | None", folder: Path, output: Output) -> None:
        self.folder, self.output, self.channel = folder, output, Channel()
        self._backend, self._parent = backend, parent
        self._status: Channel | None = None
        self._forking = anyio.Lock(fast_acquire=True)
        self._work_size = 0
        # This node and each child keep the folder, since a child may hold absolute paths into it.
        self._folder_users = 1
        if parent:
            parent._folder_users += 1
        backend.nodes.add(self)

    async def run(self, step: Step) -> tuple[Outcome, "Node | None"]:
        plan = self._backend.plan
        async with contextlib.AsyncExitStack() as undo:
            with contextlib.closing(Output(plan.folder, plan.limits.output)) as output:
                child = Node(self._backend, self, Path(tempfile.mkdtemp(prefix="", dir=self.folder)), output)
                undo.push_async_callback(child.release)
                with contextlib.closing(Channel()) as child._status:
                    if not await self._fork(child, child._status):
                        return _LOST, None
                    outcome = await child.see_through(step, self._work_size + 2 * usage.BLOCK)
            if outcome.fault:
                await self._kill_strays()
                return outcome, None
            undo.pop_all()
        return outcome, child

    async def _fork(self, child: "Node", status: Channel) -> bool:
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
            return await child.greet()

    async def _kill_strays(self) -> None:
        """A child that dies leaves its background processes to this node."""
        async with self._forking:
            with contextlib.suppress(psutil.Error):
                for _ in range(10):
                    nodes = {getattr(node, "process", None) for node in self._backend.nodes}
                    strays = [stray for stray in self.process.children() if stray not in nodes]
                    if not any(map(usage.is_alive, strays)):
                        break
                    for stray in strays:
                        usage.kill(stray)
                    await anyio.sleep(0.01)

    def _writable(self) -> list[Path]:
        return [self.folder, self._backend.kernel.folder / "shm"]

    async def greet(self) -> bool:
        with anyio.move_on_after(_FORK_SECONDS), contextlib.suppress(EOFError, OSError, psutil.Error):
            self.process = psutil.Process(await self.channel.greeting())
            return True
        return False

    async def see_through(self, step: Step, inherited: int) -> Outcome:
        inherited += usage.disk_use(self._writable()[1:])
        outcome = await watch.Watch(self, step, self._backend.plan, self._writable(), inherited).outcome()
        if not outcome.fault:
            self._work_size = usage.disk_use([self.folder / "work"])
        return outcome

    async def exchange(self, step: Step) -> bytearray:
        limits = self._backend.plan.limits
        await self.channel.send(json.dumps(step.request(self.folder, limits)).encode() + b"\n")
        return await self.channel.receive_report(limits.memory + limits.disk)

    async def interrupt(self) -> None:
        await watch.interrupt(self.process)

    async def exit_code(self) -> int | None:
        if self._status is None:
            return await self._backend.kernel.exit_code()
        with anyio.move_on_after(0.5), contextlib.suppress(EOFError, OSError, ValueError):
            return int(await self._status.receive_some(16))
        return None

    async def release(self) -> None:
        # The root is the kernel, and ending that would end its descendants.
        if self._parent is None or self not in self._backend.nodes:
            return
        self._backend.nodes.remove(self)
        self.channel.close()
        if hasattr(self, "process"):
            usage.kill(self.process)
        node, unused = self, self.folder
        node._folder_users -= 1
        if node._folder_users:
            return
        while node._parent and not node._folder_users:
            node, unused = node._parent, node.folder
            node._folder_users -= 1
        await finish_in_thread(remove_tree, unused)
