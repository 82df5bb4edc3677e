"""Joins and look-ups: the rows that found no match, and the rows that were copied."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from abs_tasks.tables.pandas.kernel.calls import Call, Watches
from abs_tasks.tables.pandas.kernel.log import SMALL, Log, count_missing
from abs_tasks.tables.pandas.kernel.origins import Origin, copied_columns, remember
from abs_tasks.values.spelling import spelling

_PAIRINGS: list[Any] = []
"""The latest join, with the row of each side that each of its rows came from."""


def watch_joins() -> Watches:
    # pandas has worked out which rows it paired. To work that out again would double the cost of a join.
    operation: Any = pd.core.reshape.merge._MergeOperation  # type: ignore[attr-defined]
    pair = getattr(operation, "_get_join_info", None)
    if pair is None:
        return

    @functools.wraps(pair)
    def paired(self: Any) -> Any:
        info = pair(self)
        _PAIRINGS[:] = [(self, *info[1:])]
        return info

    operation._get_join_info = paired
    yield pd.DataFrame, "merge join", _joined
    yield pd, "merge", _joined
    yield pd.DataFrame, "reset_index set_index sort_values", _relabelled
    yield pd.DataFrame, "rename", _renamed
    yield pd.Series, "map", _copied_by_lookup
    yield pd.Series, "map", _looked_up


class _Side:
    def __init__(self, table: Any, rows: Any, keys: Any, names: Any, suffix: str | None) -> None:
        self.table, self.keys, self.suffix = table, keys, suffix or ""
        self.names = [name for name in (() if names is None else names) if isinstance(name, str)]
        self._rows = rows
        used = np.full(len(table) + 1, rows is None)
        if rows is not None:
            used[rows] = True
        self.lost = ~used[:-1]
        self.absent = int((rows < 0).sum()) if rows is not None and used[-1] else 0
        """The joined rows to which this side gave nothing."""
        self.used = int(np.count_nonzero(used[:-1]))
        self.is_copied = rows is not None and len(rows) - self.absent > self.used

    @property
    def rows(self) -> Any:
        return np.arange(len(self.table)) if self._rows is None else self._rows


def _joined(log: Log, call: Call) -> None:
    join, left_rows, right_rows = _PAIRINGS.pop()
    if any(rows is not None and len(rows) != len(call.result) for rows in (left_rows, right_rows)):
        return
    left = _Side(join.left, left_rows, join.left_join_keys, join.left_on, join.suffixes[0])
    right = _Side(join.right, right_rows, join.right_join_keys, join.right_on, join.suffixes[1])
    log.count_rows("join", call.line, [len(left.table), len(right.table)], len(call.result))
    is_cross = "cross" in (call.kwargs.get("how"), *(arg for arg in call.args if isinstance(arg, str)))
    key = None if is_cross else next(iter([*left.names, *right.names]), None)
    for side, other in ((left, right), (right, left)):
        _trace_copies(log, call.result, side, other, is_cross)
        if side.is_copied and not other.is_copied and not is_cross:
            log.found("repeated", key, len(call.result) - side.absent, side.used)
    if left.is_copied and right.is_copied and not is_cross:
        log.found("many_to_many", key, len(call.result))
    if not is_cross:
        _unmatched(log, call, key, left, right, "left")
        _unmatched(log, call, key, right, left, "right")


def _trace_copies(log: Log, joined: Any, side: _Side, other: _Side, is_cross: bool) -> None:
    shared_keys = set(side.names) & set(other.names)

    def columns(names: Any) -> dict[Any, Any]:
        renamed = [f"{name}{side.suffix}" if name in other.table.columns else name for name in names]
        kept = [new for old, new in zip(names, renamed, strict=True) if old not in shared_keys]
        return {name: joined[name] for name in kept if name in joined and joined[name].dtype.kind in "iuf"}

    for names, sources in copied_columns(log, side.table):
        remember(log, Origin("copied", None, columns(names), np.where(side.rows < 0, -1, sources[side.rows])))
    if side.is_copied and not is_cross and (copies := columns(list(side.table.columns))):
        remember(log, Origin("copied", None, copies, side.rows))


def _unmatched(log: Log, call: Call, key: Any, side: _Side, other: _Side, which: str) -> None:
    if other.absent:
        log.found("left_blank", key, other.absent, len(side.table))
        alone = side.rows[other.rows < 0]
    else:
        alone = np.flatnonzero(side.lost)
    if not len(alone):
        return
    if len(side.keys) == len(other.keys) == 1:
        _note_respelt(log, pd.Series(side.keys[0]).iloc[alone[:SMALL]], other.keys[0], side, other)
    if other.absent:
        return
    kept_by_filters = {after for kind, _, _, after in log.rows if kind == "filter"} - log.sizes
    # A few rows whose key a whole table of unique keys lacks are orphans, and not a choice.
    is_lookup = other.is_copied and not side.is_copied and len(other.table) in log.sizes
    detail = {
        "is_plain": len(other.table) in kept_by_filters or call.kwargs.get("how") in ("left", "right"),
        "is_suspect": is_lookup and len(alone) * 5 <= len(side.table),
    }
    if log.found(f"{which}_unmatched", key, len(alone), len(side.table), **detail):
        call.result = call.again(how=which)


def _note_respelt(log: Log, alone: Any, others: Any, side: _Side, other: _Side) -> None:
    if alone.dtype.kind not in "OSU" or len(others) > SMALL:
        return
    held = {spelling(value) for value in pd.unique(others) if isinstance(value, str)}
    cells = [value for value in alone.unique()[:1000] if isinstance(value, str) and spelling(value) in held]
    if cells:
        names = [*side.names, *other.names]
        rows = alone.isin(cells).sum()
        log.found(
            "keys_respelt", next(iter(names), None), rows, len(side.table), cells=cells[:20], names=names
        )


def _relabelled(log: Log, call: Call) -> None:
    """The copies keep their sources under a new index."""
    table = call.result
    if table is None or (call.name == "sort_values" and not call.kwargs.get("ignore_index")):
        return
    for names, sources in copied_columns(log, call.data):
        if call.name == "sort_values":
            sources = sources[call.again(call.data.reset_index(drop=True), ignore_index=False).index]
        remember(log, Origin("copied", None, {name: table[name] for name in names if name in table}, sources))


def _renamed(log: Log, call: Call) -> None:
    table = call.result
    for names, sources in copied_columns(log, call.data) if table is not None else ():
        new = [table.columns[call.data.columns.get_loc(name)] for name in names]
        remember(log, Origin("copied", None, {name: table[name] for name in new}, sources))


def _copied_by_lookup(log: Log, call: Call) -> None:
    lookup = call.argument(0, "arg", call.kwargs.get("func"))
    if isinstance(lookup, pd.Series) and lookup.dtype.kind in "iuf" and len(call.data) <= SMALL:
        remember(log, Origin("looked_up", lookup.name, call.result, lookup.index.get_indexer(call.data)))


def _looked_up(log: Log, call: Call) -> None:
    keys, lookup = call.data, call.argument(0, "arg", call.kwargs.get("func"))
    if not isinstance(lookup, (Mapping, pd.Series)):
        return
    blank = count_missing(call.result)
    if not blank or blank == count_missing(keys):
        return
    alone = keys[call.result.isna() & keys.notna()]
    cells = list(alone.iloc[:SMALL].unique()[:1000])
    is_typed = isinstance(lookup, Mapping)
    log.found(
        "left_blank", keys.name, len(alone), len(keys), is_suspect=is_typed, cells=[*map(str, cells[:20])]
    )
    if keys.dtype.kind in "OSU" and len(lookup) <= SMALL:
        held = {spelling(key): value for key, value in lookup.items() if isinstance(key, str)}
        alike = [
            cell for cell in cells if isinstance(cell, str) and cell not in lookup and spelling(cell) in held
        ]
        if alike and log.found(
            "lookup_respelt", keys.name, alone.isin(alike).sum(), len(keys), cells=alike[:20]
        ):
            call.result = call.result.fillna(keys.map({cell: held[spelling(cell)] for cell in alike}))
