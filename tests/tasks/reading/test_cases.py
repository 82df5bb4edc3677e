"""Small invented tables, saved as analysts save them. Each probe is right only if its file loads rightly."""

import json
from pathlib import Path

import pytest

from abs_tasks.sources.files import read_tables

FOLDER = Path(__file__).parent / "cases"
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", [case for case in CASES if case["probe"]], ids=lambda case: case["kind"])
def test_case_loads_to_its_expected_value(case):
    tables = read_tables(*(FOLDER / name for name in case["files"]))
    value = eval(case["probe"], {"tables": tables, "df": next(iter(tables.values()))})
    expected = case["expected"]
    assert value == (pytest.approx(expected, abs=1e-6) if isinstance(expected, float) else expected)
    assert not [decision.text for decision in tables.decisions if decision.ambiguous]


def test_ambiguous_dates_are_named_with_the_way_to_settle_them():
    (decision,) = read_tables(FOLDER / "petty_cash.csv").decisions
    assert (decision.ambiguous, decision.table, decision.column) == (True, "petty_cash", "Date")
    assert "06/05/2024" in decision.text
    assert "--dates day-first" in decision.private_text
    assert "2024" not in decision.private_text


@pytest.mark.parametrize(("order", "paid"), [("day-first", 136), ("month-first", 127)])
def test_the_option_settles_ambiguous_dates(order, paid):
    tables = read_tables(FOLDER / "petty_cash.csv", dates=order)
    frame = tables["petty_cash"]
    assert frame.loc[frame["Date"].dt.month == 4, "Paid"].sum() == paid
    assert tables.notes == []


@pytest.mark.parametrize("name", ["orders.csv", "flat_rentals.csv", "shipments.txt", "order_lines.parquet"])
def test_a_clean_file_has_no_notes(name):
    assert read_tables(FOLDER / name).notes == []
