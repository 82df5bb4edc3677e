"""A user's wrapper keeps its model's price and budget, however it is written."""

import asyncio
from dataclasses import dataclass, replace

import pytest

from abs_agent import Agent
from abs_agent.errors import BudgetSpent, InputError
from abs_agent.models import Budget, Completion, Meter, Reply, Request, Usage, probe
from tests.agent.models.asking import Sum, ask, model_on, numbered, sum_script, tokens, tokens_served
from tests.standin.quirks import Quirky

PRICED = "openai/gpt-4.1"


class Plain:
    def __init__(self, inner, seen):
        self.inner, self.seen, self.name = inner, seen, inner.name

    async def complete(self, request):
        self.seen.append(request)
        return await self.inner.complete(request)


class Forwarding(Plain):
    def __getattr__(self, name):
        return getattr(self.inner, name)


@dataclass(slots=True)
class Renamed:
    inner: object
    seen: list
    name: str = "logged"

    async def complete(self, request):
        self.seen.append(request)
        return await self.inner.complete(request)


def closure(inner, seen):
    class Wrapper:
        name = inner.name

        async def complete(self, request):
            seen.append(request)
            return await inner.complete(request)

    return Wrapper()


def nested(inner, seen):
    return Forwarding(Renamed(inner, seen), [])


@pytest.mark.parametrize("wrap", [Plain, Forwarding, Renamed, closure, nested])
@pytest.mark.parametrize("max_cost", [1.0, 0.002])
async def test_a_wrapped_model_spends_what_the_bare_one_does(wrap, max_cost):
    seen, results = [], []
    for wrapped in (False, True):
        with Quirky(sum_script) as server:
            model = model_on(server, PRICED)
            agent = Agent(wrap(model, seen) if wrapped else model, budget=Budget(max_cost=max_cost))
            results.append(await agent.solve(Sum(41)))
    bare, through = results
    assert 0 < through.usage.cost == bare.usage.cost <= max_cost
    assert tokens(through.usage) == tokens_served(server)
    assert through.answer == bare.answer
    asked = {request.messages[-1].content for request in seen}
    assert asked >= {body["messages"][-1]["content"] for body in server.requests}


async def test_a_wrapper_that_asks_twice_in_its_own_words_is_counted_and_limited():
    class Twice(Plain):
        async def complete(self, request):
            rebuilt = Request(request.messages, max_tokens=8)
            asked = (self.inner.complete(replace(rebuilt, seed=seed)) for seed in (1, 2))
            first, second = await asyncio.gather(*asked, return_exceptions=True)
            if isinstance(second, Exception):
                raise second
            return first

    with Quirky(numbered) as server:
        meter = Meter(Budget(max_calls=3))
        metered = meter.watch(Twice(model_on(server), []))
        await metered.complete(ask("one"))
        with pytest.raises(BudgetSpent):
            await metered.complete(ask("two"))
    assert meter.generation.calls == len(server.requests) == 3


async def test_what_a_wrapper_answers_itself_counts_too():
    class Canned(Plain):
        async def complete(self, request):
            return Reply((Completion("canned"),), Usage(calls=1, output_tokens=60))

    with Quirky(numbered) as server:
        meter = Meter(Budget(max_tokens=50))
        metered = meter.watch(Canned(model_on(server), []))
        await metered.complete(ask())
        with pytest.raises(BudgetSpent):
            await metered.complete(ask())
    assert meter.generation.output_tokens == 60


async def test_a_cost_limit_is_refused_if_one_of_a_wrappers_models_has_no_price():
    with Quirky(numbered) as server:
        wrapper = Plain(model_on(server, PRICED), [])
        wrapper.fallbacks = [model_on(server, "openai/unlisted")]
        with pytest.raises(InputError, match="price of openai/unlisted is unknown"):
            await Meter(Budget(max_cost=1)).watch(wrapper).complete(ask())
    assert not server.requests


async def test_the_probe_sees_through_a_wrapper_and_past_the_cache():
    with Quirky(numbered) as server:
        wrapper = Renamed(model_on(server, PRICED), [])
        found = [await probe(wrapper), await probe(wrapper)][1]
    assert (found.price_known, found.seed, len(server.requests)) == (True, True, 4)
