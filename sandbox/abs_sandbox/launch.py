"""Start and stop one confined Jupyter kernel."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import anyio
import psutil
import zmq.asyncio
from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager

from abs_sandbox import supervisor
from abs_sandbox.config import KernelConfig
from abs_sandbox.confinement import bubblewrap, landlock, system_paths
from abs_sandbox.outcome import SandboxError
from abs_sandbox.output import Output
from abs_sandbox.threads import finish_in_thread

START_SECONDS = 120
_KERNEL_CODE = Path(__file__).resolve().parent / "kernel"
_OPTIONS = ("--HistoryManager.enabled=False", "--IPKernelApp.capture_fd_output=False")


class _Launcher(AsyncKernelManager):
    """Runs the command as it is: no installed kernel spec, and no filling in of braces."""

    command: list[str]

    @property
    def kernel_spec(self) -> KernelSpec:
        return KernelSpec(argv=self.command, language="python")

    def format_kernel_cmd(self, extra_arguments: list[str] | None = None) -> list[str]:
        return self.command


class Kernel:
    def __init__(self, config: KernelConfig) -> None:
        self._config = config
        self.folder = Path(tempfile.mkdtemp(prefix="", dir=config.folder))
        self.root = self.folder / "root"
        """The folder of the branch that the kernel itself holds."""
        self.output = Output(config.folder, config.limits.output)
        # On Windows' default event loop pyzmq starts a thread to wait on its sockets, which does no harm.
        warnings.filterwarnings("ignore", "Proactor event loop does not implement add_reader", RuntimeWarning)
        self._context = zmq.asyncio.Context()
        # The default of 100 ms between attempts would add 50 to each start.
        self._context.setsockopt(zmq.RECONNECT_IVL, 10)
        self._launcher = _Launcher(context=self._context, connection_file=str(self.folder / "kernel.json"))
        if sys.platform != "win32":
            self._launcher.transport, self._launcher.ip = "ipc", str(self.folder / "ipc")
        self._client: AsyncKernelClient | None = None

    async def start(self, descriptors: Sequence[int] = ()) -> None:
        """Launch the kernel without waiting for it. Requests queue until it is up."""
        await finish_in_thread(self._make_folders)
        home = str(self.root / "home")
        environment = {
            **self._config.interpreter.environment(),
            **dict.fromkeys(("HOME", "TMPDIR", *(("USERPROFILE", "TEMP") if os.name == "nt" else ())), home),
            "IPYTHONDIR": str(self.folder / "ipython"),
            **self._config.environment,
        }
        with contextlib.ExitStack() as stack, anyio.CancelScope(shield=True):
            self._launcher.command, options = self._command(stack, list(descriptors))
            await self._launcher.start_kernel(
                env=environment,
                cwd=str(self.root / "work"),
                stdin=subprocess.DEVNULL,
                stdout=self.output.files[0],
                stderr=self.output.files[1],
                **options,
            )
        self._client = self._launcher.client(context=self._context)

    def _make_folders(self) -> None:
        for folder in (self.root / "work", self.root / "home", self.folder / "shm", self.folder / "ipython"):
            folder.mkdir(parents=True)
        for file in (self._config.folder / "given" / "files").iterdir():
            if self._config.confinement == "none":
                # Nothing would stop a step from writing through a link, and so spoiling its siblings.
                shutil.copyfile(file, self.root / "work" / file.name)
            else:
                (self.root / "work" / file.name).symlink_to(file)

    def _command(
        self, stack: contextlib.ExitStack, descriptors: list[int]
    ) -> tuple[list[str], dict[str, Any]]:
        config = self._config
        boot = [str(config.interpreter.executable), str(_KERNEL_CODE / "boot.py")]
        command = [*boot, "-f", self._launcher.connection_file, *_OPTIONS]
        if sys.platform == "win32":
            return command, {}
        readable = [
            *system_paths(),
            *config.interpreter.needs,
            *config.readable,
            _KERNEL_CODE,
            config.folder / "given",
        ]
        ruleset = None
        if config.confinement == "bubblewrap":
            command = bubblewrap.command(readable, self.folder) + command
        elif config.confinement != "none":
            ruleset = stack.enter_context(landlock.kernel_ruleset(readable, self.folder))
            descriptors.append(ruleset)
        settings = {
            "host": os.getpid(),
            "folder": str(config.folder),
            "descriptors": descriptors,
            "ruleset": ruleset,
            "seccomp": landlock.seccomp_filter().hex() if config.confinement == "landlock+seccomp" else "",
        }
        command = [sys.executable, "-I", "-S", supervisor.__file__, json.dumps(settings), *command]
        # The supervisor watches the host. ipykernel's own watch would end it at once under bubblewrap.
        return command, {"independent": True, "pass_fds": descriptors}

    @property
    def _process(self) -> "subprocess.Popen[bytes] | None":
        return getattr(self._launcher.provisioner, "process", None)

    def innermost_process(self) -> psutil.Process:
        """The kernel itself, below its supervisor and bubblewrap, so long as no step has run."""
        assert self._process is not None
        outermost = psutil.Process(self._process.pid)
        return [outermost, *outermost.children(recursive=True)][-1]

    def send(self, code: str) -> None:
        assert self._client is not None
        self._client.execute(code, silent=True, store_history=False, allow_stdin=False, stop_on_error=False)

    async def reply(self) -> dict[str, Any]:
        """The content of the next reply; EOFError if the kernel ends first."""
        assert self._client is not None
        while self._process is not None and self._process.poll() is None:
            if await self._client.shell_channel.socket.poll(50):
                return dict((await self._client.get_shell_msg())["content"])
        raise EOFError

    async def ready(self, code: str) -> None:
        """Wait for the kernel to come up and run `code`."""
        self.send(code)
        reason = f"no answer in {START_SECONDS} seconds"
        with anyio.move_on_after(START_SECONDS):
            try:
                reply = await self.reply()
            except EOFError:
                reason = (self.output.take()[1].strip().splitlines() or ["it gave no reason"])[-1]
            else:
                if reply["status"] == "ok":
                    self.output.take()
                    return
                reason = f"{reply.get('ename')}: {reply.get('evalue')}"
        raise SandboxError(f"The kernel of {self._config.interpreter.executable} did not start: {reason}")

    async def interrupt(self) -> None:
        await self._launcher.interrupt_kernel()

    async def exit_code(self) -> int | None:
        """Negative for a signal; None if the kernel has not ended within half a second."""
        with anyio.move_on_after(0.5):
            while self._process is not None:
                if (code := self._process.poll()) is not None:
                    return 128 - code if 128 < code < 192 else code
                await anyio.sleep(0.01)
        return None

    def disconnect(self) -> None:
        self._context.destroy(linger=0)

    async def stop(self) -> None:
        self.disconnect()
        self.output.close()
        process = self._process
        if process is not None and process.poll() is None:
            if sys.platform == "win32":
                with contextlib.suppress(psutil.Error):
                    for child in psutil.Process(process.pid).children(recursive=True):
                        child.kill()
            process.terminate()
        with anyio.CancelScope(shield=True):
            await finish_in_thread(self._clear_up, process)
            await self._launcher.cleanup_resources()

    def _clear_up(self, process: "subprocess.Popen[bytes] | None") -> None:
        if process is not None:
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        supervisor.remove_tree(self.folder)
