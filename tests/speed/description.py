"""The description of very wide and very long tables: python -m tests.speed.description"""

import time

import numpy as np
import pandas as pd

from abs_tasks.sources.description import describe, tokens
from abs_tasks.sources.files import Tables


def table(rows, copies):
    random = np.random.default_rng(0)
    cities = pd.array([f"City {number}" for number in range(300)], dtype="str")
    kinds = {
        "amount": random.random(rows),
        "units": random.integers(0, 99, rows),
        "city": cities.take(random.integers(0, 300, rows)),
        "customer": "C" + pd.Series(np.arange(rows)).astype("str"),
    }
    return pd.DataFrame(
        {f"{name} {copy}": values for copy in range(copies) for name, values in kinds.items()}
    )


def main():
    for rows, copies in [(1_000_000, 1), (10_000_000, 1), (10_000, 250)]:
        frame = table(rows, copies)
        began = time.perf_counter()
        text = describe(
            Tables({"df": frame}, []), "What did C9876 buy in City 77?", budget=2000, private=False
        )
        ours = time.perf_counter() - began
        frame.describe(include="all")
        theirs = time.perf_counter() - began - ours
        found = '"C9876"' in text and '"City 77"' in text
        print(
            f"{rows:,} rows, {frame.shape[1]:,} columns: {tokens(text)} tokens, values found: {found}, "
            f"{ours:.1f} s, {ours / theirs:.2f} of DataFrame.describe's time"
        )


if __name__ == "__main__":
    main()
