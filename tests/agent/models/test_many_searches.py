"""Two hundred searches at once, against a provider that fails three calls in ten."""

import asyncio
import re
import time
from collections import Counter

import pandas as pd
import psutil

from abs_agent import Agent
from abs_agent.errors import CallFailed
from abs_agent.models import Budget
from abs_agent.models.litellm import endpoint
from abs_agent.models.litellm.library import IDLE_SECONDS
from abs_tasks import TableQuestion
from tests.agent.models.asking import Sum, ask, model_on, sum_script, tokens, tokens_served
from tests.scripts import is_verdict
from tests.standin.faulty import FAULTS, Faulty
from tests.standin.provider import Say

BUDGETS = [
    Budget(),
    Budget(max_tokens=600),
    Budget(max_tokens=5000),
    Budget(max_calls=3),
    Budget(max_cost=0.0001),
    Budget(timeout=3),
]
TABLES = range(0, 24, 6)
AT_ONCE = 32


def script(messages, sample):
    prompt = "\n".join(message["content"] for message in messages)
    if "Warm up" in prompt:
        return "Warm."
    if not (asked := re.search(r"total of x, plus (\d+)", prompt)):
        return sum_script(messages, sample)
    if is_verdict(messages):
        return Say("yes", p_yes=0.9)
    return f"```python\nanswer = int(df['x'].sum()) + {asked[1]}\n```"


def task(number):
    if number in TABLES:
        return TableQuestion(pd.DataFrame({"x": [3, -2]}), f"What is the total of x, plus {number}?")
    return Sum(number)


def leftovers(server, tasks, children):
    me = psutil.Process()
    return {
        "tasks": asyncio.all_tasks() - tasks,
        "sockets": [c for c in me.net_connections("tcp") if c.raddr and c.raddr.port == server.port],
        "processes": set(me.children(recursive=True)) - children,
    }


async def test_all_end_with_an_answer_or_a_reason_within_budget_and_leave_nothing(monkeypatch):
    backoff = endpoint._backoff
    monkeypatch.setattr(endpoint, "_backoff", lambda state: backoff(state) / 10)
    tasks, children = asyncio.all_tasks(), set(psutil.Process().children(recursive=True))

    async def search(number):
        budget = BUDGETS[number % len(BUDGETS)]
        try:
            return await Agent(model=model, budget=budget).solve(task(number))
        except CallFailed as failure:
            return failure

    with Faulty(script) as server:
        # Only a hang may time out, so the limit follows what this machine needs for a full load of calls.
        uncached = model_on(server, "openai/gpt-4o-mini", cache=False)
        await uncached.complete(ask("Warm up"))
        started = time.monotonic()
        await asyncio.gather(*(uncached.complete(ask("Warm up")) for _ in range(AT_ONCE)))
        monkeypatch.setenv("ABS_CALL_TIMEOUT", str(max(2, 3 * (time.monotonic() - started))))
        model = model_on(server, "openai/gpt-4o-mini", concurrency=AT_ONCE)
        server.requests.clear()
        server.rate = 0.3
        results = await asyncio.gather(*map(search, range(200)))

        ends = Counter()
        for number, result in enumerate(results):
            budget = BUDGETS[number % len(BUDGETS)]
            if isinstance(result, CallFailed):
                assert "Try again" in str(result)
                ends["failed"] += 1
                continue
            assert result.answer is not None or result.reason
            assert tokens(result.usage) <= (budget.max_tokens or 10**6)
            assert result.usage.calls <= (budget.max_calls or 10**6)
            assert result.usage.cost <= (budget.max_cost or 1)
            ends["right" if result.answer == number + 1 else "other" if result.answer else "unanswered"] += 1
        print(dict(ends), f"{server.faults.total()} of {len(server.requests)} attempts failed")

        assert set(server.faults) == set(FAULTS)
        unlimited = [results[number] for number in range(0, 200, len(BUDGETS))]
        assert sum(getattr(result, "answer", None) is not None for result in unlimited) >= 0.9 * len(
            unlimited
        )
        assert any(getattr(results[number], "answer", None) == number + 1 for number in TABLES)
        # A reply can be written and then cancelled on its way, so the server's count is an upper bound.
        counted = sum(tokens(result.usage) for result in results if not isinstance(result, CallFailed))
        assert 0 < counted <= tokens_served(server)

        # Idle connections are kept for a few seconds.
        for _ in range(int(10 * IDLE_SECONDS)):
            if not any((left := leftovers(server, tasks, children)).values()):
                break
            await asyncio.sleep(1)
        assert left == {"tasks": set(), "sockets": [], "processes": set()}
