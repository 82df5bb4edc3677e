"""A busy provider is waited for aloud, and a fault loses no reply that was paid for."""

import asyncio

import anyio
import pytest

from abs_agent import Agent
from abs_agent.errors import CallFailed, ProviderError
from abs_agent.models import Completion, Meter, Reply, Usage, ready
from abs_agent.models.litellm import endpoint
from tests.agent.models.asking import Sum, ask, model_on, numbered, sum_script
from tests.standin.quirks import Quirky, ignores, refusal
from tests.standin.wire_formats import Anthropic


def out_of_credit():
    return refusal("You exceeded your current quota.", 429, code="insufficient_quota")


@pytest.mark.parametrize(("status", "cause"), [(529, "is overloaded (529)"), (503, "is unavailable (503)")])
async def test_an_outage_is_sat_out_for_about_a_minute_and_said(status, cause, monkeypatch):
    waits, notes = [], []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(endpoint, "anyio", type("Clock", (), {"sleep": sleep}))
    name = "anthropic/claude-haiku-4-5"
    with (
        Anthropic(numbered, rules=[lambda body: (status, "overloaded_error", "Overloaded")]) as server,
        pytest.raises(CallFailed, match="down or overloaded: try again later"),
    ):
        await Meter(on_note=notes.append).watch(model_on(server, name)).complete(ask())
    assert len(server.requests) == 8
    assert 50 <= sum(waits) <= 70
    assert set(notes) == {f"{name} {cause}. Trying again for about a minute."}


async def test_a_long_wait_is_said_as_it_begins():
    notes = []
    with Quirky(numbered, rules=[lambda body: refusal("Slow down.", 429, {"Retry-After": "90"})]) as server:
        with anyio.CancelScope() as scope:
            meter = Meter(on_note=lambda note: (notes.append(note), scope.cancel()))
            await meter.watch(model_on(server)).complete(ask())
    assert notes == ["openai/stand-in is limiting the rate of calls (429). Waiting 90 s, as it asks."]


async def test_a_403_that_names_a_parameter_costs_only_that_parameter():
    said = "You are not allowed to request logprobs from this model"
    with Quirky(numbered, rules=[lambda body: refusal(said, 403) if "logprobs" in body else None]) as server:
        reply = await model_on(server).complete(ask(top_logprobs=5))
    assert (reply.completions[0].text, len(server.requests)) == ("sample 0", 2)


async def test_a_deprecated_parameter_is_no_retired_model():
    said = "For this model, `temperature` is deprecated."
    with Quirky(numbered, rules=[lambda body: refusal(said) if "temperature" in body else None]) as server:
        assert (await model_on(server).complete(ask())).completions


async def test_a_search_that_ran_out_of_credit_goes_on_where_it_stopped():
    with Quirky(sum_script) as server:
        server.rules = [lambda body: out_of_credit() if server.answered else None]
        with pytest.raises(ProviderError, match=r"is spent .* Add credit.* will not be paid for again"):
            await Agent(model_on(server), profile="small").solve(Sum(1))
        server.rules = []
        result = await Agent(model_on(server), profile="small").solve(Sum(1))
    assert (result.answer, result.usage.reused_calls, result.usage.calls) == (2, 1, len(server.answered))


@pytest.mark.parametrize("in_one_request", [True, False])
async def test_replies_in_flight_are_stored_before_a_fault_ends_the_search(in_one_request):
    async def draw(model):
        requests = [ask(n=3)] if in_one_request else [ask(first_sample=number) for number in range(3)]
        async with asyncio.TaskGroup() as group:
            for request in requests:
                group.create_task(model.complete(request))

    with Quirky(numbered, rules=[ignores("n")]) as server:
        await model_on(server).complete(ask("Learn that n is ignored.", n=2))
        server.rules = [lambda body: out_of_credit() if len(server.answered) == 4 else None]
        server.latency = lambda body: 0 if len(server.requests) == 5 else 0.5
        with pytest.raises(ExceptionGroup):
            await draw(Meter().watch(model_on(server)))
        server.rules, server.latency = [], 0
        await draw(model_on(server))
    assert len(server.answered) == 2 + 3


async def test_getting_ready_sends_nothing_and_leaves_a_fault_for_the_first_call():
    class Own:
        name, is_ready = "own", False

        async def ready(self):
            self.is_ready = True

        async def complete(self, request):
            return Reply((Completion("x"),), Usage())

    await ready(Meter().watch(own := Own()))
    assert own.is_ready
    with Quirky(numbered) as server:
        await Agent(model_on(server), verifier="no-such-model").ready()
    assert not server.requests
