import csv
import datetime as dt
from decimal import Decimal
from types import SimpleNamespace

import openpyxl
import pandas as pd
import pytest

from abs_agent import InputError
from abs_tasks import read_tables, save_answer

FORMULAS = ["=1+1", "{=A1}", "@SUM(A1)", "-2+3", "+cmd|' /C calc'!A0", " =2", "http://example.test/a"]
IDS = pd.DataFrame(
    {
        "code": ["007", "0120", None],
        "long": pd.array([12345678901234567, None, 98765432109876543], dtype="Int64"),
        "amount": [-1.5, 2.0, float("nan")],
        "day": pd.to_datetime(["2025-01-31", "2025-02-01", None]),
        "town": ["Köln", "東京", "-"],
    }
)


def save(answer, path):
    return save_answer(SimpleNamespace(status="agreed", answer=answer, figures=(), svg_figures=()), path)


def cells(path):
    if path.suffix == ".xlsx":
        return [list(row) for row in openpyxl.load_workbook(path).active.iter_rows(values_only=True)]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_ids_come_back_intact(ending, tmp_path):
    save(IDS, tmp_path / f"answer.{ending}")
    (table,) = read_tables(tmp_path / f"answer.{ending}").values()
    assert table["code"].dropna().tolist() == ["007", "0120"]
    assert [str(cell) for cell in table["long"].dropna()] == ["12345678901234567", "98765432109876543"]
    assert (table["amount"].sum(), table["day"][0], table["town"].tolist()) == (
        0.5,
        IDS["day"][0],
        ["Köln", "東京", "-"],
    )


def test_formula_like_text_stays_text_in_a_workbook(tmp_path):
    save(pd.DataFrame({"=name": FORMULAS}), tmp_path / "a.xlsx")
    column = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [cell.value for cell in column] == ["=name", *FORMULAS]
    assert {(cell.data_type, cell.hyperlink) for cell in column} == {("s", None)}


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_formula_like_text_gets_an_apostrophe_in_csv_and_a_note_says_so(dtype, tmp_path):
    (note,) = save(
        pd.Series(["=1+1", "@x", "-2+3", "+4412345", "-7"], name="=name", dtype=dtype), tmp_path / "a.csv"
    )
    assert cells(tmp_path / "a.csv") == [["'=name"], ["'=1+1"], ["'@x"], ["'-2+3"], ["+4412345"], ["-7"]]
    assert "before 4 of its texts" in note


@pytest.mark.parametrize(
    ("answer", "rows"),
    [
        (42, [["answer"], [42]]),
        (["a", "b"], [["answer"], ["a"], ["b"]]),
        ({"a": 1}, [["key", "value"], ["a", 1]]),
        ([{"id": 10**17 + 1, "n": 2}, {"n": 3}], [["id", "n"], ["100000000000000001", 2], [None, 3]]),
        (
            pd.Series([3], pd.Index(["North"], name="region"), name="units"),
            [["region", "units"], ["North", 3]],
        ),
        (
            pd.DataFrame([[1, 2]], columns=pd.MultiIndex.from_tuples([("a", "x"), ("a", "x")])),
            [["a x", "a x (2)"], [1, 2]],
        ),
        ([Decimal("1.5"), dt.date(2025, 1, 2), True], [["answer"], [1.5], [dt.datetime(2025, 1, 2)], [True]]),
        (pd.Timestamp("2025-01-02 03:00", tz="UTC"), [["answer"], ["2025-01-02T03:00:00+00:00"]]),
    ],
)
def test_any_answer_becomes_a_table(answer, rows, tmp_path):
    for ending in ("xlsx", "csv", "parquet"):
        save(answer, tmp_path / f"a.{ending}")
    assert cells(tmp_path / "a.xlsx") == rows
    assert cells(tmp_path / "a.csv")[0] == list(pd.read_parquet(tmp_path / "a.parquet")) == rows[0]


@pytest.mark.parametrize(
    ("answer", "name", "cause"),
    [
        (1, "a.pdf", "End the name with"),
        (1, "a.png", "no chart"),
        ("x" * 40_000, "a.xlsx", "too long for a cell"),
    ],
    ids=["format", "chart", "length"],
)
def test_what_cannot_be_saved_whole_is_refused_and_the_old_file_kept(answer, name, cause, tmp_path):
    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match=cause):
        save(answer, tmp_path / name)
    assert (tmp_path / name).read_text() == "old"


def test_a_second_chart_replaces_no_file(tmp_path):
    (tmp_path / "a-2.png").write_bytes(b"mine")
    save_answer(
        SimpleNamespace(status="agreed", answer=1, figures=(b"1", b"2"), svg_figures=()), tmp_path / "a.png"
    )
    saved = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert saved == {"a.png": b"1", "a-2.png": b"mine", "a-3.png": b"2"}
