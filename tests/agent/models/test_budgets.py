import asyncio
import contextlib
import random

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abs_agent.errors import BudgetSpent, InputError
from abs_agent.models import Budget, Completion, Message, Meter, Reply, Usage
from abs_agent.models.limits.allowance import PromptSizes
from abs_agent.models.limits.prices import UNKNOWN, listed_price
from tests.agent.models.asking import ask, model_on, numbered, tokens, tokens_served
from tests.standin.provider import Provider
from tests.standin.quirks import Quirky, ignores


class Own:
    """A user's model that makes a call for each sample, and reads a token for each byte."""

    name = "own"

    def __init__(self, order=0):
        self.random = random.Random(order)
        self.at_once = self.most_at_once = 0

    async def complete(self, request):
        self.at_once += 1
        self.most_at_once = max(self.most_at_once, self.at_once)
        for _ in range(self.random.randrange(1, 20)):
            await asyncio.sleep(0)
        self.at_once -= 1
        read = len(request.messages[0].content.encode())
        written = min(request.max_tokens, 1 + read * 7 % 300)
        usage = Usage(calls=request.n, input_tokens=read * request.n, output_tokens=written * request.n)
        return Reply((Completion("x" * written),) * request.n, usage)


async def outcomes(model, requests):
    results = await asyncio.gather(*map(model.complete, requests), return_exceptions=True)
    assert all(isinstance(result, Reply | BudgetSpent) for result in results), results
    return [result.usage if isinstance(result, Reply) else str(result) for result in results]


@given(
    st.lists(
        st.builds(ask, st.text(max_size=200), n=st.integers(1, 4), max_tokens=st.integers(1, 300)),
        max_size=12,
    ),
    st.builds(Budget, max_tokens=st.integers(1, 6000), max_calls=st.none() | st.integers(1, 20)),
)
def test_no_limit_is_passed_and_the_order_of_finishing_changes_nothing(requests, budget):
    runs = []
    for order in range(3):
        meter = Meter(budget)
        runs.append(asyncio.run(outcomes(meter.watch(Own(order)), requests)))
        assert tokens(meter.generation) <= budget.max_tokens
        assert meter.generation.calls <= (budget.max_calls or 48)
    assert runs[0] == runs[1] == runs[2]


@given(st.lists(st.text("ab é", max_size=40), min_size=2, max_size=5), st.text("ab é", max_size=300))
def test_a_prompts_bound_holds_for_a_tokenizer_of_single_bytes(endings, start):
    sizes = PromptSizes()
    for ending in endings:
        messages = [Message("system", start), Message("user", ending)]
        counted = 60 + len((start + ending).encode()) + 2 * 5
        assert sizes.bound(messages) >= counted
        sizes.record(messages, counted)
        assert sizes.bound(messages) == counted


async def test_calls_that_fit_run_together():
    own = Own()
    await outcomes(Meter(Budget(max_tokens=100_000)).watch(own), [ask()] * 5)
    assert own.most_at_once == 5


async def test_a_call_waits_for_room_before_it_is_made_smaller():
    with Provider(numbered, latency=0.02) as server:
        metered = Meter(Budget(max_tokens=2500)).watch(model_on(server))
        replies = await asyncio.gather(*(metered.complete(ask(str(i), n=4)) for i in range(5)))
    assert [len(reply.completions) for reply in replies] == [4] * 5
    assert [(body["messages"][0]["content"], body["max_tokens"]) for body in server.requests] == [
        (str(i), 512) for i in range(5)
    ]


@pytest.mark.parametrize("rules", [[], [ignores("n")]])
async def test_real_calls_get_the_same_whichever_finishes_first(rules):
    runs = []
    for order in range(2):
        delays = random.Random(order)
        script = lambda messages, sample: "word " * 90  # noqa: E731
        with Quirky(script, rules=rules, latency=lambda body, d=delays: d.random() / 20) as server:
            metered = Meter(Budget(max_tokens=2600)).watch(model_on(server, cache=False))
            runs.append(await outcomes(metered, [ask(str(i), n=3, max_tokens=100) for i in range(14)]))
        assert 2400 < tokens_served(server) <= 2600
    assert runs[0] == runs[1]
    assert runs[0][-1] == "the token budget of 2600 was reached"


@pytest.mark.parametrize(("rules", "samples"), [([], 4), ([ignores("n")], 2)])
async def test_top_ups_count_against_the_call_budget(rules, samples):
    with Quirky(numbered, rules=rules) as server:
        reply = await Meter(Budget(max_calls=2)).watch(model_on(server)).complete(ask(n=4))
    assert len(reply.completions) == samples
    assert len(server.requests) <= 2


async def test_cost_follows_the_price_list_and_stops_at_the_limit():
    def half_cached(reply):
        reply["usage"]["prompt_tokens_details"] = {"cached_tokens": 2}

    with Quirky(lambda messages, sample: "word " * 200, edits=[half_cached]) as server:
        meter = Meter(Budget(max_cost=0.0005))
        metered = meter.watch(model_on(server, "openai/gpt-4o-mini"))
        results = await outcomes(metered, [ask(str(i), max_tokens=100) for i in range(12)])
    assert results[0].cached_tokens == 2
    assert results[0].cost == pytest.approx((2 * 0.15 + 2 * 0.075 + 100 * 0.6) / 1e6)
    assert results[-1] == "the cost budget of $0.0005 was reached"
    assert 0.00045 < meter.generation.cost <= 0.0005


def test_a_long_prompt_gets_the_dearer_rates():
    entry = {"input_cost_per_token": 1.0, "output_cost_per_token": 2.0}
    price = listed_price(entry | {f"{key}_above_200k_tokens": 3.0 for key in entry})
    assert (price.writing(200_000, 1).cost, price.writing(200_001, 1).cost) == (2.0, 3.0)
    assert listed_price({"input_cost_per_token": 1.0}) == UNKNOWN


@pytest.mark.parametrize("unpriced", ["openai/stand-in", "hosted_vllm/gpt-4o-mini", Own()])
async def test_a_cost_limit_is_refused_if_either_price_is_unknown(unpriced):
    with Provider(numbered) as server:
        meter = Meter(Budget(max_cost=1))
        priced = meter.watch(model_on(server, "openai/gpt-4o-mini"))
        meter.watch(model_on(server, unpriced) if isinstance(unpriced, str) else unpriced)
        with pytest.raises(InputError, match=r"price of .* is unknown"):
            await priced.complete(ask())
    assert not server.requests


async def test_two_models_share_one_budget_and_purposes_are_counted_apart():
    meter = Meter(Budget(max_calls=3))
    writer, judge = meter.watch(Own()), meter.watch(Own())
    await writer.complete(ask(n=2))
    await judge.complete(ask(purpose="verification"))
    with pytest.raises(BudgetSpent, match="the call budget of 3 was reached"):
        await writer.complete(ask())
    assert (meter.generation.calls, meter.verification.calls) == (2, 1)


async def test_cancelling_frees_the_queue_and_keeps_what_was_paid_for():
    def latency(body):
        return 0 if "n" in body or "after" in str(body) else 3600

    with Quirky(numbered, rules=[ignores("n")], latency=latency) as server:
        meter = Meter(Budget(max_calls=3))
        metered = meter.watch(model_on(server, concurrency=2))
        async with anyio.create_task_group() as group:
            group.start_soon(metered.complete, ask(n=3))
            group.start_soon(metered.complete, ask("queued"))
            while len(server.requests) < 3:  # noqa: ASYNC110
                await anyio.sleep(0.01)
            group.cancel_scope.cancel()
        assert meter.generation.calls == 1
        assert len((await metered.complete(ask("after", n=2))).completions) == 2


async def test_a_repeat_under_the_same_budget_is_the_same_and_free():
    with Quirky(lambda messages, sample: f"{sample} " + "word " * 300) as server:
        runs = []
        for _ in range(2):
            meter, texts = Meter(Budget(max_tokens=1000)), []
            metered = meter.watch(model_on(server))
            for i in range(6):
                with contextlib.suppress(BudgetSpent):
                    texts += [
                        c.text for c in (await metered.complete(ask(str(i), n=2, max_tokens=200))).completions
                    ]
            runs.append((texts, tokens(meter.generation), len(server.requests)))
    assert runs[0] == runs[1]
    assert len(runs[0][0][-1]) < len(runs[0][0][0])


async def test_missing_usage_is_estimated_and_said():
    with Quirky(numbered, edits=[lambda reply: reply.pop("usage")]) as server:
        reply = await model_on(server).complete(ask("word " * 40, n=2))
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (54, 4)
    assert reply.notes == ("openai/stand-in reported no usage, so its tokens are estimates.",)


@pytest.mark.parametrize("name", ["max_tokens", "max_cost", "max_calls", "timeout"])
@pytest.mark.parametrize("value", [-1, float("nan"), float("inf"), "5", True])
def test_a_bad_limit_is_refused(name, value):
    with pytest.raises(InputError, match=name):
        Budget(**{name: value})
