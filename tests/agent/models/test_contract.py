"""What every provider must give, through real LiteLLM, whatever it lacks."""

import math
from dataclasses import replace

import pytest

from abs_agent import Agent
from abs_agent.errors import BudgetSpent
from abs_agent.models import Budget, Message, Meter, Request, open_model, probe
from tests.agent.models.asking import Sum, sum_script, tokens, tokens_served
from tests.standin.catalogue import CASES
from tests.standin.provider import Say

STEP = Request(
    (Message("system", "Be brief."), Message("user", "Step?")), n=4, max_tokens=12, stop=("\n\n", "END")
)
VERDICT = Request((Message("user", "Right?"),), temperature=0, max_tokens=4, top_logprobs=10)


def script(messages, sample):
    asked = messages[-1]["content"]
    if "Right?" in asked or "yes or no" in asked:
        return Say("yes", p_yes=0.8)
    if "Ramble" in asked:
        return "on " * 6000
    return "" if "Nothing" in asked else Say(f"Step number {sample}.\n\nAnd more", logprob=-0.25)


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


@pytest.fixture
def server(case):
    with case.server(script) as running:
        yield running


@pytest.fixture
def model(case, server):
    return open_model(case.model, api_base=server.api_base, api_key="stand-in-key")


async def test_four_distinct_samples_cut_at_the_stop_and_counted(case, server, model):
    reply = await model.complete(STEP)
    assert len({completion.text for completion in reply.completions}) == 4
    for completion in reply.completions:
        assert completion.text.startswith("Step number ")
        assert completion.text.endswith(".")
        assert not completion.cut_off
        if case.logprobs:
            assert "".join(token.text for token in completion.tokens) == completion.text
            assert [token.logprob for token in completion.tokens] == pytest.approx([-0.25] * 3)
        else:
            assert completion.tokens is None
    assert reply.usage.calls == len(server.answered)
    assert reply.usage.input_tokens + reply.usage.output_tokens == tokens_served(server)
    notes = " ".join(reply.notes)
    assert ("no log-probabilities" in notes) != case.logprobs
    assert ("no temperature" in notes) != case.temperature
    assert ("thinks before" in notes) == case.thinks
    assert ("several calls" in notes) == (case.calls > 1)

    # What was learnt holds for the next search too, and a repeat is free and the same.
    await model.complete(replace(STEP, seed=1))
    sent = len(server.requests)
    other = open_model(case.model, api_base=server.api_base, api_key="stand-in-key")
    await other.complete(replace(STEP, first_sample=4))
    assert len(server.requests) - sent == case.calls
    again = await other.complete(STEP)
    assert len(server.requests) - sent == case.calls
    assert again.completions == tuple(replace(completion, reused=True) for completion in reply.completions)
    assert again.usage == replace(reply.usage, reused_calls=reply.usage.calls)
    assert again.notes == reply.notes


async def test_a_verdict_fits_four_tokens_and_the_probe_tells_the_truth(case, model):
    (verdict,) = (await model.complete(VERDICT)).completions
    assert verdict.text == "yes"
    if case.logprobs:
        odds = {word: math.exp(logprob) for word, logprob in verdict.tokens[0].alternatives}
        assert odds == pytest.approx({"yes": 0.8, "no": 0.2})
    found = await probe(model)
    assert (found.logprobs, found.temperature, found.thinking) == (
        case.logprobs,
        case.temperature,
        case.thinks,
    )
    assert found.n == (case.calls < 4)
    assert found.top_logprobs == (2 if case.logprobs else 0)


async def test_cut_off_and_empty_replies_are_told_apart(model):
    (silence,) = (await model.complete(Request((Message("user", "Nothing"),), max_tokens=40))).completions
    assert (silence.text, silence.cut_off) == ("", False)
    (ramble,) = (await model.complete(Request((Message("user", "Ramble"),), max_tokens=20))).completions
    assert ramble.cut_off
    assert ramble.text.startswith("on on")


async def test_a_budget_holds_while_quirks_are_being_found(server, model):
    meter = Meter(Budget(max_tokens=400))
    metered = meter.watch(model)
    with pytest.raises(BudgetSpent, match="the token budget of 400 was reached"):
        for seed in range(20):
            await metered.complete(Request((Message("user", "Ramble"),), n=3, max_tokens=60, seed=seed))
    assert 250 <= tokens_served(server) <= 400
    assert meter.generation.input_tokens + meter.generation.output_tokens == tokens_served(server)


async def test_a_whole_search_is_right_and_says_how_it_scored(case):
    with case.server(sum_script) as server:
        agent = Agent(model=case.model, api_base=server.api_base, api_key="stand-in-key")
        result = await agent.solve(Sum(41))
    assert result.answer == 42
    modes = ("logprobs", "logprobs") if case.logprobs else ("sample share", "written")
    assert (result.scoring.generation, result.scoring.verification) == modes
    assert tokens(result.usage) == tokens_served(server)
