import datetime as dt

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abs_tasks.sources.files import survey, table_from_cells
from tests.tasks.reading.results import doubts, kinds, values


def column(*cells, name="x"):
    return table_from_cells("t", [name], [[cell] for cell in cells])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,50 €", "-7,25 €", "(3,00 €)"], [1234.5, -7.25, -3]),
        (["$1,234.50", "($300)", "-$5", "$ (2.00)", "$-1"], [1234.5, -300, -5, -2, -1]),
        (["1 234,5", "2\u202f000", "3"], [1234.5, 2000, 3]),
        (["1'234.50", "12"], [1234.5, 12]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["12.50-", "−3", "+4", "▲5"], [-12.5, -3, 4, -5]),
        (["12.5%", "7 %", "0"], [12.5, 7, 0]),
        (["5 kg", "7.5kg"], [5, 7.5]),
        (["１２３", "4"], [123, 4]),
        (["1e3", "2.5E-1", " .5 "], [1000, 0.25, 0.5]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1", "N/A", "-", "", "null", "3"], [1, None, None, None, None, 3]),
        (["007", "12"], ["007", "12"]),
        (["1748203395110420481", ""], ["1748203395110420481", None]),
        (["+447700900123", "+447700900124"], ["+447700900123", "+447700900124"]),
        (["0x1F", "0x20"], ["0x1F", "0x20"]),
        (["1.2.3", "1.10.0"], ["1.2.3", "1.10.0"]),
        (["40-47-84", "20-00-00", "11-01-02"], ["40-47-84", "20-00-00", "11-01-02"]),
        (["TRUE", "false", ""], [True, False, None]),
        (["NA", "None", "-", "N/A", "Nan"], ["NA", "None", "-", None, "Nan"]),
        ([1.234, 5, None], [1.234, 5, None]),
    ],
)
def test_cells_are_read_as_a_person_would(cells, expected):
    tables = column(*cells)
    assert values(tables, "x") == expected
    assert doubts(tables) == []


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "€{}", "{} zł", "CHF {}"]),
    st.sampled_from(["-{}", "({})"]),
)
def test_money_in_any_style_comes_back(cents, marks, currency, negative):
    digits = [f"{abs(cent) / 100:,.2f}".translate(str.maketrans(",.", marks)) for cent in cents]
    cells = [
        (negative if c < 0 else "{}").format(currency.format(d)) for c, d in zip(cents, digits, strict=True)
    ]
    assert values(column(*cells), "x") == [cent / 100 for cent in cents]


@given(
    st.lists(st.datetimes(dt.datetime(1970, 1, 1), dt.datetime(2060, 1, 1)), max_size=6),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y", "%Y-%m-%d"]),
    st.sampled_from(["", " %H:%M", " %I:%M:%S %p", "T%H:%M:%S.%f"]),
)
def test_dates_in_any_style_come_back(moments, day, clock):
    cells = [moment.strftime(day + clock) for moment in [*moments, dt.datetime(2024, 3, 25)]]
    assert values(column(*cells), "x") == [dt.datetime.strptime(cell, day + clock) for cell in cells]


@pytest.mark.parametrize(
    "cells",
    [
        ["1,234", "5,678"],
        ["1.234", "567", "12.000", "8"],
        ["03/04/2024", "05/06/2024"],
        ["25/04/2024", "04/25/2024"],
        ["$5", "€7"],
        ["12%", "0.5"],
        ["1", "2", "#DIV/0!"],
        ["12.5", "-999", "14"],
    ],
)
def test_what_cells_cannot_settle_is_ambiguous_and_private(cells):
    (decision,) = [each for each in column(*cells).decisions if each.ambiguous]
    assert decision.column == "x"
    assert "--" in decision.private_text
    assert any(cell in decision.text for cell in cells)
    assert not any(cell in decision.private_text for cell in cells if len(cell) > 1)


def test_other_columns_and_options_settle_a_column(read):
    tables = read("a\tb\tc\td\n1.234\t2,5\t03/04/2024\t25/04/2024\n")
    assert tables["t"].iloc[0].tolist()[:3] == [1234, 2.5, pd.Timestamp("2024-04-03")]
    assert doubts(tables) == []
    assert values(read("a\tb\n1,234\tx\n", decimal="comma"), "a") == [1.234]
    assert values(read("a\tb\n1,234\tx\n", decimal="point"), "a") == [1234]


def test_stray_words_among_numbers_are_kept_and_named(read):
    text = "k,x\na,1\nb,2\nc,about 5\nd,4\ne,5\n"
    tables = read(text)
    assert values(tables, "x") == [1, 2, None, 4, 5]
    assert values(tables, "x (text)") == [None, None, "about 5", None, None]
    assert doubts(tables) == [("mixed", "x")]
    assert "about 5" in tables.notes[0]
    assert doubts(read(text, numbers="x")) == []
    assert values(read(text, text="x"), "x")[2] == "about 5"


def test_a_day_that_does_not_exist_is_not_lost():
    tables = column("2024-01-31", "2024-02-30", "2024-03-01", "2024-04-01")
    assert values(tables, "x (text)") == [None, "2024-02-30", None, None]


def test_a_count_of_days_is_a_date_only_under_such_a_name():
    assert values(column(45292, None, name="Order date"), "Order date") == [dt.datetime(2024, 1, 1), None]
    assert values(column(45292, name="Sales to date"), "Sales to date") == [45292]


def test_offsets_are_kept_when_they_agree_and_doubted_when_not():
    assert values(column("2024-01-31T23:30:00+05:30"), "x")[0].hour == 23
    mixed = column("2024-01-01T12:00+01:00", "2024-07-01T12:00+02:00")
    assert [moment.hour for moment in values(mixed, "x")] == [12, 12]
    assert [moment.hour for moment in values(mixed.doubts[0].read(), "x")] == [11, 10]
    assert "UTC" in mixed.notes[0]


def test_na_is_missing_among_words_only_where_the_file_uses_it_so(read):
    tables = read("sex,country,mass\nmale,NA,1\nNA,DE,NA\n")
    assert values(tables, "sex") == ["male", None]
    assert values(tables, "country") == ["NA", "DE"]


def test_markers_can_be_added_and_switched_off(read):
    assert values(read("k,x\na,-999\nb,2\n", missing=[-999]), "x") == [None, 2]
    assert values(read("k,x\nN/A,1\nb,2\n", keep_markers=True), "k") == ["N/A", "b"]
    assert kinds(read("k,x\nN/A,1\nb,2\n")) == ["missing"]


@pytest.mark.parametrize("usual", ["12", "-1.25", "2024-01-31"])
@pytest.mark.parametrize(
    "late",
    ["7", "", "007", "0x1F", "nan", "1,5", "2.5", "-999", "1" * 17, "1-2", "2024-02-30", "2024-02-01 10:30"],
)
def test_the_shortcut_for_long_columns_changes_nothing(monkeypatch, usual, late):
    cells = [usual] * 30 + [late]
    full = column(*cells)
    monkeypatch.setattr(survey, "SAMPLE_ROWS", 10)
    assert column(*cells) == full
