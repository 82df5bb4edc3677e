"""Time and memory of read_tables against pandas.read_csv: python -m tests.speed.reading [ROWS].

Every load runs in a new process. Memory is the rise of its peak resident size over what the imports took.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from abs_tasks.sources.files import read_tables

REPEATS = 3
# pandas is told the messy file's dialect and title rows. It leaves the money, percents and dates as text.
PANDAS_OPTIONS = {"clean": {}, "messy": {"sep": ";", "skiprows": 3, "encoding": "cp1252", "decimal": ","}}


def write_files(folder, rows):
    """A clean and a messy file of the same sales, and the sum of their amounts."""
    random = np.random.default_rng(0)
    days = pd.date_range("2020-01-01", periods=1500)
    day, cents = random.integers(0, len(days), rows), random.integers(-50_000, 900_000, rows)
    clean = pd.DataFrame(
        {
            "order": np.arange(1, rows + 1),
            "date": days.strftime("%Y-%m-%d")[day],
            "city": random.choice(["Köln", "Lyon", "Porto", "Leeds", "Málaga", "Zürich"], rows),
            "customer": [f"C{number:06}" for number in random.integers(0, 200_000, rows)],
            "units": random.integers(1, 500, rows),
            "amount": cents / 100,
            "discount": random.integers(0, 400, rows) / 10,
        }
    )
    clean.to_csv(folder / f"clean-{rows}.csv", index=False)
    clean.to_json(folder / f"clean-{rows}.json", orient="records")
    swap = str.maketrans(",.", ".,")
    messy = clean.assign(
        date=days.strftime("%d/%m/%Y")[day],
        units=np.where(random.random(rows) < 0.02, "N/A", clean["units"].astype(str)),
        amount=[(f"{v:,.2f} €" if v >= 0 else f"({-v:,.2f} €)").translate(swap) for v in clean["amount"]],
        discount=[f"{value}%".translate(swap) for value in clean["discount"]],
    )
    total = f"{cents.sum() / 100:,.2f} €".translate(swap)
    with (folder / f"messy-{rows}.csv").open("w", encoding="cp1252", newline="") as file:
        file.write("Sales report\nAll regions\n\n")
        messy.to_csv(file, sep=";", index=False)
        file.write(f"Total;;;;;{total};\n\nSource: order book\n")
    return cents.sum() / 100


def resident(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def load_once(reader, path):
    before, start = resident("VmRSS"), time.perf_counter()
    if reader == "pandas":
        frame = pd.read_csv(path, **PANDAS_OPTIONS[path.stem.split("-")[0]])
    else:
        frame = read_tables(path)[path.stem]
    cost = {"seconds": time.perf_counter() - start, "megabytes": resident("VmHWM") - before}
    print(
        json.dumps(cost | {"rows": len(frame), "sum": None if reader == "pandas" else frame["amount"].sum()})
    )


def measure(reader, path):
    command = [sys.executable, "-m", "tests.speed.reading", reader, str(path)]
    runs = [
        json.loads(subprocess.run(command, check=True, capture_output=True).stdout) for _ in range(REPEATS)
    ]
    return sorted(runs, key=lambda run: run["seconds"])[REPEATS // 2]


def main(rows):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        total = write_files(folder, rows)
        write_files(folder, rows // 10)
        for kind in PANDAS_OPTIONS:
            ours, theirs = (measure(reader, folder / f"{kind}-{rows}.csv") for reader in ("ours", "pandas"))
            tenth = measure("ours", folder / f"{kind}-{rows // 10}.csv")
            assert ours["rows"] == rows
            assert abs(ours["sum"] - total) < 0.01
            for unit in ("seconds", "megabytes"):
                print(
                    f"{kind}, {rows:,} rows: {ours[unit]:.2f} {unit}, "
                    f"{ours[unit] / theirs[unit]:.2f} x pandas "
                    f"({theirs[unit]:.2f}), {ours[unit] / tenth[unit]:.1f} x a tenth of the rows"
                )
        path = folder / f"clean-{rows}.json"
        ours, size = measure("ours", path), path.stat().st_size / 2**20
        assert abs(ours["sum"] - total) < 0.01
        print(
            f"JSON, {size:.0f} MB: {ours['seconds']:.1f} seconds, {ours['megabytes'] / size:.1f} x its size"
        )


if __name__ == "__main__":
    if len(sys.argv) == 3:
        load_once(sys.argv[1], Path(sys.argv[2]))
    else:
        main(int(sys.argv[1]) if len(sys.argv) == 2 else 1_000_000)
