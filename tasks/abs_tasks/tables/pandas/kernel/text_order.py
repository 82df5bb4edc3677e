"""Text that holds months, weekdays, versions or numbers, and is put in the order of its letters."""

import builtins
import functools
import itertools
import re
from typing import Any

import pandas as pd

from abs_tasks.tables.pandas.kernel.calls import Call, Watches
from abs_tasks.tables.pandas.kernel.log import Log

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_CALENDAR = {
    name[:length]: (names, place)
    for names in (_MONTHS, _WEEKDAYS)
    for place, name in enumerate(names.split())
    for length in (3, 4, 5, 9)
}
_WITH_YEAR = re.compile(r"([a-z]+|q[1-4])[ '-]*(\d{4}|\d\d)?")
_MONTH_FIRST = re.compile(r"(\d\d?)[/-](\d{4})")
_NUMBERED = re.compile(r"(\D*?)(-?\d[\d,]*(?:\.\d+)*)(\D*|\s*\(.*\))")


def watch_text_order() -> Watches:
    yield pd.Series, "min max", _extreme
    yield pd.Series, "__lt__ __le__ __gt__ __ge__", _compared
    yield pd.Series, "unique tolist __iter__", _listed
    for owner in (pd.Series, pd.DataFrame):
        yield owner, "sort_values sort_index", _sorted
    yield pd.core.groupby.SeriesGroupBy, "min max", _extreme_of_groups  # type: ignore[attr-defined]
    yield pd.core.groupby.DataFrameGroupBy, "agg", _named_extremes  # type: ignore[attr-defined]


def _meaning(text: Any) -> tuple[str, tuple[float, ...]] | None:
    """What kind of label this is, and its place among those of its kind."""
    if not isinstance(text, str):
        return None
    text = text.strip().lower()
    if dated := _WITH_YEAR.fullmatch(text):
        if dated[1] in _CALENDAR:
            names, place = _CALENDAR[dated[1]]
            return names, (int(dated[2] or 0), place)
        if dated[2] and dated[1][-1].isdigit():
            return "quarter", (int(dated[2]), int(dated[1][1]))
    if dated := _MONTH_FIRST.fullmatch(text):
        return "month", (int(dated[2]), int(dated[1]))
    if not (found := _NUMBERED.fullmatch(text)):
        return None
    prefix, digits = found[1], found[2].replace(",", "")
    if prefix[-1:].isalpha():
        digits = digits.lstrip("-")
    if digits.count(".") > 1 or prefix.strip() in ("v", "version"):
        return prefix, tuple(map(int, digits.split(".")))
    return prefix, (float(digits),)


def _places(labels: list[Any]) -> dict[Any, Any]:
    """Empty unless nearly all the labels are of one kind."""
    if sum(_meaning(label) is None for label in labels[:20]) > 10:
        return {}
    meanings = {label: meaning for label in labels if (meaning := _meaning(label))}
    kinds = [kind for kind, _ in meanings.values()]
    commonest = max(set(kinds), key=kinds.count) if 0 < len(set(kinds)) < 20 else None
    places = {label: place for label, (kind, place) in meanings.items() if kind == commonest}
    if any(len(place) > 2 for place in places.values()):
        # Among versions, 1.10 comes after 1.9.
        places = {label: tuple(map(int, re.findall(r"\d+", label))) for label in places}
    return places if len(places) >= 0.7 * len(labels) else {}


def misordered(labels: list[Any]) -> list[str]:
    """Two labels that the order of text puts the wrong way round, if there are any."""
    places = _places(labels[:5000])
    ordered = sorted(places)
    pairs = itertools.pairwise(ordered)
    return next(([first, second] for first, second in pairs if places[first] > places[second]), [])


def natural_key(column: Any) -> Any:
    places = _places(list(column.dropna().unique())) if _is_plain_text(column) else {}
    ranks = {label: rank for rank, label in enumerate(sorted(places, key=places.__getitem__))}
    return column.map(ranks) if ranks else column


def natural_builtins() -> dict[str, Any]:
    """sorted, min and max for a rerun, which take such labels by their meaning."""

    def naturally(function: Any, values: Any, *more: Any, **options: Any) -> Any:
        if more or "key" in options:
            return function(values, *more, **options)
        values = list(values)
        places = _places(list(set(values))) if all(isinstance(value, str) for value in values) else {}
        key = (lambda value: places.get(value, ())) if places else None
        return function(values, key=key, **options)

    return {name: functools.partial(naturally, getattr(builtins, name)) for name in ("sorted", "min", "max")}


def _is_plain_text(column: Any) -> bool:
    return bool(column.dtype.kind in "OSU" and column.dtype.name != "category")


def _is_treated(log: Log, column: Any, kind: str = "text_sorted", *more: str) -> bool:
    cells = misordered([*log.labels_of(column), *more]) if _is_plain_text(column) else []
    return bool(cells) and log.found(kind, column.name, cells=cells)


def _natural_extreme(column: Any, name: str) -> Any:
    return column.iloc[getattr(natural_key(column), f"arg{name}")()]


def _extreme(log: Log, call: Call) -> None:
    if _is_treated(log, call.data):
        call.result = _natural_extreme(call.data, call.name)


def _extreme_of_groups(log: Log, call: Call) -> None:
    if _is_treated(log, call.data.obj):
        call.result = call.data.agg(_natural_extreme, call.name)


def _named_extremes(log: Log, call: Call) -> None:
    """As in agg(newest=("version", "max"))."""
    for name, (column, how) in call.kwargs.items() if not call.args else ():
        if how in ("min", "max") and _is_treated(log, call.data.obj[column]):
            call.result = call.again(**{name: (column, functools.partial(_natural_extreme, name=how))})


def _compared(log: Log, call: Call) -> None:
    bound = call.args[0]
    if isinstance(bound, str) and _is_treated(log, call.data, "text_sorted", bound):
        ranks = natural_key(pd.Series([*call.data, bound], dtype=object))
        call.result = call.original(ranks.iloc[:-1], ranks.iloc[-1]).set_axis(call.data.index)


def _listed(log: Log, call: Call) -> None:
    if {"sorted", "min", "max"} & set(call.names):
        _is_treated(log, call.data, "text_listed")


def sort_keys(call: Call, rows: Any) -> list[Any]:
    """The columns of `rows` by which the call sorted."""
    if rows.ndim == 1:
        return [rows]
    names = call.argument(0, "by") if call.name == "sort_values" else call.argument(1, "columns")
    return [rows[name] for name in (names if isinstance(names, list) else [names])]


def _sorted(log: Log, call: Call) -> None:
    if call.kwargs.get("key") or call.kwargs.get("axis") in (1, "columns"):
        return
    rows, index = call.data, call.data.index
    if call.name == "sort_index":
        keys = [pd.Series(index.get_level_values(level)) for level in range(index.nlevels)]
    else:
        keys = sort_keys(call, rows)
    if any([_is_treated(log, key) for key in keys]):  # noqa: C419 (every key is to be recorded)
        call.result = call.again(key=natural_key)
