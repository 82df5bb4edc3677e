import collections
import datetime as dt
import json
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from abs_sandbox import Opaque
from abs_sandbox.kernel.values import LENGTH, dumps, loads
from abs_sandbox.reply import make_outcome, read_reply
from tests.sandbox.samples import assert_same, awkward_table, plain_values

hashable = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.text(), st.binary(), st.fractions(), st.dates()),
    *(st.times(), st.timedeltas(), st.datetimes(timezones=st.none() | st.timezones())),
)
nested = st.recursive(
    hashable | st.floats() | st.decimals() | st.complex_numbers(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(hashable, inner),
    max_leaves=12,
)


@given(nested)
def test_nested_values_survive(value):
    assert_same(loads(dumps(value)), value)


@given(arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)))
def test_arrays_survive_bit_for_bit(array):
    got = loads(dumps(array))
    assert (got.dtype, got.shape, got.tobytes()) == (array.dtype, array.shape, array.tobytes())


def test_awkward_values_survive():
    table = awkward_table()
    values = [*plain_values(), table, table.iloc[:0], table.iloc[:, :0], table.iloc[0], table.index]
    values += [
        pd.DataFrame(),
        pd.DataFrame({"text": ["a", None], "day": pd.to_datetime(["9999-12-31", None])}),
        pd.DataFrame({"k": list("aab"), "v": [1, 2, 3]}).groupby("k").agg(["sum", "mean"]),
        pd.Series([1, 2], pd.date_range("2024-01-31", periods=2, freq="ME", tz="Asia/Tokyo"), name=(1, "a")),
        pd.Series([Decimal("1.10"), None], dtype=pd.ArrowDtype(pa.decimal128(5, 2))),
        pd.Series([1, None], dtype=pd.ArrowDtype(pa.timestamp("ns", "UTC"))),
        pd.Series(["a", None], dtype=object),
        pd.RangeIndex(10, 0, -3, name="n"),
        pd.interval_range(0, 3),
    ]
    for value in values:
        assert_same(loads(dumps(value)), value)


@pytest.mark.parametrize(
    ("sent", "arrives"),
    [
        (np.int64(3), 3),
        (np.float64(0.1), 0.1),
        (np.bool_(True), True),
        (np.str_("a"), "a"),
        (np.longdouble(0.5), 0.5),
        (np.datetime64("2024-01-02"), dt.date(2024, 1, 2)),
        (np.datetime64("2024-01-02T00:00:00.000000001"), pd.Timestamp("2024-01-02T00:00:00.000000001")),
        (np.timedelta64(5, "ns"), pd.Timedelta(5)),
        (np.datetime64("NaT", "ns"), pd.NaT),
        (pd.array([1, None]), [1, pd.NA]),
        (pd.Series(["b", "a", "b"]).unique(), ["b", "a"]),
        (awkward_table().index.names, ["outer", None]),
        ({"a": 1}.items(), [("a", 1)]),
        (collections.Counter("aa"), {"a": 2}),
        ([1, object()], [1, Opaque("object", "<object object>")]),
    ],
)
def test_near_relatives_arrive_as_plain_values(sent, arrives):
    assert_same(loads(dumps(sent)), arrives)


def test_a_list_that_holds_itself_is_opaque():
    cycle = []
    cycle.append(cycle)
    assert loads(dumps(cycle)) == Opaque("list", "[[...]]")


def forged(tree, buffers=b""):
    text = json.dumps(tree).encode()
    return LENGTH.pack(len(text)) + text + buffers


@pytest.mark.parametrize(
    "value",
    [
        pickle.dumps([1]),
        forged(["array", [1], "O", [0, 8]], b"\1" * 8),
        forged(["Timestamp", 0, "ns", "dateutil/../a"]),
        forged(["eval", "1"]),
        b"",
    ],
)
def test_a_forged_value_is_not_built(value):
    assert read_reply(dumps({"value": value})).value.type_name == "unknown"


def test_a_forged_report_is_refused_or_made_harmless(tmp_path):
    assert read_reply(b"noise") is None
    assert read_reply(dumps({"error_line": "one"})) is None
    report = read_reply(dumps({"files": {"../up": b"", "/top": b"", "C:\\top": b"", "in/side": b"x"}}))
    assert make_outcome(report, "", "", None, None, 0, tmp_path).files == {"in/side": b"x"}
