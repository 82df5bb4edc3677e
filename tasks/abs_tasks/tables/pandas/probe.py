"""Runs inside the kernel, and watches what a step's pandas calls really do.

The kernel may be the user's own environment, so this needs only Python 3.10 and pandas 1.5.
"""

from __future__ import annotations

import contextlib
import copy
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from abs_tasks.values.spelling import is_text, spelling, spelling_groups

_MOST_SPELLINGS = 20_000
"""A column with more distinct values than this is not a category."""
MOST_ROW_COUNTS = 8

Watcher = Callable[..., None]


class Refusal:
    def __init__(self, reason: object = "") -> None:
        self.reason = str(reason)


class Seen:
    """What the steps of a path have done so far."""

    def __init__(self) -> None:
        self.sought: dict[tuple[str, Any], bool] = {}
        """For each column and value compared with it, whether any row matched."""
        self.matched: dict[str, set[str]] = {}
        self.passed_over: dict[str, set[str]] = {}
        self.split: dict[str, list[str]] = {}
        self.selections: dict[tuple[Any, int], bool] = {}
        """For each place in the code that selects rows, whether it ever got any."""
        self.reduced_nothing = False
        self.row_numbers: list[int] = []
        """What idxmax and idxmin gave where the labels were only the numbers of rows."""
        self.summed_repeats: dict[str, list[int]] = {}
        self.misaligned = False
        """Whether arithmetic paired two series that have no label in common."""
        self.uncounted: dict[str, int] = {}
        """For each column that was counted, the rows that the count left out as missing."""
        self.first_of: int | None = None
        """How many rows, with different values, a step took only the first of."""
        self.tie: list[Any] | None = None
        """The first extreme that several labels share: its value, and how many they are."""


class Probe:
    def __init__(self) -> None:
        self.seen = self._before_step = Seen()
        self.joins: list[tuple[dict[Any, Any], Any]] = []
        """Of each join's repeated side: its columns after the join, and the source of each row."""
        self.refusal: Refusal | None = None
        self.rows: list[list[Any]] = []
        """For each filter and join of this step: its kind, its line, and the rows before and after."""
        self.paired_cells: list[Any] | None = None
        """The line and the operation where this step's arithmetic first met two cells of different rows."""
        self._busy = False
        self._querying = False

    def cannot_answer(self, reason: object = "") -> Refusal:
        self.refusal = Refusal(reason)
        return self.refusal

    def begin_step(self, *, after_a_look: bool) -> None:
        """A step inherits what its parent did, unless the parent only looked at the data."""
        if not after_a_look:
            self._before_step = self.seen
        self.seen = copy.deepcopy(self._before_step)
        self.refusal = None
        self.rows = []
        self.paired_cells = None

    def begin_question(self) -> None:
        """What an earlier question did counts only through the joined rows that it left behind."""
        self.seen = self._before_step = Seen()

    def report(self) -> dict[str, Any]:
        missed = {
            name: sorted(values - self.seen.matched[name]) for name, values in self.seen.passed_over.items()
        }
        return {
            "unmatched": [list(key) for key, found in self.seen.sought.items() if not found],
            "matched": [list(key) for key, found in self.seen.sought.items() if found],
            "missed_spellings": {name: values for name, values in missed.items() if values},
            "split_spellings": {name: values for name, values in self.seen.split.items() if values},
            "selected_nothing": not all(self.seen.selections.values()),
            "reduced_nothing": self.seen.reduced_nothing,
            "summed_repeats": self.seen.summed_repeats,
            "row_numbers": self.seen.row_numbers,
            "misaligned": self.seen.misaligned,
            "paired_cells": self.paired_cells,
            "uncounted": self.seen.uncounted,
            "first_of": self.seen.first_of,
            "tie": self.seen.tie,
            "rows": self.rows,
            "refusal": self.refusal.reason if self.refusal else None,
        }

    def install(self) -> None:
        frame, series = pd.DataFrame, pd.Series
        by_series, by_frame = pd.core.groupby.SeriesGroupBy, pd.core.groupby.DataFrameGroupBy  # type: ignore[attr-defined]
        strings, indexer = type(pd.Series([""]).str), type(pd.Series([""]).loc)
        watched: list[tuple[Any, str, Watcher]] = [
            (series, "__eq__", self._equal),
            (series, "eq", self._equal),
            (series, "__ne__", lambda mask, column, other: self._equal(~mask, column, other)),
            (series, "isin", self._among),
            *((strings, name, self._matches) for name in ("contains", "startswith", "endswith", "match")),
            *((owner, "__getitem__", self._indexed) for owner in (frame, series)),
            (indexer, "__getitem__", lambda rows, loc, key: self._indexed(rows, loc.obj, key)),
            (frame, "query", self._queried),
            *(
                (frame, name, functools.partial(self._counted_rows, name))
                for name in ("dropna", "drop_duplicates")
            ),
            (frame, "groupby", self._grouped),
            *((series, name, self._counted) for name in ("value_counts", "nunique")),
            (series, "count", self._tallied),
            (series, "unique", self._listed),
            (series, "__iter__", self._iterated),
            (frame, "reset_index", self._renumbered),
            *((series, name, self._reduced) for name in ("mean", "median", "min", "max")),
            *((series, name, self._located) for name in ("idxmax", "idxmin")),
            *(
                (series, f"__{name}__", functools.partial(self._paired, name))
                for name in ("add", "sub", "mul", "truediv")
            ),
            (type(pd.Series([""]).iloc), "__getitem__", self._picked),
            (frame, "merge", functools.partial(self._joined, frame.merge)),
            (frame, "join", functools.partial(self._joined, frame.join)),
            (pd, "merge", functools.partial(self._joined, pd.merge)),
            *((owner, "sum", self._summed) for owner in (series, frame, by_series, by_frame)),
            *((owner, "agg", self._aggregated) for owner in (series, frame, by_series, by_frame)),
        ]
        for owner, name, watcher in watched:
            setattr(owner, name, self._watching(getattr(owner, name), watcher, is_query=name == "query"))

    def _watching(self, original: Any, watcher: Watcher, *, is_query: bool) -> Any:
        @functools.wraps(original)
        def call(*args: Any, **kwargs: Any) -> Any:
            caller = sys._getframe(1)
            # np.sum(column) reaches pandas through one of NumPy's frames.
            from_step = caller.f_globals.get("__name__", "").endswith(("__main__", ".fromnumeric"))
            if self._busy or not (from_step or self._querying):
                return original(*args, **kwargs)
            if is_query:
                # query() finds @variables by counting frames, and this one is extra.
                kwargs["level"] = kwargs.get("level", 0) + 1
            querying, self._querying = self._querying, self._querying or is_query
            try:
                result = original(*args, **kwargs)
            finally:
                self._querying = querying
            self._busy, self._place, self._line = True, (caller.f_code, caller.f_lasti), caller.f_lineno
            # Watching must never change what a step does.
            with contextlib.suppress(Exception):
                watcher(result, *args, **kwargs)
            self._busy = False
            return result

        return call

    def _equal(self, mask: Any, column: Any, other: Any) -> None:
        if isinstance(other, (str, int, float)) and not isinstance(other, bool):
            self.seen.sought[column.name, other] = self.seen.sought.get((column.name, other)) or bool(
                mask.any()
            )
            self._compare_spellings(mask, column, [other])

    def _among(self, mask: Any, column: Any, values: Any) -> None:
        if isinstance(values, (list, tuple, set)) and len(values) <= 50:
            found = set(column[mask].unique())
            for value in values:
                if isinstance(value, (str, int, float)):
                    self.seen.sought[column.name, value] = (
                        self.seen.sought.get((column.name, value)) or value in found
                    )
            self._compare_spellings(mask, column, values)

    def _matches(self, mask: Any, strings: Any, pattern: Any, /, *_: Any, **__: Any) -> None:
        mask, column = mask.eq(True), strings._data
        if not mask.any():
            self.seen.sought.setdefault((column.name, pattern), False)
        self._compare_spellings(mask, column, [])

    def _compare_spellings(self, mask: Any, column: Any, sought: Any) -> None:
        if not is_text(column) or column.name is None:
            return
        matched = {value for value in column[mask.fillna(False)].unique() if isinstance(value, str)}
        values = column.unique() if matched else []
        if 0 < len(values) <= _MOST_SPELLINGS:
            wanted = {spelling(value) for value in [*matched, *sought] if isinstance(value, str)}
            alike = {value for value in values if isinstance(value, str) and spelling(value) in wanted}
            self.seen.matched.setdefault(column.name, set()).update(matched)
            self.seen.passed_over.setdefault(column.name, set()).update(alike - matched)

    def _indexed(self, rows: Any, source: Any, key: Any) -> None:
        self._selected(rows, source)
        mask = key[0] if isinstance(key, tuple) else key
        if getattr(getattr(mask, "dtype", None), "kind", "") == "b":
            self._counted_rows("filter", rows, source)

    def _queried(self, rows: Any, source: Any, /, *_: Any, **__: Any) -> None:
        self._selected(rows, source)
        self._counted_rows("filter", rows, source)

    def _counted_rows(self, kind: str, rows: Any, source: Any, /, *_: Any, **__: Any) -> None:
        if not self._querying:
            self._note_rows(kind, [len(source)], len(rows))

    def _note_rows(self, kind: str, before: list[int], after: int) -> None:
        # A filter in a loop would list itself without end.
        if len(self.rows) <= MOST_ROW_COUNTS:
            self.rows.append([kind, self._line, before, after])

    def _selected(self, rows: Any, source: Any) -> None:
        if isinstance(rows, (pd.DataFrame, pd.Series)) and len(source) and not self._querying:
            self.seen.selections[self._place] = self.seen.selections.get(self._place) or len(rows) > 0

    def _grouped(self, groups: Any, table: Any, /, by: Any = None, *_: Any, **__: Any) -> None:
        for key in by if isinstance(by, list) else [by]:
            self._counted(groups, key if isinstance(key, pd.Series) else table[key])

    def _counted(self, result: Any, column: Any, /, *_: Any, **__: Any) -> None:
        values = column.unique() if is_text(column) else []
        groups = spelling_groups(values) if len(values) <= _MOST_SPELLINGS else []
        self.seen.split[str(column.name)] = groups[0] if groups else []

    def _tallied(self, count: Any, column: Any) -> None:
        if isinstance(column.name, str) and count < len(column):
            self.seen.uncounted[column.name] = len(column) - int(count)

    def _listed(self, values: Any, column: Any) -> None:
        if "print" not in self._place[0].co_names:
            self._counted(values, column)

    def _joined(self, join: Any, joined: Any, left: Any, /, *args: Any, **kwargs: Any) -> None:
        name = "other" if "other" in kwargs else "right"
        right, args = (kwargs.pop(name), args) if name in kwargs else (args[0], args[1:])
        sides = [left, right.to_frame() if isinstance(right, pd.Series) else right]
        self._note_rows("join", [len(side) for side in sides], len(joined))
        marks = ["\0left", "\0right"]
        marked = [
            side.assign(**{mark: np.arange(len(side))}) for side, mark in zip(sides, marks, strict=True)
        ]
        sources = join(*marked, *args, **kwargs)
        for side, mark, suffix in zip(sides, marks, kwargs.get("suffixes", ("_x", "_y")), strict=True):
            rows = sources[mark]
            if rows.dropna().duplicated().any():
                names = [name if name in joined else f"{name}{suffix}" for name in side.columns]
                self.joins.append(({name: joined[name] for name in names if name in joined}, rows))

    def _summed(self, total: Any, data: Any, /, *_: Any, **__: Any) -> None:
        data = data if isinstance(data, (pd.Series, pd.DataFrame)) else data._selected_obj
        self.seen.reduced_nothing |= len(data) == 0
        for name in [data.name] if isinstance(data, pd.Series) else data.columns:
            self._check_repeats(data if isinstance(data, pd.Series) else data[name])

    def _aggregated(self, total: Any, data: Any, /, *args: Any, **kwargs: Any) -> None:
        data = data if isinstance(data, (pd.Series, pd.DataFrame)) else data._selected_obj
        asked = [*(args[0].items() if args and isinstance(args[0], dict) else ()), *kwargs.values()]
        if isinstance(data, pd.DataFrame) and asked:
            data = data[[name for name, function in asked if "sum" in repr(function)]]
        if "sum" in repr((args, kwargs)):
            self._summed(total, data)

    def _iterated(self, cells: Any, column: Any) -> None:
        if "sum" in self._place[0].co_names:
            self._check_repeats(column)

    def _reduced(self, result: Any, column: Any, /, *_: Any, **__: Any) -> None:
        self.seen.reduced_nothing |= len(column) == 0

    def _located(self, label: Any, column: Any, /, *_: Any, **__: Any) -> None:
        index = column.index
        # An index of years or IDs may have lost its name too, but does not start with the first rows.
        if index.name is None and index.dtype.kind == "i" and 0 <= index.min() < len(index) + 100:
            self.seen.row_numbers.append(int(label))
        extreme = column.loc[[label]].iloc[0]
        if self.seen.tie is None and (sharing := int((column == extreme).sum())) > 1:
            self.seen.tie = [str(extreme), sharing]

    def _paired(self, operation: str, result: Any, left: Any, right: Any) -> None:
        sizes = [len(side) for side in (left, right) if isinstance(side, pd.Series) and len(side)]
        if len(sizes) == 2 and len(result) == sum(sizes) and result.isna().all():
            self.seen.misaligned = True
            if sizes == [1, 1]:
                self.paired_cells = self.paired_cells or [self._line, operation]

    def _picked(self, cell: Any, iloc: Any, key: Any) -> None:
        column = iloc.obj
        if isinstance(key, int) and key == 0 and isinstance(column, pd.Series):
            is_filtered = any(kind == "filter" and after == len(column) for kind, _, _, after in self.rows)
            if is_filtered and column.nunique() > 1:
                self.seen.first_of = len(column)

    def _renumbered(self, result: Any, table: Any, /, *_: Any, **__: Any) -> None:
        for name in table.columns if self.joins else ():
            for rows in list(self._source_rows(table[name])):
                self.joins.append(({name: result[name]}, rows.set_axis(result.index)))

    def _check_repeats(self, summed: Any) -> None:
        for rows in self._source_rows(summed):
            if rows.dropna().duplicated().any():
                self.seen.summed_repeats[str(summed.name)] = [int(rows.count()), rows.nunique()]

    def _source_rows(self, cells: Any) -> Iterator[Any]:
        """Where each cell came from, if these are still a join's rows: a step may have dropped some."""
        for columns, rows in self.joins:
            column = columns.get(cells.name)
            if column is None or column.dtype.kind not in "iuf":
                continue
            if not cells.index.equals(column.index):
                if not (column.index.is_unique and cells.index.isin(column.index).all()):
                    continue
                column, rows = column.loc[cells.index], rows.loc[cells.index]
            if column.equals(cells):
                yield rows
