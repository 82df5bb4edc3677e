"""Many searches at once, each with its own sandbox: how many kernels, and how much memory, at the peak?

python -m tests.speed.sandbox_crowd [SEARCHES]
"""

import asyncio
import contextlib
import sys
import time

import psutil

from abs_sandbox import Sandbox

MODEL_SECONDS = 2


async def search(number, open_now):
    async with Sandbox(variables={"number": number}) as root:
        open_now.add(number)
        await asyncio.sleep(MODEL_SECONDS)
        children = await asyncio.gather(*(root.run(f"number + {offset}") for offset in range(4)))
        assert [child.outcome.value for child in children] == [number + offset for offset in range(4)]
        open_now.remove(number)


def megabytes():
    total = 0
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


async def main(searches):
    open_now, most_open, most_memory = set(), 0, 0
    began = time.perf_counter()
    crowd = asyncio.gather(*(search(number, open_now) for number in range(searches)))
    while not crowd.done():
        most_open, most_memory = max(most_open, len(open_now)), max(most_memory, megabytes())
        await asyncio.wait([crowd], timeout=1)
    await crowd
    print(
        f"{searches} searches in {time.perf_counter() - began:.0f} s: at most {most_open} sandboxes open, "
        f"{most_memory:.0f} MB; {len(psutil.Process().children())} processes left"
    )


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 200))
