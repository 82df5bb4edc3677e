"""Models that wrap other models, ours and users', and how to see through them."""

import inspect
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast
from weakref import WeakSet

from abs_agent.errors import BudgetSpent, InputError, ProviderError
from abs_agent.models.limits.allowance import FEWER_SAMPLES, SHORTER_REPLY, PromptSizes, worst_call
from abs_agent.models.limits.context import PricedModel, call_context, current_context, unlimited
from abs_agent.models.limits.prices import UNKNOWN, Price
from abs_agent.models.protocol import Model, Reply, Request
from abs_agent.models.usage import Usage

_opened: WeakSet[PricedModel] = WeakSet()
_lock = threading.Lock()


class ModelWrapper:
    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def name(self) -> str:
        return self.model.name


def register(model: PricedModel) -> None:
    """Let a wrapper that passes on this model's name be known as its wrapper."""
    with _lock:
        _opened.add(model)


def priced_models(model: Model) -> list[PricedModel]:
    """The priced models that answer for `model`.

    A wrapper needs only `name` and `complete`. It may forward other attributes, hold the model in an
    attribute, or merely pass on its name, as one that keeps it in a closure does.
    """
    if found := _held_by(model, seen=set()):
        return found
    name = model.name
    with _lock:
        return [opened for opened in _opened if opened.name == name][:1]


def _held_by(holder: Any, seen: set[int]) -> list[PricedModel]:
    if id(holder) in seen or not hasattr(holder, "complete"):
        return []
    seen.add(id(holder))
    if hasattr(holder, "price") and hasattr(holder, "worst_case"):
        return [cast(PricedModel, holder)]
    values = list(getattr(holder, "__dict__", {}).values())
    values += [getattr(holder, slot, None) for slot in getattr(type(holder), "__slots__", ())]
    values += [item for value in values if isinstance(value, list | tuple) for item in value]
    return [model for value in values for model in _held_by(value, seen)]


def start(model: Model) -> None:
    """Begin, without waiting, what the first call would otherwise wait for."""
    for priced in priced_models(model):
        if hasattr(priced, "start"):
            priced.start()


async def ready(model: Model) -> None:
    """Wait until `model` can be called at once. A fault is left for the first call to report."""
    for priced in priced_models(budgeted(model)):
        if hasattr(priced, "ready"):
            with suppress(ProviderError, InputError):
                await priced.ready()


def budgeted(model: Model) -> Model:
    """`model`, sure to keep within its allowance."""
    return model if priced_models(model) else _OwnModel(model)


@dataclass(frozen=True, slots=True)
class _OwnModel:
    """A user's model that calls none of ours. It might make a call of its own for every sample."""

    model: Model

    @property
    def name(self) -> str:
        return self.model.name

    async def ready(self) -> None:
        if inspect.iscoroutinefunction(own := getattr(self.model, "ready", None)):
            await own()

    async def price(self) -> Price:
        return UNKNOWN

    def worst_case(self, request: Request, price: Price) -> Usage:
        one = worst_call(price, PromptSizes().bound(request.messages), 1, request.max_tokens)
        return sum([one] * request.n, Usage())

    async def complete(self, request: Request) -> Reply:
        async with current_context().reserve(self, request) as allowance:
            prompt = allowance.sizes.bound(request.messages)
            notes: tuple[str, ...] = ()
            if n := len(allowance.plan(range(request.n), 1, request.max_tokens, prompt, UNKNOWN)):
                if n < request.n:
                    request, notes = replace(request, n=n), (FEWER_SAMPLES,)
            elif tokens := allowance.longest_reply(1, request.max_tokens, prompt, UNKNOWN):
                request, notes = replace(request, n=1, max_tokens=tokens), (SHORTER_REPLY,)
            else:
                raise BudgetSpent(allowance.refusal(worst_call(UNKNOWN, prompt, 1, 1)))
            # Whatever it calls is covered by this allowance, and must not queue behind it for another.
            with call_context(reserve=unlimited):
                reply = await self.model.complete(request)
            allowance.used = reply.usage
        return replace(reply, notes=reply.notes + notes)
