"""What accounting for rows adds to a step on a million rows: python -m tests.speed.accounting [REPEATS]

Each step runs in a kernel with no probe, and in one with the probe and every check. Its best run counts.
"""

import sys
import time

import anyio
import numpy as np
import pandas as pd

from abs_sandbox import Sandbox
from abs_tasks.sources.files import read_tables
from abs_tasks.tables.pandas.steps import PandasSteps, kernel_contents

ROWS = 1_000_000
PLAIN_SETUP = "import numpy as np\nimport pandas as pd\ndf = tables['sales']"
STEPS = {
    "filter and sum": "answer = df[(df.region == 'North') & (df.amount > 50)].amount.sum()",
    "query and mean": "answer = df.query('units >= 3 and region != \"West\"').amount.mean()",
    "missing values": "answer = df.loc[df.rating > 3, 'amount'].mean() + df.rating.mean()",
    "text search": "answer = int(df['product'].str.contains('Item 1').sum())",
    "dates": "answer = df[df.day.between('2023-03-01', '2023-03-31 23:59:59')].amount.sum()",
    "group": "answer = df.groupby(['region', 'product']).agg(total=('amount', 'sum'), n=('units', 'mean'))",
    "months": "answer = df.groupby([df.day.dt.year, df.day.dt.month]).amount.sum()",
    "pivot": "answer = df.pivot_table(index='product', columns='region', values='amount', aggfunc='sum')",
    "join and group": "answer = df.merge(tables['people'], on='person').groupby('tier').amount.sum()",
    "arithmetic": "answer = (df.amount * df.units - df.amount / 10).sum()",
    "sort": "answer = df.sort_values('amount').tail(3).person.tolist()",
    "largest": "answer = df.groupby('person').amount.sum().nlargest(5)",
    "row by row": "answer = df.head(100_000).apply(lambda row: row['amount'] * row['units'], axis=1).sum()",
}
DOUBTED = {"a doubt, run again": "answer = df[df.day <= '2023-03-31'].amount.sum()"}


def make_tables():
    random = np.random.default_rng(0)
    sales = pd.DataFrame(
        {
            "person": random.integers(0, 50_000, ROWS),
            "region": random.choice(["North", "South", "East", "West"], ROWS),
            "product": random.choice([f"Item {number:03}" for number in range(200)], ROWS),
            "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 6e7, ROWS), "s"),
            "amount": random.uniform(1, 200, ROWS),
            "units": random.integers(1, 9, ROWS),
            "rating": np.where(random.random(ROWS) < 0.1, np.nan, random.integers(1, 6, ROWS)),
        }
    )
    people = pd.DataFrame({"person": range(50_000), "tier": random.choice(["a", "b", "c"], 50_000)})
    return read_tables({"sales": sales, "people": people})


async def plain(root, code):
    began = time.perf_counter()
    branch = await root.run(code, capture={"answer": "answer"})
    seconds = time.perf_counter() - began
    assert branch.outcome.ok, branch.outcome.error
    await branch.close()
    return seconds


async def accounted(root, code, steps, *, is_doubted):
    began = time.perf_counter()
    branch = await steps.run(root, code, ())
    seen = await steps.observe(branch, [code])
    seconds = time.perf_counter() - began
    assert seen.answer, seen.error
    assert bool(seen.objections) == is_doubted, seen.objections
    await branch.close()
    return seconds


async def main(repeats="7"):
    tables = make_tables()
    steps = PandasSteps(tables, "What is it?", profile="strong")
    async with (
        Sandbox(variables={"tables": dict(tables)}, setup=PLAIN_SETUP) as bare,
        Sandbox(**kernel_contents(tables)) as watched,
    ):
        for name, code in {**STEPS, **DOUBTED}.items():
            pairs = [
                (await plain(bare, code), await accounted(watched, code, steps, is_doubted=name in DOUBTED))
                for _ in range(int(repeats))
            ]
            before, after = map(min, zip(*pairs, strict=True))
            print(
                f"{name:20} {before * 1000:6.0f} ms {after * 1000:6.0f} ms {after / before - 1:+6.0%}",
                flush=True,
            )


if __name__ == "__main__":
    anyio.run(main, *sys.argv[1:])
