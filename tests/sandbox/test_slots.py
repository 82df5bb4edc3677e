import asyncio
import random
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

from abs_sandbox import Sandbox, SandboxError
from abs_sandbox.slots import sandbox_slot, step_slot


def test_one_bound_holds_across_event_loops_and_cancellations(monkeypatch):
    monkeypatch.setenv("ABS_SANDBOX_STEPS", "3")
    inside, counts = set(), []

    async def visit(patience):
        with anyio.move_on_after(patience):
            async with step_slot():
                inside.add(visitor := object())
                try:
                    counts.append(len(inside))
                    await anyio.sleep(0.001)
                finally:
                    inside.remove(visitor)

    async def crowd(seed):
        choices = random.Random(seed).choices([0, 0.001, 0.01, None], k=100)
        await asyncio.gather(*map(visit, choices))

    async def take_every_turn():
        with anyio.fail_after(10):
            async with step_slot(), step_slot(), step_slot():
                pass

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda seed: asyncio.run(crowd(seed)), range(8)))
    assert max(counts) == 3
    asyncio.run(take_every_turn())


async def test_200_tasks_that_nest_sandboxes_keep_the_bound_and_finish(monkeypatch):
    monkeypatch.setenv("ABS_SANDBOX_KERNELS", "3")
    inside, counts = set(), []

    async def search(number):
        async with sandbox_slot():
            inside.add(number)
            counts.append(len(inside))
            await anyio.sleep(0.001)
            async with sandbox_slot(), step_slot():
                inside.remove(number)

    await asyncio.gather(*map(search, range(200)))
    assert (len(counts), max(counts)) == (200, 3)


def test_sandboxes_in_two_event_loops_take_turns(monkeypatch):
    monkeypatch.setenv("ABS_SANDBOX_KERNELS", "1")

    async def open_between():
        async with Sandbox(setup="import time; began = time.time()") as root:
            return (await root.run("time.sleep(0.3); began, time.time()")).outcome.value

    with ThreadPoolExecutor(2) as threads:
        first, second = sorted(threads.map(lambda _: asyncio.run(open_between()), range(2)))
    assert first[1] < second[0]


async def test_waiting_for_a_turn_is_not_counted_against_a_step(monkeypatch):
    monkeypatch.setenv("ABS_SANDBOX_STEPS", "1")
    async with Sandbox(setup="import time") as root:
        slow, quick = await asyncio.gather(root.run("time.sleep(3); time.time()"), root.run("time.time()", 2))
    assert quick.outcome.value > slow.outcome.value


async def test_a_bad_bound_is_refused(monkeypatch):
    monkeypatch.setenv("ABS_SANDBOX_KERNELS", "0")
    with pytest.raises(SandboxError, match="ABS_SANDBOX_KERNELS must be"):
        await Sandbox().__aenter__()
