"""A follow-up's time outside the model against the first question's: python -m tests.speed.follow_up.

Each conversation runs in a new process, against a stand-in that answers at once. So all of a question's time
is outside the model: for the first, that is reading the file, starting the kernel and importing LiteLLM.
A second conversation in the same process shows a first question that has no import to wait for.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from abs_tasks import Conversation
from tests.scripts import py, script
from tests.standin.provider import Provider

QUESTIONS = {
    "What did the north sell?": "north = df[df['region'] == 'North']\nanswer = north['units'].sum()",
    "Now by month": "answer = north.groupby('month')['units'].sum()",
    "And the best of those?": "answer = previous.idxmax()",
    "How many units in all?": "answer = df['units'].sum()",
}


def steps(last):
    """Four different programs, so that each has to be run."""
    return [py(f"{QUESTIONS[last.rpartition('Question: ')[2]]}  # {number}") for number in range(4)]


def converse(path, address):
    times, start = [], time.perf_counter()
    with Conversation(path, model=Provider.model, api_base=address, cache=False) as chat:
        for question in QUESTIONS:
            assert chat.ask(question).status == "agreed"
            times.append(time.perf_counter() - start)
            start = time.perf_counter()
    return times


def main():
    with tempfile.TemporaryDirectory() as folder, Provider(script(steps)) as provider:
        for rows in (1_000, 1_000_000):
            random, path = np.random.default_rng(0), Path(folder, f"{rows}.csv")
            columns = {"region": ["North", "South", "East"], "month": range(1, 13), "units": range(1, 500)}
            pd.DataFrame({name: random.choice(values, rows) for name, values in columns.items()}).to_csv(
                path, index=False
            )
            command = [sys.executable, "-m", "tests.speed.follow_up", str(path), provider.api_base]
            cold, warm = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
            later = statistics.median(cold[1:] + warm[1:])
            print(
                f"{rows:,} rows: a follow-up {later:.2f} s; the first question {cold[0]:.2f} s "
                f"({later / cold[0]:.3f} x), or {warm[0]:.2f} s with no import ({later / warm[0]:.3f} x)"
            )


if __name__ == "__main__":
    if len(sys.argv) == 3:
        print(json.dumps([converse(*sys.argv[1:]) for _ in range(2)]))
    else:
        main()
