"""The limits that all of a run's questions share, wherever they run."""

import asyncio
from collections.abc import Callable
from typing import Protocol

from abs_agent.models.usage import Usage
from abs_tasks.evaluation.options import RunLimits


class BudgetStore(Protocol):
    """A budget, here or on a scheduler. Every ticket is settled, even one that is still waiting."""

    limits: RunLimits

    async def reserve(self, ticket: str, tokens: int, cost: float | None = None) -> str | None:
        """Wait for room for a request that may use this much. Returns the reason if there will be none."""

    async def start_call(self, ticket: str) -> None:
        """Wait until one more call may be in flight."""

    async def settle(self, ticket: str, usage: Usage) -> None: ...


class RunBudget:
    """Admits first come, first served.

    A request whose cost is known goes only if its worst case fits. Any other may pass a total, but alone.
    """

    def __init__(self, limits: RunLimits, spent: Usage) -> None:
        self.spent = spent
        self.limits = limits
        self._requests: dict[str, Usage] = {}
        """The most that each admitted request may use."""
        self._calls: set[str] = set()
        self._open: set[str] = set()
        self._withdrawn: set[str] = set()
        self._request_line, self._call_line = asyncio.Lock(), asyncio.Lock()
        self._freed = asyncio.Event()

    def refusal(self, next_cost: float | None = None) -> str | None:
        cost, tokens = self.limits.total_cost, self.limits.total_tokens
        if cost is not None and self.spent.cost is None:
            return "The model's price is unknown, so --total-cost cannot be kept. Use --total-tokens."
        if cost is not None and (self.spent.cost or 0) >= cost:
            return f"The run has spent its --total-cost of ${cost:g}."
        if cost is not None and (self.spent.cost or 0) + (next_cost or 0) > cost:
            return (
                f"The next request may cost ${next_cost:.2g}, which would pass the --total-cost of ${cost:g}."
            )
        if tokens is not None and _tokens(self.spent) >= tokens:
            return f"The run has spent its --total-tokens of {tokens:,}."
        return None

    async def reserve(self, ticket: str, tokens: int, cost: float | None = None) -> str | None:
        if await self._wait(ticket, self._request_line, lambda: self._has_room(cost)):
            self._requests[ticket] = Usage(input_tokens=tokens, cost=cost)
        return self.refusal(cost)

    async def start_call(self, ticket: str) -> None:
        most = self.limits.max_concurrent_calls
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

    def _has_room(self, cost: float | None) -> bool:
        if not self._requests or self.refusal():
            return True
        limits, at_most = self.limits, sum(self._requests.values(), self.spent + Usage(cost=cost))
        if limits.total_tokens is not None and _tokens(at_most) >= limits.total_tokens:
            return False
        return limits.total_cost is None or (at_most.cost is not None and at_most.cost <= limits.total_cost)


def _tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens
