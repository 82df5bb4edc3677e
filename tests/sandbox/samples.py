"""Values that must cross the sandbox's wall unchanged, and what unchanged means."""

import datetime as dt
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

BERLIN = ZoneInfo("Europe/Berlin")


def awkward_table():
    """Only dtypes that pandas has had since 1.5."""
    moments = pd.to_datetime(["2024-03-31 00:30:00.000000001", None, "2024-10-27 01:30:00.000000000"])
    columns = [
        pd.Series([2**63 - 1, -1, 0]),
        pd.Series([0.1, np.nan, -np.inf], dtype="float32"),
        pd.Series([2**53 + 1, None, 3], dtype="Int64"),
        pd.Series([True, None, False], dtype="boolean"),
        pd.Series(["007", None, "店"], dtype=pd.StringDtype("python")),
        pd.Series([1, "1", Decimal("1.10")], dtype=object),
        pd.Series([[1, 2], [3, 4], [5, 6]], dtype=object),
        pd.Series([dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 2), None], dtype=object),
        pd.Series(pd.Categorical(["b", None, "a"], pd.Index(["b", "a", "z"], dtype=object), ordered=True)),
        pd.Series(moments),
        pd.Series(moments.tz_localize("UTC").tz_convert("Europe/Berlin")),
        pd.Series(moments - moments[0]),
        pd.Series(pd.period_range("2020", periods=3, freq="Y")),
        pd.Series(pd.period_range("2020-01-01", periods=3, freq="h")),
        pd.Series(pd.cut([1, 5, 9], [0, 3, 10])),
        pd.Series(pd.arrays.SparseArray([0, 0, 7], fill_value=0)),
    ]
    table = pd.concat(columns, axis=1)
    table.columns = pd.Index(["a", "a", 3, None, (1, 2), dt.date(2024, 1, 1), *"ghijklmnop"], dtype=object)
    table.index = pd.MultiIndex.from_arrays([[1, 1, 2], [0.5, np.nan, 0.5]], names=["outer", None])
    return table


def plain_values():
    return [
        *(None, True, 0, -(7**9000), 2**64, 0.1, -0.0, float("nan"), float("inf"), "", "é\0\udc80", b"\xff"),
        *(Decimal("1.10"), Decimal("NaN"), Fraction(1, 3), 1 - 2j),
        *(dt.date(1, 1, 1), dt.time(1, 2, 3, 4), dt.timedelta(-1, 2, 3), dt.datetime(9999, 12, 31)),
        dt.datetime(2024, 10, 27, 2, 30, tzinfo=BERLIN, fold=1),
        dt.datetime(2024, 1, 1, tzinfo=dt.timezone(dt.timedelta(minutes=-210))),
        *([], (1, [2]), {1, "a"}, frozenset([1]), {(1, 2): {None: 1}, 1.5: "x"}, ["list", [1]]),
        *(pd.NaT, pd.NA, pd.Timestamp("2024-10-27 00:30:00.000000001", tz="UTC").tz_convert(BERLIN)),
        *(pd.Timedelta(1), pd.Period("2024Q1"), pd.Period("2024-03"), pd.Interval(0, 1.5, "left")),
        *(
            np.arange(6, dtype="uint8").reshape(2, 3).T,
            np.array(3.5),
            np.array(["a", "bc"]),
            np.empty((0, 2)),
        ),
        *(np.array([{}, None]), np.array(["2024-01"], "M8[M]"), np.array([(1, 2.0)], "i4,f8")),
        np.ma.MaskedArray([1, 2], [True, False]),
    ]


def assert_same(got, wanted):
    assert type(got) is type(wanted)
    if isinstance(wanted, pd.DataFrame):
        pd.testing.assert_frame_equal(got, wanted, check_exact=True, check_index_type=True)
        for position in range(wanted.shape[1]):
            assert list(map(type, got.iloc[:, position])) == list(map(type, wanted.iloc[:, position]))
    elif isinstance(wanted, pd.Series):
        pd.testing.assert_series_equal(got, wanted, check_exact=True, check_index_type=True)
    elif isinstance(wanted, pd.Index):
        pd.testing.assert_index_equal(got, wanted, exact=True)
    elif isinstance(wanted, np.ndarray):
        assert (got.dtype, got.shape, got.tolist()) == (wanted.dtype, wanted.shape, wanted.tolist())
    elif isinstance(wanted, list | tuple):
        for pair in zip(got, wanted, strict=True):
            assert_same(*pair)
    elif isinstance(wanted, int | set | frozenset):
        assert got == wanted
    else:
        assert repr(got) == repr(wanted)
