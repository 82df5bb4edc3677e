"""Parts of dates: months without their year, weekday numbers, and seconds without their days."""

import operator
from typing import Any

import pandas as pd

from abs_tasks.tables.pandas.kernel.calls import Call, Watches
from abs_tasks.tables.pandas.kernel.log import Log, spaced
from abs_tasks.tables.pandas.kernel.origins import Origin, remember, traced


def watch_dates() -> Watches:
    days = pd.Series(pd.to_datetime(["2000-01-01"]))
    dates, durations = type(days.dt), type((days - days).dt)
    for owner in (dates, pd.DatetimeIndex):
        yield owner, "month quarter month_name strftime", _part_of_year
        yield owner, "dayofweek day_of_week weekday", _weekday
    yield dates, "isocalendar", _week
    yield durations, "seconds", _seconds
    yield durations, "days", _days
    yield pd.Series, "__eq__ eq isin", _month_sought
    yield pd.Series, "__eq__ __lt__ __le__ __gt__ __ge__ eq lt le gt ge isin", _weekday_sought


def _whole(call: Call) -> Any:
    return call.data.to_series() if isinstance(call.data, pd.Index) else call.data._parent


def _part_of_year(log: Log, call: Call) -> None:
    if call.name == "strftime" and call.argument(0, "date_format") not in (
        "%m",
        "%b",
        "%B",
        "%U",
        "%W",
        "%V",
    ):
        return
    dates = _whole(call)
    parts = pd.Series(call.result, index=dates.index) if isinstance(call.result, pd.Index) else call.result
    remember(log, Origin("month", dates.name, parts, dates.array))
    if log.treats("years_merged", dates.name):
        parts = _with_year(parts, dates.dt.year)
        call.result = pd.Index(parts) if isinstance(call.result, pd.Index) else parts


def _week(log: Log, call: Call) -> None:
    dates = _whole(call)
    remember(log, Origin("month", dates.name, call.result["week"], dates.array))
    if log.treats("years_merged", dates.name):
        call.result = call.result.assign(week=_with_year(call.result["week"], call.result["year"]))


def _with_year(parts: Any, years: Any) -> Any:
    if parts.dtype.kind in "iuf":
        return years * 100 + parts
    return parts + " " + years.astype("Int64").astype(str)


def note_merged_years(log: Log, key: Any, groups: Any) -> None:
    """`key` is a sample of one key of a grouping, and `groups` numbers the group of each of its rows."""
    for origin, dates in traced(log, key, "month"):
        years = pd.Series(pd.DatetimeIndex(dates).year)
        if years.groupby(groups).nunique().max() > 1:
            log.found("years_merged", origin.name, years.nunique())
        return


def _month_sought(log: Log, call: Call) -> None:
    if any(origin.kind == "month" for origin in log.origins):
        hits = spaced(call.result, 5000).to_numpy(dtype=bool)
        for origin, dates in traced(log, spaced(call.data, 5000), "month"):
            years = pd.DatetimeIndex(dates)[hits].year.nunique()
            if years > 1:
                log.found("month_of_any_year", origin.name, years)
            return


def _weekday(log: Log, call: Call) -> None:
    if isinstance(call.result, pd.Series):
        remember(log, Origin("weekday", call.result.name, call.result, call.result.array))


def _weekday_sought(log: Log, call: Call) -> None:
    if call.data.dtype.kind not in "iuf":
        return
    for origin, _ in traced(log, spaced(call.data), "weekday"):
        other = call.args[0]
        named = list(other) if call.name == "isin" else [other] if call.name == "eq" else []
        test = (lambda day, days: day in days) if call.name == "isin" else getattr(operator, call.name)
        days = [day for day in range(7) if test(day, other)]
        log.found("weekdays", origin.name, places=days)
        if 7 in named and log.found("no_such_weekday", origin.name):
            call.result = call.again(call.data + 1)
        return


def _seconds(log: Log, call: Call) -> None:
    durations = _whole(call)
    long = (durations >= pd.Timedelta(days=1)) | (durations < pd.Timedelta(0))
    if long.any() and log.found("days_lost", None, long.sum(), len(durations)):
        call.result = durations.dt.total_seconds()


def _days(log: Log, call: Call) -> None:
    log.found("days_taken")
