import datetime as dt
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abs_tasks.tables.intent import asked_decimals
from abs_tasks.values import preview, same_value, to_json

BY_SHOP = pd.Series([1, 2], index=pd.Index(["a", "b"], name="shop"), name="units")
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | st.dates(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (0.1 + 0.2, 0.3),
        (3, 3.0),
        (Decimal("1.5"), np.float32(1.5)),
        (" Paris ", "Paris"),
        ([7], 7),
        (pd.DataFrame({"n": [7]}), np.array([7])),
        (pd.Series(["a", "b"], index=[9, 4]), ("a", "b")),
        (BY_SHOP, BY_SHOP.reset_index().set_axis(["x", "y"], axis=1)),
        (BY_SHOP, {"b": 2, "a": 1}),
        (dt.date(2024, 3, 1), pd.Timestamp("2024-03-01")),
        ({1, 2}, {2, 1}),
        (pd.Series([0.1 + 0.2, np.nan], index=[5, 7]), pd.Series([0.3, np.nan])),
    ],
)
def test_equal_answers(first, second):
    assert same_value(first, second)
    assert same_value(second, first)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (1748203395110420925, 1748203395110420926),
        (1748203395110420925, 1.748203395110421e18),
        (1.0, 1.00001),
        (True, 1),
        ("02134", 2134),
        (["a", "b"], ["b", "a"]),
        ([1, 2], [1, 2, 3]),
        (BY_SHOP, BY_SHOP.set_axis(["b", "a"])),
        (float("nan"), 0),
        (pd.NA, "x"),
        (pd.Series([1.0, 2.0]), pd.Series([1.0, 2.001])),
    ],
)
def test_different_answers(first, second):
    assert not same_value(first, second)
    assert not same_value(second, first)


@pytest.mark.parametrize(
    ("question", "decimals"),
    [
        ("Round to 2 decimals.", 2),
        ("rounded to one decimal place", 1),
        ("to the nearest whole number", 0),
        ("Round A to 1 decimal and B to 3 decimals", None),
        ("How many have 2 decimals?", None),
    ],
)
def test_rounding_is_read_from_the_question(question, decimals):
    assert asked_decimals(question) == decimals
    assert same_value(14.9204, 14.92, decimals) == (decimals is not None)


@pytest.mark.parametrize(
    ("value", "data"),
    [
        (BY_SHOP, [1, 2]),
        (BY_SHOP.to_frame(), [{"shop": "a", "units": 1}, {"shop": "b", "units": 2}]),
        (pd.DataFrame([[2**62, np.nan]], columns=["x", "x"]), [{"x": 2**62, "x (2)": None}]),
        (np.array([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
        (pd.Timestamp("2024-03-01"), "2024-03-01"),
        (
            pd.to_datetime(["2024-03-01 00:00", "2024-03-01 09:30", None]),
            ["2024-03-01T00:00:00", "2024-03-01T09:30:00", None],
        ),
        (Decimal("0.12345678901234567890123"), "0.12345678901234567890123"),
    ],
)
def test_json_form(value, data):
    assert to_json(value) == data


@given(values, values)
def test_equality_is_reflexive_and_symmetric(first, second):
    assert same_value(first, first)
    assert same_value(first, second) == same_value(second, first)


@given(values)
def test_any_value_is_strict_json_and_has_a_short_preview(value):
    assert json.loads(json.dumps(to_json(value), allow_nan=False)) == to_json(value)
    assert len(preview(value, 50)) < 100
