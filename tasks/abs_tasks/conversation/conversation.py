"""One question after another about the same tables."""

import asyncio
import weakref
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from abs_agent.agent import Agent
from abs_agent.errors import InputError
from abs_agent.events import Listener
from abs_agent.result import Result
from abs_sandbox import Branch, SandboxError
from abs_tasks.conversation.blocking import run_blocking
from abs_tasks.conversation.outputs import Outputs, PathLike, Paths
from abs_tasks.conversation.watching import cell_progress, run_watched
from abs_tasks.execution.held_sandbox import HeldSandbox
from abs_tasks.execution.sandbox_options import SandboxOptions
from abs_tasks.sources.files import Tables, read_tables
from abs_tasks.tables.follow_up import FollowUp
from abs_tasks.tables.history import KEEP_TABLES, Turn
from abs_tasks.tables.question import kernel_contents
from abs_tasks.text.user_notes import Notes, read_notes


class Conversation:
    """Keeps the tables, the kernel and the last winning state, so that "now by month" works.

    It takes what `ask` takes. Close it, or use it in a `with` or `async with` block, to free the kernel.
    """

    def __init__(
        self,
        tables: Any,
        *,
        notes: Notes = None,
        private: bool = False,
        sandbox: SandboxOptions | None = None,
        **agent_options: Any,
    ) -> None:
        self._agent = Agent(**agent_options)
        self.tables = read_tables(tables)
        self._notes, self._private, self._options = read_notes(notes), private, sandbox or SandboxOptions()
        self._kernel: tuple[HeldSandbox, asyncio.Task[None]] | None = None
        self._state: Branch | None = None
        self._turns: list[Turn] = []
        self._is_asking = False

    def ask(self, question: str, **options: Any) -> Result:
        """`ask_async` for code that is not async. It works inside Jupyter too."""
        return run_watched(partial(self.ask_async, question), options)

    async def ask_async(
        self,
        question: str,
        *,
        save: Paths = (),
        script: PathLike | None = None,
        notebook: PathLike | None = None,
        on_event: Listener | None = None,
        trace: str | Path | None = None,
    ) -> Result:
        """A question that gets no answer, or is interrupted, leaves the conversation as it was."""
        if self._is_asking:
            raise InputError("A conversation takes one question at a time. Wait for the last one's answer.")
        outputs = Outputs.checked(self.tables, save, script, notebook, trace)
        task = FollowUp(
            self.tables,
            question,
            held=self._held(),
            start=self._state,
            turns=self._turns,
            notes=self._notes,
            private=self._private,
        )
        self._is_asking, result = True, None
        try:
            with cell_progress(on_event) as listener:
                result = await self._agent.solve(task, on_event=listener, trace=trace)
        except SandboxError:
            self._drop_kernel()
            raise
        finally:
            self._is_asking = False
            await self._go_on_from(await task.finish(result))
        return await outputs.write_async(result, self.tables)

    def close(self) -> None:
        """End the kernel and forget the earlier questions. Another question starts afresh."""
        run_blocking(self.aclose)

    async def aclose(self) -> None:
        holder = self._drop_kernel()
        if holder and holder.get_loop() is asyncio.get_running_loop():
            await asyncio.wait([holder])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    def _held(self) -> HeldSandbox:
        if self._kernel is None:
            held = HeldSandbox(self._options, partial(_contents, self.tables))
            # It belongs to no task group, because it has to outlive the call that starts it.
            self._kernel = held, asyncio.create_task(held.hold())
            self._end_kernel = weakref.finalize(self, _cancel, self._kernel[1])
        held, holder = self._kernel
        if holder.get_loop() is not asyncio.get_running_loop():
            raise InputError(
                "This conversation began on another event loop. Keep to `ask`, or to `ask_async` on one loop."
            )
        return held

    async def _go_on_from(self, won: tuple[Branch, Turn] | None) -> None:
        if won:
            before, self._state = self._state, won[0]
            self._turns.append(won[1])
            if before:
                await before.close()

    def _drop_kernel(self) -> asyncio.Task[None] | None:
        kernel, self._kernel, self._state, self._turns = self._kernel, None, None, []
        if kernel:
            self._end_kernel()
        return kernel[1] if kernel else None


def _contents(tables: Tables) -> dict[str, Any]:
    contents = kernel_contents(tables)
    return {**contents, "setup": f"{contents['setup']}\n{KEEP_TABLES}"}


def _cancel(holder: asyncio.Task[None]) -> None:
    # A loop that has closed has ended its tasks already.
    with suppress(RuntimeError):
        holder.get_loop().call_soon_threadsafe(holder.cancel)
