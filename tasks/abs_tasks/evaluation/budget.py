"""The limits that all of a run's questions share, wherever they run."""

import asyncio
from collections.abc import Callable
from typing import Protocol

from abs_agent.models.usage import Usage
from abs_tasks.evaluation.options import RunLimits


class BudgetStore(Protocol):
    """A budget, here or on a scheduler. Every ticket is settled, even one that is still waiting."""

    async def reserve(self, ticket: str, tokens: int) -> str | None:
        """Wait until the totals have room for a request. Returns the reason if they are spent."""

    async def start_call(self, ticket: str) -> None:
        """Wait until one more call may be in flight."""

    async def settle(self, ticket: str, usage: Usage) -> None: ...


class RunBudget:
    """Admits first come, first served, while what is spent or in flight is below the totals."""

    def __init__(self, limits: RunLimits, spent: Usage) -> None:
        self.spent = spent
        self._limits = limits
        self._requests: dict[str, int] = {}
        """The most tokens that each admitted request may use."""
        self._calls: set[str] = set()
        self._open: set[str] = set()
        self._withdrawn: set[str] = set()
        self._request_line, self._call_line = asyncio.Lock(), asyncio.Lock()
        self._freed = asyncio.Event()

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
        if await self._wait(ticket, self._request_line, self._has_room):
            self._requests[ticket] = tokens
        return self.refusal()

    async def start_call(self, ticket: str) -> None:
        most = self._limits.max_concurrent_calls
        if await self._wait(ticket, self._call_line, lambda: len(self._calls) < most):
            self._calls.add(ticket)

    async def settle(self, ticket: str, usage: Usage) -> None:
        self.spent += usage
        # Over a network, a cancelled call's settlement can overtake its request for a place.
        if ticket not in self._open:
            self._withdrawn.add(ticket)
        self._free(ticket)

    def forget(self, prefix: str) -> None:
        """Free what a lost worker held, whose tickets all begin with `prefix`."""
        for ticket in [ticket for ticket in self._open if ticket.startswith(prefix)]:
            self._free(ticket)

    async def _wait(self, ticket: str, line: asyncio.Lock, has_room: Callable[[], bool]) -> bool:
        """False if the ticket is settled before its turn. asyncio's locks are taken in order."""
        if ticket not in self._withdrawn:
            self._open.add(ticket)
            async with line:
                while ticket in self._open and not has_room():
                    self._freed.clear()
                    await self._freed.wait()
        return ticket in self._open

    def _free(self, ticket: str) -> None:
        self._open.discard(ticket)
        self._calls.discard(ticket)
        self._requests.pop(ticket, None)
        self._freed.set()

    def _has_room(self) -> bool:
        reserved = sum(self._requests.values())
        if not reserved or self.refusal():
            return True
        limits, used = self._limits, _tokens(self.spent)
        if limits.total_tokens is not None and used + reserved >= limits.total_tokens:
            return False
        # Requests in flight are priced at the run's rate so far, so the first one goes alone.
        cost = self.spent.cost or 0
        return limits.total_cost is None or cost * (used + reserved) < limits.total_cost * used


def _tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens
