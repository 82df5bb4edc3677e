"""One question's use of a model, kept within the run's shared limits."""

import copy
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import anyio

from abs_agent import Agent
from abs_agent.errors import BudgetSpent, CallFailed, ContextOverflow
from abs_agent.models.limits.allowance import Allowance, Call, PromptSizes
from abs_agent.models.litellm.endpoint import Endpoint, Response
from abs_agent.models.protocol import Reply, Request
from abs_agent.models.sampling.provider_model import ProviderModel
from abs_agent.models.usage import Usage
from abs_tasks.evaluation.agenda import Pending
from abs_tasks.evaluation.ledger import Accounts

_SETTLE_SECONDS = 10


class QuestionUsage:
    """What one question drew on the accounts, and whether anything outside it cut it short."""

    def __init__(self, accounts: Accounts) -> None:
        self.accounts = accounts
        self.used = Usage()
        self.called = False
        self.cut_short: Pending | None = None

    def attach(self, agent: Agent) -> Agent:
        agent = copy.copy(agent)
        if not isinstance(agent.model, ProviderModel):
            raise TypeError("an evaluation needs a model that open_model made")
        judges_itself = agent.verifier is agent.model
        agent.model = _AccountedSampler(agent.model, self)
        if judges_itself:
            agent.verifier = agent.model
        elif isinstance(agent.verifier, ProviderModel):
            agent.verifier = _AccountedSampler(agent.verifier, self)
        return agent

    @asynccontextmanager
    async def ticket(self, usage: Callable[[], Usage] = Usage) -> AsyncIterator[str]:
        ticket = uuid.uuid4().hex
        try:
            yield ticket
        finally:
            self.used += usage()
            with anyio.move_on_after(_SETTLE_SECONDS, shield=True):
                await self.accounts.settle(ticket, usage())


class _AccountedSampler(ProviderModel):
    """A subclass, since a wrapper would hide the model's price from the question's own budget."""

    def __init__(self, model: ProviderModel, tab: QuestionUsage) -> None:
        super().__init__(_AccountedEndpoint(model.endpoint, tab), model.cache)
        self.max_reply_tokens = model.max_reply_tokens
        self._tab = tab

    async def draw(self, request: Request, allowance: Allowance) -> Reply:
        at_most = PromptSizes().bound(request.messages) + request.n * request.max_tokens
        async with self._tab.ticket(lambda: allowance.used) as ticket:
            if refusal := await self._tab.accounts.reserve(ticket, at_most):
                self._tab.cut_short = Pending("budget", refusal)
                raise BudgetSpent(refusal)
            return await super().draw(request, allowance)


class _AccountedEndpoint(Endpoint):
    def __init__(self, endpoint: Endpoint, tab: QuestionUsage) -> None:
        vars(self).update(vars(endpoint))
        self._tab = tab

    async def call(self, request: Request, call: Call) -> Response | None:
        async with self._tab.ticket() as ticket:
            self._tab.called = True
            await self._tab.accounts.take_turn(ticket)
            try:
                return await super().call(request, call)
            except CallFailed as failure:
                # A prompt that is too long will be as long next time, so it counts against the search.
                if not isinstance(failure, ContextOverflow):
                    self._tab.cut_short = self._tab.cut_short or Pending("failure", str(failure))
                raise


Tab = QuestionUsage
