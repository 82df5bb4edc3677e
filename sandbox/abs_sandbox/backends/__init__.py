"""The two ways of starting a step from an earlier state."""

from typing import Protocol

from abs_sandbox.cell import Cell
from abs_sandbox.outcome import Outcome


class State(Protocol):
    """The state after some path of steps."""

    async def run(self, cell: Cell) -> tuple[Outcome, "State | None"]:
        """Run a step from here. After a fault there is no new state."""

    async def release(self) -> None:
        """Free this state. Called once, and never while a step is running from it."""


class Backend(Protocol):
    async def start(self, setup: Cell) -> tuple[Outcome, State | None]: ...

    async def stop(self) -> None: ...
