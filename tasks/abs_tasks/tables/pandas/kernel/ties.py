"""Rows that tie where a step cuts a ranking. A rerun puts them in another order."""

from typing import Any

import numpy as np
import pandas as pd

from abs_tasks.tables.pandas.kernel.calls import Call, Watches
from abs_tasks.tables.pandas.kernel.groups import GROUPED
from abs_tasks.tables.pandas.kernel.log import SMALL, Log
from abs_tasks.tables.pandas.kernel.text_order import sort_keys

_DEEPEST_CUT = 100


def watch_ties() -> Watches:
    yield pd.Series, "idxmax idxmin argmax argmin", _located
    yield pd.Series, "value_counts mode", _ranked
    for owner in (pd.Series, pd.DataFrame):
        yield owner, "sort_values", _ranked
        yield owner, "nlargest nsmallest", _cut
    for owner in (pd.DataFrame, *GROUPED):
        yield owner, "idxmax idxmin", _located_in_each


def _located(log: Log, call: Call) -> None:
    column, index, is_label = call.data, call.data.index, call.name.startswith("idx")
    # On true and false, this is the usual way to find the first row that passes a test.
    if column.dtype.kind == "b":
        return
    # An index of years or IDs may have lost its name too, but does not start with the first rows.
    if is_label and index.name is None and index.dtype.kind == "i" and 0 <= index.min() < len(index) + 100:
        log.seen.row_numbers.append(int(call.result))
    is_known = not is_label or isinstance(index, pd.RangeIndex)
    place = index.get_loc(call.result) if is_label and is_known else call.result
    extreme = column.iloc[place] if is_known else getattr(column, call.name[3:])()
    tied = np.flatnonzero((column == extreme).to_numpy(dtype=bool, na_value=False))
    if len(tied) > 1 and log.found("tie", column.name, len(tied), cells=[str(extreme)], places=[1]):
        chosen = tied[log.turn % len(tied) if log.turn else -1]
        call.result = index[chosen] if is_label else chosen


def _runs(keys: list[Any]) -> Any:
    """For sorted rows, a number that tied neighbours share."""
    changes = [(key != key.shift()).to_numpy(dtype=bool, na_value=True) for key in keys]
    return np.logical_or.reduce(changes).cumsum()


def _reordered(rows: Any, runs: Any, turn: int, *, keep_index: bool = False) -> Any:
    places, starts = np.arange(len(rows)), np.searchsorted(runs, runs)
    sizes = np.searchsorted(runs, runs, side="right") - starts
    moved = rows.iloc[starts + (places - starts + turn) % sizes if turn else 2 * starts + sizes - 1 - places]
    return moved.set_axis(rows.index) if keep_index else moved


def _ranked(log: Log, call: Call) -> None:
    """The cut comes later, so this records each place near either end at which a cut would part a tie."""
    rows = call.data if call.result is None else call.result
    if len(rows) < 2 or call.kwargs.get("key") or call.kwargs.get("sort") is False:
        return
    keys = [pd.Series(0, index=rows.index)] if call.name == "mode" else sort_keys(call, rows)
    top, bottom = (_runs([key.iloc[end] for key in keys]) for end in (np.s_[:1000], np.s_[:-1001:-1]))
    places = [
        sign * (int(place) + 1)
        for sign, runs in ((1, top), (-1, bottom))
        for place in np.flatnonzero(np.diff(runs[: _DEEPEST_CUT + 1]) == 0)
    ]
    if not places and top[-1] == len(top):
        return
    name = keys[0].name if call.name == "sort_values" else call.data.name
    detail = {
        "places": places,
        "cells": [] if call.name == "mode" else [str(keys[0].iloc[0]), str(keys[0].iloc[-1])],
    }
    if log.found("tied_ranks", name, (top == 1).sum(), (bottom == 1).sum(), **detail):
        keep_index = call.name == "mode" or bool(call.kwargs.get("ignore_index"))
        moved = _reordered(rows, _runs(keys), log.turn, keep_index=keep_index)
        if call.result is None:
            rows._update_inplace(moved)
        else:
            call.result = moved


def _cut(log: Log, call: Call) -> None:
    kept = call.result
    if not len(kept) or call.kwargs.get("keep") == "all":
        return
    lasts = [key.iloc[-1] for key in sort_keys(call, kept)]

    def tied(rows: Any) -> int:
        same = [key == last for key, last in zip(sort_keys(call, rows), lasts, strict=True)]
        return int(np.logical_and.reduce([each.to_numpy(dtype=bool, na_value=False) for each in same]).sum())

    name, sharing = sort_keys(call, kept)[0].name, tied(call.data)
    if sharing > tied(kept) and log.found("tie", name, sharing, cells=[str(lasts[0])], places=[len(kept)]):
        rows = call.again(keep="all")
        call.result = _reordered(rows, _runs(sort_keys(call, rows)), log.turn).iloc[: len(kept)]


def _located_in_each(log: Log, call: Call) -> None:
    """In each group, column or row."""
    groups = call.data if isinstance(call.data, GROUPED) else None
    rows = call.data if groups is None else groups.obj
    if len(rows) > SMALL or all(kind.kind == "b" for kind in np.atleast_1d(rows.dtypes)):
        return
    if groups is None:
        is_across = call.argument(0, "axis") in (1, "columns")
        last = call.again(rows.iloc[:, ::-1] if is_across else rows.iloc[::-1])
        differing = int((last != call.result).sum())
    elif rows.ndim == 1:
        numbers = groups.ngroup().to_numpy()[::-1]
        found = getattr(rows.iloc[::-1].groupby(numbers), call.name)()
        last = found.set_axis(call.result.index)
        differing = int((last != call.result).sum())
    else:
        return
    if differing and log.found(
        "tie_in_each", getattr(rows, "name", None) if rows.ndim == 1 else None, differing, len(last)
    ):
        call.result = last
