"""Groupings: rows in no group, one label in several groups, and groups in the order of their text."""

from typing import Any

import numpy as np
import pandas as pd

from abs_tasks.tables.pandas.kernel.calls import Call, Watches
from abs_tasks.tables.pandas.kernel.dates import note_merged_years
from abs_tasks.tables.pandas.kernel.log import SMALL, Log, count_missing, spaced
from abs_tasks.tables.pandas.kernel.text_order import misordered, natural_key
from abs_tasks.values.spelling import is_text, spelling_groups

GROUPED = (pd.core.groupby.SeriesGroupBy, pd.core.groupby.DataFrameGroupBy)  # type: ignore[attr-defined]
_USES = "sum mean median size count nunique min max first last std quantile describe idxmax idxmin head"


def watch_groups() -> Watches:
    for owner in GROUPED:
        yield owner, f"{_USES} agg aggregate apply transform value_counts __iter__", _grouped
    for owner in (pd.DataFrame, pd.Series):
        yield owner, "groupby", _regrouped
    yield pd.Series, "value_counts nunique unique", _tallied
    yield pd.DataFrame, "pivot_table pivot", _pivoted
    yield pd, "pivot_table crosstab", _pivoted
    yield pd, "cut", _binned


def grouper_of(groups: Any) -> Any:
    return groups._grouper if hasattr(groups, "_grouper") else groups.grouper


def _grouped(log: Log, call: Call) -> None:
    """After the groups have been used, so that pandas has already numbered them."""
    rows = call.data.obj
    keys = [(key.name, *key._codes_and_uniques) for key in grouper_of(call.data).groupings]
    for name, codes, labels in keys:
        if len(codes) and codes.min() < 0:
            log.found("missing_key", name, np.count_nonzero(codes < 0), len(codes))
        if labels.dtype.kind == "b":
            log.found("false_counted")
        if labels.dtype.kind in "OSU" and len(labels) <= SMALL // 10:
            _note_split(log, name, labels)
            if labels.dtype.name != "category" and call.data.sort and (cells := misordered(list(labels))):
                log.found("text_grouped", name, cells=cells)
    if any(origin.kind == "month" for origin in log.origins):
        step = max(1, len(rows) // 5000)
        few = [codes[::step] for _, codes, _ in keys]
        for (_, _, labels), codes in zip(keys, few, strict=True):
            key = pd.Series(np.asarray(labels)[codes], index=rows.index[::step])[codes >= 0]
            note_merged_years(log, key, [each[codes >= 0] for each in few])


def _note_split(log: Log, name: Any, labels: Any) -> None:
    if groups := spelling_groups(labels):
        log.found("split_spellings", name, cells=groups[0], names=[str(name)])


def _regrouped(log: Log, call: Call) -> None:
    if log.treatment is None:
        return
    groupings = grouper_of(call.result).groupings
    if any(log.treats("missing_key", key.name) for key in groupings):
        call.result = call.again(dropna=False)
    elif any(log.treats("text_grouped", key.name) for key in groupings):
        keys = pd.DataFrame({place: np.asarray(key.grouping_vector) for place, key in enumerate(groupings)})
        order = keys.sort_values(list(keys.columns), key=natural_key, kind="stable").index
        call.result = call.again(call.data.iloc[order], sort=False)


def _pivoted(log: Log, call: Call) -> None:
    for axis, labels in enumerate(call.result.axes):
        for name in labels.names:
            level = labels.get_level_values(name).unique()
            cells = misordered(list(level)) if level.dtype.name != "category" else None
            if cells and log.found("text_grouped", name, cells=cells):
                call.result = call.result.sort_index(axis=axis, key=natural_key)


def _binned(log: Log, call: Call) -> None:
    if not isinstance(call.data, pd.Series) or not isinstance(call.result, pd.Series):
        return
    if outside := count_missing(call.result) - count_missing(call.data):
        log.found("outside_bins", call.data.name, outside, len(call.data))
        on_edge = (call.data[call.result.isna()] == next(iter(call.argument(0, "bins")))).sum()
        if on_edge and log.found("on_lowest_edge", call.data.name, on_edge, len(call.data)):
            call.result = call.again(include_lowest=True)


def _tallied(log: Log, call: Call) -> None:
    column = call.data
    if call.name == "unique" and "print" in call.names:
        return
    if is_text(column):
        found = {"value_counts": getattr(call.result, "index", ()), "unique": call.result}
        labels = found[call.name] if call.name in found else log.labels_of(column)
        _note_split(log, column.name, labels[: SMALL // 10])
    if call.name == "value_counts":
        if call.kwargs.get("dropna", True) and (gaps := count_missing(column)):
            log.found("missing_key", column.name, gaps, len(column))
        if any(origin.kind == "month" for origin in log.origins):
            few = spaced(column, 5000)
            note_merged_years(log, few, few.to_numpy())
