"""What the engine adds to a provider's own time and memory.

    python -m tests.speed.providers [one] [many] [memory] [help]

The provider is a stand-in in another process that answers every call after one second. The response cache
is on and starts empty. LiteLLM is imported, and has made a call, before any clock starts.
"""

import asyncio
import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import psutil

from abs_agent import Agent, BeamSearch
from abs_agent.models.litellm import library
from tests.agent.models.asking import Sum, sum_script
from tests.scripts import WIDE
from tests.standin.provider import Provider

LATENCY = 1.0
# Unlisted, so that it takes every parameter and gives several samples in a call.
MODEL = Provider.model


def script(messages, sample):
    return sum_script(messages, 0 if "It is easy." in messages[-1]["content"] else sample)


def serve(pipe):
    with Provider(script, latency=LATENCY) as server:
        pipe.send(server.api_base)
        while pipe.recv():
            pipe.send(server.requests)
            server.requests.clear()


@contextmanager
def provider():
    """The stand-in's address, and a function that gives the requests since it was last called."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=serve, args=(theirs,), daemon=True)
    process.start()
    try:
        yield ours.recv(), lambda: ours.send(True) or ours.recv()
    finally:
        ours.send(False)
        process.join()


def chains(requests):
    """For each search, its requests in the stages that must follow one another: draw, judge, draw, judge."""
    searches = defaultdict(lambda: defaultdict(list))
    for body in requests:
        prompt = body["messages"][-1]["content"]
        judging = "Is this step correct?" in prompt
        stage = prompt.count("Count on") + ("Step to judge: Answer" in prompt), not judging
        searches[prompt.partition("?")[0]][stage].append(body)
    return [[stages[stage] for stage in sorted(stages)] for stages in searches.values()]


async def timed(*work):
    gc.collect()
    started = time.perf_counter()
    results = await asyncio.gather(*work)
    return time.perf_counter() - started, results


async def one(base, taken):
    for number, (name, method) in enumerate((("adaptive", BeamSearch(**WIDE)), ("paper", "paper")), 1):
        seconds, _ = await timed(
            Agent(MODEL, api_base=base, profile="small", method=method).solve(Sum(number))
        )
        (chain,) = chains(taken())
        path = len(chain) * LATENCY
        print(
            f"one {name} search, {sum(map(len, chain))} calls: {seconds:.2f} s for a critical path of "
            f"{path:.0f} s, ratio {seconds / path:.3f} (target 1.1)"
        )


async def many(base, taken):
    litellm = await library.load()

    def send(body):
        return litellm.acompletion(**body | {"model": MODEL}, api_base=base, api_key="none", max_retries=0)

    async def bare(chain):
        for stage in chain:
            await asyncio.gather(*map(send, stage))

    for start in (1000, 2000, 3000):
        agent = Agent(MODEL, api_base=base, profile="small", method=BeamSearch(**WIDE))
        ours, results = await timed(*(agent.solve(Sum(n)) for n in range(start, start + 100)))
        assert [result.answer for result in results] == list(range(start + 1, start + 101))
        requests = taken()
        await send(requests[0])
        theirs, _ = await timed(*map(bare, chains(requests)))
        taken()
        print(
            f"100 searches, {len(requests)} calls: {ours:.2f} s, bare LiteLLM {theirs:.2f} s, "
            f"ratio {ours / theirs:.2f} (target 1.25)"
        )


async def memory(base, taken):
    agent, sizes = (
        Agent(MODEL, api_base=base, profile="small", method=BeamSearch(**WIDE)),
        {},
    )

    async def search(number):
        task = Sum(number)
        # To keep the run short, nine searches in ten agree in one call. The tenth takes seven.
        if number % 10:
            task.statement += " Count on. It is easy."
        assert (await agent.solve(task)).answer == number + 1

    for done in range(200, 2001, 200):
        await asyncio.gather(*map(search, range(10_000 + done, 10_200 + done)))
        gc.collect()
        sizes[done] = psutil.Process().memory_info().rss / 2**20
    print(f"2,000 searches, 200 at once, {len(taken())} calls")
    print("MiB resident after each 200 searches:", *(f"{size:.0f}" for size in sizes.values()))
    print(f"memory after 2,000 searches over that after 200: ratio {sizes[2000] / sizes[200]:.3f}")


def help_time():
    def fastest(*command):
        def once():
            started = time.perf_counter()
            subprocess.run(command, env=offline, check=True, stdout=subprocess.DEVNULL)
            return time.perf_counter() - started

        return min(once() for _ in range(3))

    offline = os.environ | {"LITELLM_OFFLINE_MODE": "true", "LITELLM_MODE": "PRODUCTION"}
    ours = fastest(Path(sys.executable).with_name("abs-agent"), "--help")
    theirs = fastest(sys.executable, "-c", "import litellm")
    print(f"--help: {ours:.2f} s, importing LiteLLM {theirs:.2f} s, ratio {ours / theirs:.3f} (target 0.1)")


async def against_the_provider(benchmarks):
    with provider() as (base, taken):
        await Agent(MODEL, api_base=base, profile="small", method="greedy").solve(Sum(0))
        for benchmark in benchmarks:
            taken()
            await benchmark(base, taken)


def main(names):
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"ABS_CACHE_DIR": folder, "OPENAI_API_KEY": "none"}
        if chosen := [benchmark for benchmark in (one, many, memory) if benchmark.__name__ in names]:
            asyncio.run(against_the_provider(chosen))
    if "help" in names:
        help_time()


if __name__ == "__main__":
    main(sys.argv[1:] or ["one", "many", "memory", "help"])
