import asyncio

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abs_agent.errors import InputError
from abs_agent.models.usage import Usage
from abs_tasks.evaluation.budget import RunBudget
from abs_tasks.evaluation.options import RunLimits


@given(st.lists(st.integers(1, 50), min_size=1, max_size=30), st.integers(1, 600), st.booleans())
def test_a_total_is_used_up_and_passed_by_one_request_at_most(sizes, total, in_dollars):
    limits = RunLimits(total_cost=total / 8) if in_dollars else RunLimits(total_tokens=total)
    budget = RunBudget(limits, Usage())

    async def request(ticket, size):
        refusal = await budget.reserve(ticket, size + 5)
        for _ in range(size % 4):
            await anyio.lowlevel.checkpoint()
        await budget.settle(ticket, Usage() if refusal else Usage(1, output_tokens=size, cost=size / 8))

    async def all_at_once():
        async with anyio.create_task_group() as group:
            for ticket, size in enumerate(sizes):
                group.start_soon(request, str(ticket), size)

    anyio.run(all_at_once)
    assert min(total, sum(sizes)) <= budget.spent.output_tokens < total + max(sizes)


@given(st.lists(st.integers(1, 50), min_size=1, max_size=30), st.integers(1, 600))
def test_a_cost_is_never_passed_and_only_what_cannot_fit_is_refused(sizes, total):
    budget, refused = RunBudget(RunLimits(total_cost=total), Usage()), []

    async def request(ticket, size):
        if refusal := await budget.reserve(ticket, 1, size + 5):
            refused.append(size + 5)
        for _ in range(size % 4):
            await anyio.lowlevel.checkpoint()
        await budget.settle(ticket, Usage() if refusal else Usage(1, cost=size))

    async def all_at_once():
        await asyncio.gather(*(request(str(ticket), size) for ticket, size in enumerate(sizes)))

    anyio.run(all_at_once)
    assert budget.spent.cost <= total
    assert all(budget.spent.cost + most > total for most in refused)


async def test_a_lost_workers_turn_goes_to_the_next_in_line():
    budget, admitted = RunBudget(RunLimits(max_concurrent_calls=1), Usage()), []

    async def call(ticket):
        await budget.start_call(ticket)
        admitted.append(ticket)

    async with anyio.create_task_group() as group:
        group.start_soon(call, "lost 1")
        group.start_soon(call, "alive 1")
        await anyio.wait_all_tasks_blocked()
        assert admitted == ["lost 1"]
        budget.forget("lost ")
    assert admitted == ["lost 1", "alive 1"]


async def test_a_settlement_that_overtakes_its_request_holds_no_turn():
    budget = RunBudget(RunLimits(max_concurrent_calls=1), Usage())
    await budget.settle("cancelled", Usage())
    await budget.start_call("cancelled")
    with anyio.move_on_after(5) as wait:
        await budget.start_call("next")
    assert not wait.cancelled_caught


def test_a_cost_limit_is_not_ignored_when_the_price_is_unknown():
    assert "--total-tokens" in RunBudget(RunLimits(total_cost=1), Usage(cost=None)).refusal()


@pytest.mark.parametrize(
    "limit", [{"total_cost": float("nan")}, {"total_tokens": 0}, {"max_concurrent_calls": -1}]
)
def test_a_limit_must_be_above_zero(limit):
    with pytest.raises(InputError, match="must be a number above 0"):
        RunLimits(**limit)
