"""What a candidate costs at depth 4, against the bare cell and against a new kernel with replay.

python -m tests.speed.sandbox [ROWS...]
"""

import asyncio
import statistics
import sys
import time

import numpy as np
import pandas as pd
import psutil

from abs_sandbox import Sandbox

SETUP = "import numpy as np, pandas as pd"
PATH = [
    "df['revenue'] = df.price * df.units",
    "df['month'] = df.day.dt.month",
    "by_region = df.groupby('region').revenue.sum()",
]
CELL = "df['share'] = df.revenue / df.groupby('region').revenue.transform('sum')"
ROUNDS, CANDIDATES_PER_ROUND, LIVE = 3, 7, 40


def make_table(rows):
    chance = np.random.default_rng(0)

    def words(*choices):
        return pd.Series(choices).take(chance.integers(len(choices), size=rows)).array

    return pd.DataFrame(
        {
            "order": np.arange(rows),
            "day": np.datetime64("2024-01-01", "us") + chance.integers(365, size=rows).astype("m8[D]"),
            "region": words("north", "south", "east", "west"),
            "product": words(*(f"product {number}" for number in range(200))),
            "customer": chance.integers(50_000, size=rows),
            "units": chance.integers(1, 20, size=rows),
            "price": chance.random(rows) * 100,
            "discount": chance.random(rows),
        }
    )


def megabytes():
    """The proportional set size of everything below this process, in which a shared page counts once."""
    return sum(child.memory_full_info().pss for child in psutil.Process().children(recursive=True)) / 1e6


async def timed(awaitable):
    began = time.perf_counter()
    await awaitable
    return time.perf_counter() - began


async def follow(branch, steps):
    for step in steps:
        parent, branch = branch, await branch.run(step)
        assert branch.outcome.ok, branch.outcome.error
        await parent.close()
    return branch


async def candidate(parent):
    child = await parent.run(CELL)
    assert child.outcome.ok, child.outcome.error
    await child.close()


async def new_kernel(table):
    """One unconfined kernel that loads the table and runs the whole path in itself, with no fork."""
    began = time.perf_counter()
    async with Sandbox(variables={"df": table}, setup="\n".join([SETUP, *PATH, CELL]), confinement="none"):
        return time.perf_counter() - began


def bare_cell(namespace):
    began = time.perf_counter()
    exec(CELL, namespace)
    seconds = time.perf_counter() - began
    del namespace["df"]["share"]
    return seconds


async def measure(rows):
    table = make_table(rows)
    namespace = {"df": table.copy()}
    exec("\n".join(PATH), namespace)
    bare, forked, replayed = [], [], []
    began = time.perf_counter()
    async with Sandbox(variables={"df": table}, setup=SETUP) as root:
        entry, alone = time.perf_counter() - began, megabytes()
        parent = await follow(root, PATH)
        for _ in range(ROUNDS):
            replayed.append(await new_kernel(table))
            for _ in range(CANDIDATES_PER_ROUND):
                bare.append(bare_cell(namespace))
                forked.append(await timed(candidate(parent)))
        live = await asyncio.gather(*(parent.run(CELL) for _ in range(LIVE)))
        assert all(branch.outcome.ok for branch in live)
        await asyncio.sleep(0.5)
        together = megabytes()
    cell, fork, replay = (statistics.median(times) * 1000 for times in (bare, forked, replayed))
    print(
        f"{rows:,} rows, {table.memory_usage(deep=True).sum() / 1e6:.0f} MB, entered in {entry:.2f} s\n"
        f"  bare cell {cell:.1f} ms, candidate {fork:.1f} ms, new kernel with replay {replay:.0f} ms\n"
        f"  candidate / bare cell {fork / cell:.2f}, candidate / new kernel {fork / replay:.3f}\n"
        f"  root {alone:.0f} MB, with {LIVE} branches {together:.0f} MB, ratio {together / alone:.2f}",
        flush=True,
    )


async def main(sizes):
    sandbox = Sandbox()
    async with sandbox:
        print(f"back end {sandbox.backend}, confinement {sandbox.confinement}")
    for rows in sizes:
        await measure(rows)


if __name__ == "__main__":
    asyncio.run(main([int(rows) for rows in sys.argv[1:]] or [1_000, 1_000_000, 10_000_000]))
