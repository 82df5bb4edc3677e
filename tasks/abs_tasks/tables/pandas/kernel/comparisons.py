"""Comparisons with a bound: missing values, a day cut off at midnight, and tests that can never be true."""

import datetime as dt
import numbers
import operator
from typing import Any

import pandas as pd

from abs_tasks.tables.pandas.kernel.calls import Call, Watches
from abs_tasks.tables.pandas.kernel.log import Log, count_missing, spaced


def watch_comparisons() -> Watches:
    series = pd.Series
    yield series, "__lt__ __le__ __gt__ __ge__ lt le gt ge", _bounded
    for owner in (series, pd.DatetimeIndex):
        yield owner, "__le__ __gt__ __eq__ le gt eq", _at_midnight
    yield series, "isin", _among_days
    yield series, "__eq__ __ne__ eq ne", _matched
    yield series, "isna isnull notna notnull", _tested_for_missing
    yield series, "mean value_counts astype map", _counted_as_false
    yield series, "__and__", _both
    yield series, "apply map", _labelled


def _bounded(log: Log, call: Call) -> None:
    column, bound = call.data, call.argument(0, "other")
    _remember_mask(log, call, bound)
    if column.dtype.kind == "M":
        _dated(log, call)
    for side in (column, bound):
        is_measure = isinstance(side, pd.Series) and side.dtype.kind in "iufm"
        if is_measure and (gaps := count_missing(side)) and (name := log.source_of_gaps(side)) is not None:
            # A blank amount often stands for none, which is not above 0 either.
            is_zero = call.name == "gt" and isinstance(bound, numbers.Real) and bound == 0
            # What has no end date has not ended within any time.
            is_within = name in log.dates and call.name in ("lt", "le")
            log.found("missing_compared", name, gaps, len(side), is_plain=bool(is_zero or is_within))
    if isinstance(bound, numbers.Real) and len(column) > 1 and not call.result.any():
        log.found("out_of_range", column.name, 0, len(column), cells=[str(column.min()), str(column.max())])


def _dated(log: Log, call: Call) -> None:
    column, bound, is_after = call.data, call.argument(0, "other"), call.name in ("gt", "ge")
    earlier, later = (bound, column) if is_after else (column, bound)
    if isinstance(earlier, pd.Series):
        log.found("date_before", earlier.name)
    if isinstance(later, pd.Series) and (gaps := count_missing(later)):
        name = log.source_of_gaps(later)
        if log.found("open_ended", later.name if name is None else name, gaps, len(later)):
            call.result = call.result | later.isna()


def _at_midnight(log: Log, call: Call) -> None:
    if call.data.dtype.kind != "M":
        return
    moments, bound = pd.DatetimeIndex(call.data), call.argument(0, "other")
    if isinstance(bound, pd.Series):
        ends = pd.DatetimeIndex(bound)
        is_a_day = ends[:500].dropna().is_normalized
    else:
        ends = pd.Timestamp(bound)
        is_a_day = isinstance(bound, (str, dt.date)) and ends == ends.normalize()
        ends = ends.tz_localize(moments.tz) if ends.tz is None else ends
    if not is_a_day or moments[:: max(1, len(moments) // 500)].dropna().is_normalized:
        return
    later_that_day = (moments > ends) & (moments < ends + pd.Timedelta(days=1))
    kind = "day_let_in" if call.name == "gt" else "day_cut_off"
    if later_that_day.any() and log.found(kind, call.data.name, later_that_day.sum(), len(moments)):
        call.result = call.result ^ later_that_day


def _among_days(log: Log, call: Call) -> None:
    moments = call.data
    if moments.dtype.kind == "M" and not pd.DatetimeIndex(spaced(moments)).dropna().is_normalized:
        days = pd.DatetimeIndex(list(call.args[0]))
        later = moments.dt.normalize().isin(days) & ~call.result if days.is_normalized else call.result[:0]
        if later.any() and log.found("day_cut_off", moments.name, later.sum(), len(moments)):
            call.result = call.result | later


def _matched(log: Log, call: Call) -> None:
    column, other = call.data, call.argument(0, "other")
    if not pd.api.types.is_scalar(other):
        return
    _remember_mask(log, call, other)
    if pd.isna(other):
        if log.found("equal_to_missing", column.name, count_missing(column), len(column)):
            call.result = column.isna() if call.name == "eq" else column.notna()
    elif call.name == "ne" and (gaps := count_missing(column)):
        log.found("missing_unequal", column.name, gaps, len(column))
    elif column.name in log.incomplete and (gaps := count_missing(column)):
        log.found("missing_matched", column.name, gaps, len(column))


def _tested_for_missing(log: Log, call: Call) -> None:
    log.found("missing_handled", call.data.name)


def _counted_as_false(log: Log, call: Call) -> None:
    if call.data.dtype.kind == "b":
        log.found("false_counted")


def _labelled(log: Log, call: Call) -> None:
    """A function that compares each cell gives a missing one the label of its last branch."""
    column, function = call.data, call.argument(0, "func", call.kwargs.get("arg"))
    if column.dtype.kind != "f" or not hasattr(function, "__code__"):
        return
    gaps = column.isna().to_numpy()
    knows = {"isna", "isnull", "isnan", "notna", "notnull"} & set(function.__code__.co_names)
    if gaps.any() and not knows and (name := log.source_of_gaps(column)) is not None:
        given = call.result[gaps].iloc[0]
        if pd.notna(given) and (call.result[~gaps] == given).any():
            log.found("missing_compared", name, gaps.sum(), len(column), is_plain=False)
            log.found("false_counted")


def _remember_mask(log: Log, call: Call, bound: Any) -> None:
    if pd.api.types.is_scalar(bound):
        log.masks = [*log.masks[-5:], (call.result, call.data, call.name, bound)]


def _both(log: Log, call: Call) -> None:
    """Two tests of one column, joined by &, that no value could pass."""
    first, second = ([test for mask, *test in log.masks if mask is side] for side in (call.data, *call.args))
    if not (first and second):
        # In a & b & c, the last test may clash with the one before it.
        log.masks += [(call.result, *test) for test in second or first]
        return
    log.masks += [(call.result, *test) for test in (*first, *second)]
    for column, *one in first if not call.result.any() else ():
        for twin, *other in second:
            if (
                column.name == twin.name
                and spaced(column).equals(spaced(twin))
                and _exclude_each_other(column, one, other)
            ):
                log.found("never_true", column.name, 0, len(column))


def _exclude_each_other(column: Any, *tests: Any) -> bool:
    tests = tuple((name, pd.Timestamp(at) if column.dtype.kind == "M" else at) for name, at in tests)
    (name, bound), (other_name, other_bound) = sorted(tests, key=lambda test: test[0])
    if name == "eq":
        return not getattr(operator, other_name)(bound, other_bound)
    return name in ("ge", "gt") and other_name in ("le", "lt") and bool(bound > other_bound)
