"""Counts what a search uses, and reserves each call's worst case so that no limit is passed."""

from collections import defaultdict, deque
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial

import anyio

from abs_agent.errors import BudgetSpent, CallFailed, InputError, ProviderError
from abs_agent.models.limits.allowance import DRAIN_SECONDS, Allowance, PromptSizes
from abs_agent.models.limits.budget import Budget, limit_passed
from abs_agent.models.limits.context import PricedModel, call_context, current_context
from abs_agent.models.limits.prices import UNKNOWN, Price
from abs_agent.models.protocol import Model, Reply, Request
from abs_agent.models.usage import Usage
from abs_agent.models.wrapping import ModelWrapper, budgeted, priced_models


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

    def __init__(self, budget: Budget | None = None, on_note: Callable[[str], object] | None = None) -> None:
        """`on_note` is told of a long wait as it begins."""
        self.budget = budget or Budget()
        self._on_note = on_note
        self.generation = Usage()
        self.verification = Usage()
        self._models: list[PricedModel] = []
        self._waiting: deque[_Reservation] = deque()
        self._running: list[_Reservation] = []
        self._under_way: set[anyio.Event] = set()

    def watch(self, model: Model) -> Model:
        metered = _MeteredModel(budgeted(model), self)
        self._models += priced_models(metered)
        return metered

    def _count(self, purpose: str, usage: Usage) -> None:
        if purpose == "verification":
            self.verification += usage
        else:
            self.generation += usage

    @asynccontextmanager
    async def _draining(self) -> AsyncIterator[None]:
        """A fault that ends the search cancels every request, so first let the others store their replies."""
        ended = anyio.Event()
        self._under_way.add(ended)
        try:
            try:
                yield
            finally:
                self._under_way.remove(ended)
                ended.set()
        except ProviderError as error:
            if not isinstance(error, CallFailed):
                with anyio.move_on_after(DRAIN_SECONDS):
                    for other in list(self._under_way):
                        await other.wait()
            raise

    @asynccontextmanager
    async def _reserve(
        self, model: PricedModel, request: Request, purpose: str, sizes: PromptSizes
    ) -> AsyncIterator[Allowance]:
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
            yield allowance
        finally:
            self._count(purpose, allowance.used)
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

    async def _price(self, model: PricedModel) -> Price:
        if self.budget.max_cost is None:
            return UNKNOWN
        for watched in (*self._models, model):
            price = await watched.price()
            if price == UNKNOWN or (price.estimated and not self.budget.max_cost):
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


class _MeteredModel(ModelWrapper):
    def __init__(self, model: Model, meter: Meter) -> None:
        super().__init__(model)
        self._meter = meter
        self._sizes: defaultdict[str, PromptSizes] = defaultdict(PromptSizes)

    async def complete(self, request: Request) -> Reply:
        meter, reserved = self._meter, False

        def reserve(model: PricedModel, inner: Request) -> AbstractAsyncContextManager[Allowance]:
            nonlocal reserved
            reserved = True
            return meter._reserve(model, inner, request.purpose, self._sizes[model.name])

        if passed := limit_passed(meter.budget, meter.generation + meter.verification):
            raise BudgetSpent(passed)
        with call_context(reserve=reserve, notify=meter._on_note or current_context().notify):
            async with meter._draining():
                reply = await self.model.complete(request)
        if not reserved:
            # A wrapper answered by itself.
            meter._count(request.purpose, reply.usage)
        return reply
