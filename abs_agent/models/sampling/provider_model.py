"""The Model behind a name, as the search and its meter see it."""

from dataclasses import replace

from abs_agent.errors import InputError
from abs_agent.models.limits.allowance import Allowance, PromptSizes, worst_call
from abs_agent.models.limits.prices import Price
from abs_agent.models.litellm.endpoint import Endpoint
from abs_agent.models.protocol import Reply, Request
from abs_agent.models.sampling.batch import SampleBatch
from abs_agent.models.sampling.cache import ResponseCache
from abs_agent.models.usage import Usage


class ProviderModel:
    def __init__(self, endpoint: Endpoint, cache: ResponseCache | None) -> None:
        self.endpoint, self.cache = endpoint, cache
        self.max_reply_tokens: int | None = None

    def __repr__(self) -> str:
        return f"open_model({self.name!r})"

    @property
    def name(self) -> str:
        return self.endpoint.name

    async def complete(self, request: Request) -> Reply:
        return await self.draw(request, Allowance())

    async def price(self) -> Price:
        return await self.endpoint.route.price()

    def worst_case(self, request: Request, price: Price) -> Usage:
        """A call for every sample; and, until we know whether the model thinks, a second with room to."""
        traits, request = self.endpoint.traits, self._capped(request)
        tries = [traits, replace(traits, thinks=True)] if traits.thinks is None else [traits]
        prompt = PromptSizes().bound(request.messages)
        calls = [worst_call(price, prompt, 1, tried.reply_tokens(request)) for tried in tries]
        return sum(calls * request.n, Usage())

    async def draw(self, request: Request, allowance: Allowance) -> Reply:
        if request.n < 1 or request.max_tokens < 1:
            raise InputError("A request needs n and max_tokens of at least 1.")
        return await SampleBatch(self.endpoint, self.cache, self._capped(request), allowance).run()

    def _capped(self, request: Request) -> Request:
        if not (limit := self.max_reply_tokens):
            return request
        tokens = limit if request.purpose == "generation" else min(limit, request.max_tokens)
        return replace(request, max_tokens=tokens, token_limit=limit)
