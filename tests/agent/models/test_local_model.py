"""The one provider that is tried live: the embedded server, with a small real model."""

import pytest

from abs_agent.errors import ContextOverflow
from abs_agent.models import Budget, Meter, open_model, probe
from tests.agent.models.asking import ask, tokens

NAME = "local/HuggingFaceTB/SmolLM2-135M-Instruct"


async def test_more_samples_than_slots_are_distinct_scored_counted_and_cached():
    request = ask("Write a line about the sea.", n=10, max_tokens=8, temperature=1.0)
    reply = await open_model(NAME).complete(request)
    assert len({completion.text for completion in reply.completions}) >= 9
    for completion in reply.completions:
        assert "".join(token.text for token in completion.tokens) == completion.text
    assert (reply.usage.calls, reply.usage.cost) == (2, 0)
    assert sum(len(completion.tokens) for completion in reply.completions) <= reply.usage.output_tokens <= 80
    again = await open_model(NAME).complete(request)
    assert (again.usage.reused_calls, tokens(again.usage)) == (2, tokens(reply.usage))


async def test_a_budget_below_the_prompts_bytes_is_used_since_the_server_counts_it():
    model, request = open_model(NAME), ask("The water is cold. " * 30, max_tokens=16)
    meter = Meter(Budget(max_tokens=220, max_cost=0))
    await meter.watch(model).complete(request)
    assert meter.generation.input_tokens == await model.endpoint.route.count(request.messages)
    assert tokens(meter.generation) <= 220


async def test_the_probe_finds_everything_and_an_overflow_is_recognised():
    found = await probe(open_model(NAME))
    assert (found.n, found.logprobs, found.top_logprobs, found.thinking) == (True, True, 10, False)
    with pytest.raises(ContextOverflow):
        await open_model(NAME).complete(ask("1 2 3 4 5 " * 2000))
