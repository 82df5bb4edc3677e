"""The sandbox and its branches."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from pkgutil import resolve_name
from types import MappingProxyType
from typing import Any, Literal

import anyio

from abs_sandbox import confinement as levels
from abs_sandbox.backends import Backend, State
from abs_sandbox.cell import Cell, StoredVariables
from abs_sandbox.config import KernelConfig, make_folder, store_files
from abs_sandbox.interpreter import find_interpreter
from abs_sandbox.limits import Limits, check_seconds
from abs_sandbox.outcome import Outcome, SandboxError
from abs_sandbox.slots import sandbox_slot, step_slot
from abs_sandbox.supervisor import remove_tree
from abs_sandbox.threads import finish_in_thread

_NOTHING: Mapping[str, Any] = MappingProxyType({})
_DEFAULT_LIMITS = Limits()
_BACKENDS = {"fork": "fork:ForkBackend", "replay": "replay:ReplayBackend"}
_CLOSED = "The sandbox is closed. Run steps inside its `async with` block."


class Sandbox:
    """A confined Python session whose every state can be continued from, any number of times.

    Entering it gives the root branch: `variables` are in its namespace, `setup` has run, and `files` can be
    read by their base names. `readable` opens further paths for reading, and `environment` adds to the
    steps' otherwise clean environment.
    """

    confinement: str
    """After entry, the level in force: "bubblewrap", "landlock+seccomp", "landlock" or "none"."""
    backend: str
    """How branches are made: "fork" or "replay"."""
    warnings: tuple[str, ...]
    """After entry, what the user should be told, such as that steps run unconfined."""

    def __init__(
        self,
        *,
        variables: Mapping[str, object] = _NOTHING,
        setup: str = "",
        files: Sequence[Path] = (),
        readable: Sequence[Path] = (),
        environment: Mapping[str, str] = _NOTHING,
        python: str | Path | None = None,
        backend: Literal["auto", "fork", "replay"] = "auto",
        limits: Limits = _DEFAULT_LIMITS,
        confinement: Literal["auto", "required", "bubblewrap", "landlock", "none"] = "auto",
    ) -> None:
        if backend not in ("auto", *_BACKENDS):
            raise SandboxError(f"Unknown back end {backend!r}. Choose auto, fork or replay.")
        if confinement not in levels.CHOICES:
            raise SandboxError(
                f"Unknown confinement {confinement!r}. Choose from {', '.join(levels.CHOICES)}."
            )
        if backend == "fork" and sys.platform != "linux":
            raise SandboxError("The fork back end needs Linux. Choose auto or replay.")
        if not all(
            isinstance(text, str) for text in (setup, *variables, *environment, *environment.values())
        ):
            raise SandboxError("The setup code, the variables' names and the environment must be text.")
        self.backend = backend if backend != "auto" else "fork" if sys.platform == "linux" else "replay"
        self.confinement, self.warnings = "none", ()
        self._variables, self._setup, self._python, self._limits = variables, setup, python, limits
        self._files = [Path(file).absolute() for file in files]
        self._readable = tuple(Path(path).absolute() for path in readable)
        self._environment, self._wanted = dict(environment), confinement
        self._session: _Session | None = None

    async def __aenter__(self) -> Branch:
        if self._session is not None:
            raise SandboxError("This sandbox is already open. Make another Sandbox, or branch from its root.")
        session = self._session = _Session(self._limits)
        try:
            await session.exits.enter_async_context(sandbox_slot())
            async with step_slot():
                outcome, state = await self._start(session)
            if outcome.error is not None:
                raise SandboxError(
                    f"The setup code failed: {' | '.join(outcome.error.splitlines())}", outcome
                )
        except BaseException as error:
            await self.__aexit__()
            if isinstance(error, OSError):
                raise SandboxError(f"The sandbox could not start: {error}") from error
            raise
        return Branch(session, state, outcome, 0)

    async def _start(self, session: _Session) -> tuple[Outcome, State | None]:
        folder = make_folder()
        session.exits.push_async_callback(finish_in_thread, remove_tree, folder)
        make_backend, session.config = await finish_in_thread(self._prepare, folder)
        variables = await session.store(self._variables)
        backend = make_backend(session.config)
        session.exits.push_async_callback(backend.stop)
        seconds = self._limits.setup_seconds
        return await backend.start(
            Cell(self._setup, "<setup>", seconds, variables=variables, root={"seed": None})
        )

    def _prepare(self, folder: Path) -> tuple[Callable[[KernelConfig], Backend], KernelConfig]:
        for path in self._readable:
            if not path.exists():
                raise SandboxError(f"The readable path {path} does not exist. Check its spelling.")
        interpreter = find_interpreter(self._python)
        self.confinement = levels.choose(self._wanted)
        self.warnings = (levels.WARNINGS[self.confinement],) if self.confinement in levels.WARNINGS else ()
        store_files(folder, self._files)
        config = KernelConfig(
            folder, interpreter, self.confinement, self._readable, self._environment, self._limits
        )
        # Imported only now, and off the event loop, because jupyter-client is slow to import.
        return resolve_name(f"abs_sandbox.backends.{_BACKENDS[self.backend]}"), config

    async def __aexit__(self, *_: object) -> None:
        session, self._session = self._session, None
        if session is not None:
            await session.close()


class _Session:
    """One opening of a sandbox, and the steps that are running in it."""

    config: KernelConfig

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.exits = AsyncExitStack()
        self.is_open = True
        self._running: dict[anyio.CancelScope, anyio.Event] = {}

    async def store(self, variables: Mapping[str, object]) -> StoredVariables | None:
        if not variables:
            return None
        return await finish_in_thread(StoredVariables, self.config.folder, variables, self.config.interpreter)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Closing the sandbox ends the block with an error."""
        scope = anyio.CancelScope()
        self._running[scope] = anyio.Event()
        try:
            with scope:
                yield
        except OSError as error:
            raise SandboxError(f"The sandbox could not run the step: {error}") from error
        finally:
            self._running.pop(scope).set()
        if not self.is_open:
            raise SandboxError(_CLOSED)

    async def close(self) -> None:
        self.is_open = False
        with anyio.CancelScope(shield=True):
            async with self.exits:
                for scope in self._running:
                    scope.cancel()
                for ended in list(self._running.values()):
                    await ended.wait()


class Branch:
    """The state after a path of steps. Running a step from it leaves it as it was."""

    outcome: Outcome
    """What the last step of the path gave; for the root, the setup code."""

    def __init__(self, session: _Session, state: State | None, outcome: Outcome, depth: int) -> None:
        self.outcome = outcome
        self._session, self._state, self._depth = session, state, depth
        self._closed = False
        self._running = 0

    async def run(
        self,
        code: str,
        timeout: float | None = None,
        *,
        before: str = "",
        capture: Mapping[str, str] = _NOTHING,
        variables: Mapping[str, object] = _NOTHING,
    ) -> Branch:
        """Run `code` from this state and give the new branch. A step that fails is an outcome, not an error.

        Copies of `variables` join the new branch's namespace, then `before` runs as hidden code. `capture`
        names expressions that are evaluated afterwards, even if the step raised; their values arrive in
        `outcome.captured`.
        """
        if not all(isinstance(text, str) for text in (code, before, *capture, *capture.values(), *variables)):
            raise SandboxError(
                "A step, its `before`, the names of `variables` and all of `capture` must be text."
            )
        seconds = self._session.limits.seconds if timeout is None else timeout
        check_seconds("timeout", seconds)
        if not self._session.is_open:
            raise SandboxError(_CLOSED)
        if self._closed:
            raise SandboxError("This branch is closed. Run the step from a branch that is open.")
        if self._state is None:
            raise SandboxError(f"This branch ended in a fault ({self.outcome.fault}). Run from its parent.")
        self._running += 1
        try:
            with self._session.running():
                stored = await self._session.store(variables)
                cell = Cell(code, f"<step {self._depth + 1}>", seconds, before, dict(capture), stored)
                async with step_slot():
                    outcome, state = await self._state.run(cell)
        finally:
            self._running -= 1
            await self._free_if_unused()
        return Branch(self._session, state, outcome, self._depth + 1)

    async def close(self) -> None:
        """Free this branch, once the steps running from it have ended. Its descendants live on."""
        self._closed = True
        await self._free_if_unused()

    async def _free_if_unused(self) -> None:
        if self._closed and not self._running and self._state is not None:
            state, self._state = self._state, None
            if self._session.is_open:
                await state.release()
