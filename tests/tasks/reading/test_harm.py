"""Small invented tables that reading must not damage, and near twins that too eager a reader would."""

import json
from pathlib import Path

import pandas as pd
import pytest

from abs_tasks.sources.files import read_tables
from tests.tasks.reading.results import assert_flags_settle

FOLDER = Path(__file__).parent / "harm"
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text("utf-8").splitlines()]


def value_of(expression, tables):
    return eval(expression, {"tables": tables, "df": next(iter(tables.values())), "pd": pd})


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["files"][0])
def test_case_is_right_or_intact_with_a_note(case):
    path, expected = FOLDER / case["files"][0], case["expected"]
    expected = pytest.approx(expected, abs=1e-6) if isinstance(expected, float) else expected
    tables = read_tables(path)
    if "or_note" in case and any(
        all(word in note.lower() for word in case["or_note"]) for note in tables.notes
    ):
        assert value_of(case["intact"], tables)
        others = [doubt.read() for doubt in tables.doubts] or [
            read_tables(path, transpose=bool(tables.flaws))
        ]
        assert expected in [
            value_of(case["probe"], each) for each in [*others, *[tables] * bool(tables.doubts)]
        ]
    else:
        assert value_of(case["probe"], tables) == expected
    if case.get("control"):
        assert not tables.doubts
        assert not tables.flaws
    assert_flags_settle(path)
