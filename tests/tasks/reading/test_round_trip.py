"""Random clean tables, written by pandas, openpyxl and pyarrow, come back with every record and value."""

import random

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

from abs_tasks.sources.files import read_tables
from tests.tasks.reading.results import workbook

LABELS = [
    "Total Energies",
    "Total Wine & More",
    "Sum 41",
    "All Saints",
    "Mean Machine",
    "World",
    "Net profit",
]
LABELS += ["Printed bag", "Note pad", "NA", "None", "Source Code", "Smith, Jo", "a;b", '5" pipe', "'t Hooft"]
LABELS += ["Page 3", "#1 Fan", "Zürich", "東京", "Key West", "Opening night", "Acme", "Birch", "Cove"]
COLUMNS = {
    "Maker": lambda pick: pick.choice(LABELS),
    "Zip": lambda pick: f"0{pick.randrange(10**4):04}",
    "Post": lambda pick: str(pick.randrange(10**18, 10**19)),
    "Clone": lambda pick: f"{pick.randint(1, 12)}E{pick.randint(1, 12)}",
    "Host": lambda pick: f"192.168.{pick.randint(100, 254)}.{pick.randint(100, 254)}",
    "Tel": lambda pick: f"+34 555 {pick.randint(100, 999)} {pick.randint(100, 999)}",
    "Sort code": lambda pick: f"{pick.randint(10, 28)}-0{pick.randint(1, 9)}-{pick.randint(10, 99)}",
    "Clause": lambda pick: f"{pick.randint(1, 9)}.{pick.randint(1, 2)}0",
    "Seats": lambda pick: pick.randint(0, 9),
    "Stock": lambda pick: pick.randint(1900, 2100),
    "Change": lambda pick: pick.randint(-(10**6), 10**6) / 100,
    "Mass": lambda pick: pick.choice([pick.randint(1001, 99_999) / 1000] * 5 + [None]),
    "Seen": lambda pick: pd.Timestamp("2020-01-01") + pd.Timedelta(hours=pick.randrange(40_000)),
}
WRITERS = {
    "pandas.csv": lambda frame, path: frame.to_csv(path, index=False),
    "pandas.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
    "arrow.csv": lambda frame, path: pyarrow.csv.write_csv(pa.Table.from_pandas(frame), path),
    "arrow.parquet": lambda frame, path: pyarrow.parquet.write_table(pa.Table.from_pandas(frame), path),
    "openpyxl.xlsx": lambda frame, path: path.write_bytes(workbook(t=[list(frame), *cells(frame)])),
}


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def random_table(seed):
    pick = random.Random(seed)
    names = pick.sample(list(COLUMNS), pick.randint(1, 5))
    names = list(dict.fromkeys(["Maker", *names, pick.choice(["Seats", "Stock", "Change"])]))
    frame = pd.DataFrame([{name: COLUMNS[name](pick) for name in names} for _ in range(pick.randint(3, 25))])
    if pick.random() < 0.5:
        at = pick.choice([len(frame) - 1, pick.randrange(2, len(frame))])
        for name in {"Seats", "Stock", "Change"} & set(names):
            frame.loc[at, name] = round(frame[name][:at].sum(), 2)
    return frame[pick.sample(names, len(names))]


@pytest.mark.parametrize("writer", WRITERS)
def test_clean_tables_come_back_whole(tmp_path, writer):
    for seed in range(25):
        WRITERS[writer](frame := random_table(seed), path := tmp_path / writer)
        (read,) = read_tables(path).values()
        assert (list(read), cells(read)) == (list(frame), cells(frame)), seed
