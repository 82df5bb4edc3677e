"""Do thousands of branches, with faults among them, leave the host as it was?

python -m tests.speed.sandbox_soak [BRANCHES]
"""

import asyncio
import gc
import random
import sys
import time
from dataclasses import dataclass

import psutil

from abs_sandbox import Sandbox
from tests.sandbox.faults import FAULTS, LIMITS, SETUP

FAULT_RATE = 0.05
TIME_LIMIT = 0.2


@dataclass(frozen=True)
class Footprint:
    megabytes: float
    descriptors: int
    processes: int


async def footprint():
    await asyncio.sleep(0.5)
    gc.collect()
    host = psutil.Process()
    return Footprint(
        round(host.memory_info().rss / 1e6, 1), host.num_fds(), len(host.children(recursive=True))
    )


async def grow(root, branches, chance, lateness):
    """A random tree, pruned to eight branches, in which every value and fault is checked."""
    live = [(root, 0)]
    for _ in range(branches):
        parent, depth = chance.choice(live)
        if chance.random() < FAULT_RATE:
            name = chance.choice(list(FAULTS))
            code, fault, _ = FAULTS[name]
            began = time.monotonic()
            child = await parent.run(code, TIME_LIMIT if fault == "timeout" else None)
            late = time.monotonic() - began - (TIME_LIMIT if fault == "timeout" else 0)
            lateness[name] = max(late, lateness.get(name, 0))
            assert child.outcome.fault == fault, (name, child.outcome)
            await child.close()
            continue
        child = await parent.run("depth += 1; open('log', 'a').write('.'); depth, len(open('log').read())")
        assert child.outcome.value == (depth + 1, depth + 1), child.outcome
        live.append((child, depth + 1))
        if len(live) > 8:
            await live.pop(chance.randrange(1, len(live)))[0].close()
    for branch, _ in live[1:]:
        await branch.close()


async def soak(branches, lateness=None):
    """The host's footprint before and after, with the sandbox still open, so that closing hides no leak."""
    lateness = {} if lateness is None else lateness
    async with Sandbox(setup=f"{SETUP}; depth = 0", limits=LIMITS) as root:
        await grow(root, 10, random.Random(0), lateness)
        before = await footprint()
        await asyncio.gather(*(grow(root, branches // 2, random.Random(seed), lateness) for seed in (1, 2)))
        return before, await footprint()


async def main(branches):
    lateness = {}
    unopened = await footprint()
    before, after = await soak(branches, lateness)
    print(f"unopened        {unopened}\nopen            {before}")
    print(f"{branches} branches   {after}\nclosed          {await footprint()}")
    print("Longest time from the time limit, or else from the start of the step, to its outcome:")
    for name, seconds in sorted(lateness.items()):
        print(f"  {name:24} {seconds:.2f} s")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000))
