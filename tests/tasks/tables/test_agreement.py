"""Answers are compared by what they mean."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abs_tasks.tables.agreement import Agreement

TOTALS = pd.Series([30.0, 10.0, 20.0], index=pd.Index(["a", "b", "c"], name="shop"), name="units")
PIVOT = pd.DataFrame(
    [[1, 2], [3, 4]], index=pd.Index(["a", "b"], name="shop"), columns=pd.Index([2023, 2024], name="year")
)
MONTHS = pd.Series([1, 2], index=pd.period_range("2024-01", periods=2, freq="M"))
PLAIN = "What are the units by shop?"


def agree(first, second, question=PLAIN, code=""):
    agreement = Agreement(question)
    agreement.learn_from(code)
    assert agreement.same_answer(first, second) == agreement.same_answer(second, first)
    return agreement.same_answer(first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (TOTALS, TOTALS.sort_values()),
        (TOTALS, TOTALS.sort_values().reset_index()),
        (TOTALS, TOTALS.reset_index()[["units", "shop"]].set_axis(["total", "store"], axis=1)),
        (TOTALS.sort_values(), TOTALS.to_dict()),
        (TOTALS[:1], TOTALS[:1].reset_index()),
        (TOTALS[:1], 30),
        (TOTALS.set_axis(pd.CategoricalIndex(["a", "b", "c"], ["c", "b", "a"])), TOTALS[::-1]),
        (PIVOT, PIVOT.iloc[::-1, ::-1]),
        (MONTHS, MONTHS.set_axis(["2024-01", "2024-02"])[::-1]),
        (pd.Series([5, 6], index=[2023, 2024]), pd.Series([6, 5], index=pd.Index([2024, 2023], name="year"))),
        (pd.Series(["x", "y"], index=[7, 3]), pd.Series(["x", "y"], index=[4, 9])),
        (["x", "y"], np.array(["y", "x"])),
        (
            pd.DataFrame({"a": ["x", None], "b": [1, np.nan]}),
            pd.DataFrame({"a": [None, "x"], "b": [np.nan, 1]}),
        ),
    ],
)
def test_one_answer(first, second):
    assert agree(first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (TOTALS, TOTALS.set_axis(["x", "y", "z"])),
        (TOTALS, TOTALS.set_axis(["b", "a", "c"])),
        (TOTALS[:1], TOTALS[:1].set_axis(["b"])),
        ({"a": 30}, {"b": 30}),
        (pd.Series([5, 6], index=[2023, 2024]), pd.Series([5, 6], index=[2021, 2022])),
        (PIVOT, PIVOT.set_axis(pd.Index([2021, 2022], name="year"), axis=1)),
        (PIVOT, PIVOT.set_axis(pd.Index([2024, 2023], name="year"), axis=1)),
        ([10, 20], [20, 10]),
        (["x", "x", "y"], ["x", "y", "y"]),
        (0.1, 10.0),
        (3.33, 10 / 3),
    ],
)
def test_two_answers(first, second):
    assert not agree(first, second)


def test_order_counts_where_it_is_the_answer():
    assert not agree(TOTALS, TOTALS.sort_values(), "Rank the shops from highest to lowest.")
    assert not agree(["x", "y"], ["y", "x"], "Rank the shops.")
    assert not agree(["x", "y"], ["y", "x"], "Ordne die Läden.", "answer = s.sort_values().index")


def test_a_share_is_one_answer_in_two_units():
    question = "What share of the orders came back?"
    assert agree(0.1, 10.0, question) and agree(TOTALS / 60, TOTALS.sort_values() / 0.6, question)
    assert agree(1 / 3, 33.33, question, "answer = round(100 * part, 2)")
    assert not agree(0.1, 10.5, question) and not agree(0.33, 33.33, question, "answer = round(part, 2)")


def test_a_rounded_answer_is_the_same_as_the_one_that_it_was_rounded_from():
    assert agree(3.33, 10 / 3, code="answer = mean.round(2)") and agree(3.3, 10 / 3, "To one decimal place?")
    assert not agree(3.331, 10 / 3, code="answer = round(mean, 2)")
    assert not agree(
        4.0, 4.25, "Round each price to the nearest whole number. What is their mean?", "round(x, 0)"
    )


@given(
    st.dictionaries(st.text("abc", min_size=1), st.floats(-1e6, 1e6), min_size=2, max_size=6), st.randoms()
)
def test_shuffled_rows_agree_and_a_changed_label_does_not(cells, random):
    series = pd.Series(cells)
    shuffled = series[random.sample(list(cells), len(cells))]
    assert agree(series, shuffled.reset_index())
    assert not agree(series, shuffled.rename({shuffled.index[0]: "other"}))
