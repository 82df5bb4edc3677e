"""Counts what a search uses, and reserves each call's worst case so that no limit is passed."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol

import anyio

from abs_agent.errors import BudgetSpent, InputError
from abs_agent.models.limits.allowance import Allowance, PromptSizes, worst_call
from abs_agent.models.limits.budget import Budget, limit_passed
from abs_agent.models.limits.prices import UNKNOWN, Price
from abs_agent.models.protocol import Model, Reply, Request
from abs_agent.models.sampling.batch import FEWER_SAMPLES, SHORTER_REPLY
from abs_agent.models.sampling.provider_model import ProviderModel
from abs_agent.models.usage import Usage


class _Bounded(Protocol):
    """A model that can keep within an allowance."""

    @property
    def name(self) -> str: ...

    async def price(self) -> Price: ...

    def worst_case(self, request: Request, price: Price) -> Usage: ...

    async def draw(self, request: Request, allowance: Allowance) -> Reply: ...


@dataclass(eq=False, slots=True)
class _Reservation:
    worst_case: Callable[[], Usage] | None = None
    """Gives its worst case, by what is known of the model now. None until the price is at hand."""
    reserved: Usage = field(default_factory=Usage)
    alone: bool = False
    """Whether it got all that is left, because its worst case does not fit."""
    admitted: anyio.Event = field(default_factory=anyio.Event)


class Meter:
    """One search's usage, on one event loop.

    Requests are admitted in the order in which they were made. One is cut down only when every earlier
    one has settled, so what it gets does not depend on which of those finished first.
    """

    def __init__(self, budget: Budget | None = None) -> None:
        self.budget = budget or Budget()
        self.generation = Usage()
        self.verification = Usage()
        self._models: list[_Bounded] = []
        self._waiting: deque[_Reservation] = deque()
        self._running: list[_Reservation] = []

    def watch(self, model: Model) -> Model:
        bounded = model if isinstance(model, ProviderModel) else _OwnModel(model)
        self._models.append(bounded)
        return _Metered(self, bounded, PromptSizes())

    async def _complete(self, model: _Bounded, sizes: PromptSizes, request: Request) -> Reply:
        allowance, reservation = Allowance(), _Reservation()
        try:
            if self.budget.limits_calls:
                self._waiting.append(reservation)
                reservation.worst_case = partial(model.worst_case, request, await self._price(model))
                self._admit()
                await reservation.admitted.wait()
                if reservation.alone:
                    allowance = Allowance(self.budget, self.generation + self.verification, sizes)
                else:
                    allowance = Allowance(self.budget, self._all_but(reservation.reserved))
            return await model.draw(request, allowance)
        finally:
            if request.purpose == "verification":
                self.verification += allowance.used
            else:
                self.generation += allowance.used
            if self.budget.limits_calls:
                sizes.adopt(allowance.sizes)
                (self._running if reservation.admitted.is_set() else self._waiting).remove(reservation)
                self._admit()

    def _all_but(self, reserved: Usage) -> Usage:
        return Usage(
            calls=(self.budget.max_calls or 0) - reserved.calls,
            input_tokens=(self.budget.max_tokens or 0) - reserved.input_tokens - reserved.output_tokens,
            # The same costs, added in another order, must still fit.
            cost=(self.budget.max_cost or 0.0) * (1 - 1e-12) - (reserved.cost or 0.0),
        )

    async def _price(self, model: _Bounded) -> Price:
        if self.budget.max_cost is None:
            return UNKNOWN
        for watched in self._models:
            if await watched.price() == UNKNOWN:
                raise InputError(
                    f"The price of {watched.name} is unknown, so a cost limit cannot be kept. "
                    "Limit tokens instead (--max-tokens)."
                )
        return await model.price()

    def _admit(self) -> None:
        while self._waiting and not any(running.alone for running in self._running):
            reservation = self._waiting[0]
            if reservation.worst_case is None:
                return
            reservation.reserved = reservation.worst_case()
            reserved = sum((running.reserved for running in self._running), reservation.reserved)
            if limit_passed(self.budget, self.generation + self.verification + reserved):
                if self._running:
                    return
                reservation.alone = True
            self._running.append(self._waiting.popleft())
            reservation.admitted.set()


@dataclass(frozen=True, slots=True)
class _Metered:
    meter: Meter
    model: _Bounded
    sizes: PromptSizes

    @property
    def name(self) -> str:
        return self.model.name

    async def complete(self, request: Request) -> Reply:
        return await self.meter._complete(self.model, self.sizes, request)


@dataclass(frozen=True, slots=True)
class _OwnModel:
    """A user's model, which might make a call of its own for every sample."""

    model: Model

    @property
    def name(self) -> str:
        return self.model.name

    async def price(self) -> Price:
        return UNKNOWN

    def worst_case(self, request: Request, price: Price) -> Usage:
        one = worst_call(price, PromptSizes().bound(request.messages), 1, request.max_tokens)
        return sum([one] * request.n, Usage())

    async def draw(self, request: Request, allowance: Allowance) -> Reply:
        prompt = allowance.sizes.bound(request.messages)
        notes: tuple[str, ...] = ()
        if n := len(allowance.plan(range(request.n), 1, request.max_tokens, prompt, UNKNOWN)):
            if n < request.n:
                request, notes = replace(request, n=n), (FEWER_SAMPLES,)
        elif tokens := allowance.longest_reply(1, request.max_tokens, prompt, UNKNOWN):
            request, notes = replace(request, n=1, max_tokens=tokens), (SHORTER_REPLY,)
        else:
            raise BudgetSpent(allowance.refusal(worst_call(UNKNOWN, prompt, 1, 1)))
        reply = await self.model.complete(request)
        allowance.used = reply.usage
        return replace(reply, notes=reply.notes + notes)
