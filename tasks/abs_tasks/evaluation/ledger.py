"""The limits that all of a run's questions share, wherever they run."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import anyio

from abs_agent.errors import InputError
from abs_agent.models.usage import Usage

CALLS_AT_ONCE = 64


@dataclass(frozen=True, slots=True)
class RunLimits:
    total_cost: float | None = None
    """US dollars."""
    total_tokens: int | None = None
    """Input and output together."""
    max_concurrent_calls: int = CALLS_AT_ONCE

    def __post_init__(self) -> None:
        for name in ("total_cost", "total_tokens", "max_concurrent_calls"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"--{name.replace('_', '-')} must be a number above 0, not {value}.")


class Accounts(Protocol):
    """A ledger, here or on a scheduler. Every ticket is settled, even one that is still waiting."""

    async def reserve(self, ticket: str, tokens: int) -> str | None:
        """Wait until the totals have room for a request. Returns the reason if they are spent."""

    async def take_turn(self, ticket: str) -> None:
        """Wait until one more call may be in flight."""

    async def settle(self, ticket: str, usage: Usage) -> None: ...


class Ledger:
    """Admits first come, first served, while what is spent or in flight is below the totals."""

    def __init__(self, limits: RunLimits, spent: Usage) -> None:
        self.spent = spent
        self._limits = limits
        self._withdrawn: set[str] = set()
        self._requests = _Line(self._has_room)
        self._calls = _Line(lambda in_flight: in_flight < limits.max_concurrent_calls)

    def refusal(self) -> str | None:
        cost, tokens = self._limits.total_cost, self._limits.total_tokens
        if cost is not None and self.spent.cost is None:
            return "The model's price is unknown, so --total-cost cannot be kept. Use --total-tokens."
        if cost is not None and (self.spent.cost or 0) >= cost:
            return f"The run has spent its --total-cost of ${cost:g}."
        if tokens is not None and _tokens(self.spent) >= tokens:
            return f"The run has spent its --total-tokens of {tokens:,}."
        return None

    async def reserve(self, ticket: str, tokens: int) -> str | None:
        if ticket not in self._withdrawn:
            await self._requests.join(ticket, tokens)
        return self.refusal()

    async def take_turn(self, ticket: str) -> None:
        if ticket not in self._withdrawn:
            await self._calls.join(ticket, 1)

    async def settle(self, ticket: str, usage: Usage) -> None:
        self.spent += usage
        # Over a network, a cancelled call's settlement can overtake its request for a place.
        if ticket not in (*self._requests.tickets(), *self._calls.tickets()):
            self._withdrawn.add(ticket)
        self._requests.leave(ticket)
        self._calls.leave(ticket)

    def forget(self, prefix: str) -> None:
        """Free what a lost worker held, whose tickets all begin with `prefix`."""
        for line in (self._requests, self._calls):
            for ticket in line.tickets():
                if ticket.startswith(prefix):
                    line.leave(ticket)

    def _has_room(self, reserved: int) -> bool:
        if not reserved or self.refusal():
            return True
        limits, used = self._limits, _tokens(self.spent)
        if limits.total_tokens is not None and used + reserved >= limits.total_tokens:
            return False
        # Requests in flight are priced at the run's rate so far, so the first one goes alone.
        cost = self.spent.cost or 0
        return limits.total_cost is None or cost * (used + reserved) < limits.total_cost * used


class _Line:
    """A queue whose head goes in when `has_room` accepts the total weight of those inside."""

    def __init__(self, has_room: Callable[[int], bool]) -> None:
        self._has_room = has_room
        self._waiting: dict[str, tuple[int, anyio.Event]] = {}
        self._inside: dict[str, int] = {}

    def tickets(self) -> list[str]:
        return [*self._waiting, *self._inside]

    async def join(self, ticket: str, weight: int) -> None:
        called = anyio.Event()
        self._waiting[ticket] = weight, called
        self._advance()
        await called.wait()

    def leave(self, ticket: str) -> None:
        self._inside.pop(ticket, None)
        if ticket in self._waiting:
            self._waiting.pop(ticket)[1].set()
        self._advance()

    def _advance(self) -> None:
        while self._waiting and self._has_room(sum(self._inside.values())):
            ticket = next(iter(self._waiting))
            self._inside[ticket], called = self._waiting.pop(ticket)
            called.set()


def _tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens
