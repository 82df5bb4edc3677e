"""What a caller imposes on every call made beneath it.

It travels in a context variable, so it reaches a model through any wrapper, even one that builds
its own requests or calls the model twice.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Protocol

from abs_agent.models.limits.allowance import Allowance
from abs_agent.models.limits.prices import Price
from abs_agent.models.protocol import Model, Request
from abs_agent.models.usage import Usage


class PricedModel(Model, Protocol):
    """A model that reserves an allowance from its `CallContext` for each request, and keeps within it."""

    async def price(self) -> Price: ...

    def worst_case(self, request: Request, price: Price) -> Usage: ...


Reserve = Callable[[PricedModel, Request], AbstractAsyncContextManager[Allowance]]


def unlimited(model: PricedModel, request: Request) -> AbstractAsyncContextManager[Allowance]:
    return nullcontext(Allowance())


@dataclass(frozen=True, slots=True)
class CallContext:
    reserve: Reserve = unlimited
    around_call: Callable[[], AbstractAsyncContextManager[None]] = nullcontext
    """Entered for each call to a provider, its retries included."""
    use_cache: bool = True
    notify: Callable[[str], object] = lambda text: None
    """Tells the user at once what a call is waiting for."""


_current: ContextVar[CallContext] = ContextVar("call_context")


def current_context() -> CallContext:
    return _current.get(CallContext())


@contextmanager
def call_context(**changes: Any) -> Iterator[None]:
    token = _current.set(replace(current_context(), **changes))
    try:
        yield
    finally:
        _current.reset(token)
