"""How many tokens each reply of a search may take."""

from dataclasses import replace

from abs_agent.models.protocol import Model, Reply, Request
from abs_agent.models.wrapping import ModelWrapper, budgeted


class FixedRoom(ModelWrapper):
    """Gives every step the user's limit. A verdict keeps its few tokens."""

    def __init__(self, model: Model, limit: int) -> None:
        super().__init__(budgeted(model))
        self._limit = limit

    async def complete(self, request: Request) -> Reply:
        tokens = self._limit if request.purpose == "generation" else min(self._limit, request.max_tokens)
        return await self.model.complete(replace(request, max_tokens=tokens, token_limit=self._limit))
