"""What the steps of a path have done so far, and the one treatment that a rerun changes."""

import copy
from typing import Any

import numpy as np

MOST_ROW_COUNTS = 8
SMALL = 50_000
"""Up to this many rows, a second pass over them costs next to nothing."""


def spaced(rows: Any, most: int = 500) -> Any:
    """Evenly spaced rows."""
    return rows.iloc[:: max(1, len(rows) // most)]


def count_missing(column: Any) -> int:
    is_complete = column.dtype.name in ("bool", "int32", "int64")
    return 0 if is_complete else int(np.count_nonzero(column.array.isna()))


class Seen:
    """The part of the log that a step inherits."""

    def __init__(self) -> None:
        self.events: dict[tuple[str, str | None], dict[str, Any]] = {}
        """By kind and column."""
        self.sought: dict[tuple[Any, Any], bool] = {}
        """For each column and value compared with it, whether any row matched."""
        self.selections: dict[Any, bool] = {}
        """For each place in the code that selects rows, whether it ever got any."""
        self.row_numbers: list[int] = []
        """What idxmax and idxmin gave where the labels were only the numbers of rows."""


class Log:
    def __init__(self, tables: dict[str, Any]) -> None:
        self.seen = self._before_step = Seen()
        self.rows: list[list[Any]] = []
        """For each filter and join of this step: its kind, its line, and the rows before and after."""
        self.origins: list[Any] = []
        self.masks: list[Any] = []
        """The latest comparisons with one value."""
        self.treatment: tuple[str, str | None] | None = None
        """In a rerun, the kind and the column of the event to treat the other way."""
        self.turn = 0
        """In a rerun of a tie, which of the tied rows comes first. 0 is the last."""
        self.is_treating = False
        self.sizes = {len(table) for table in tables.values()}
        columns = [column for table in tables.values() for _, column in table.items()]
        self.dates = {column.name for column in columns if column.dtype.kind == "M"}
        self.texts = {column.name for column in columns if column.dtype.kind in "OSU"}
        self._gaps = [(column.name, gaps) for column in columns if (gaps := column.isna()).any()]
        self.incomplete = {name for name, _ in self._gaps}
        self.labels: dict[Any, list[Any]] = {}
        """The distinct values of each long column of categories, which are too slow to find in every step."""
        for column in columns:
            if len(column) > SMALL and column.dtype.kind in "OSU":
                self.labels.setdefault(column.name, []).extend(_categories(column))

    def begin_step(self, *, after_a_look: bool) -> None:
        """A step inherits what its parent did, unless the parent only looked at the data."""
        if not after_a_look:
            self._before_step = self.seen
        self.seen = copy.deepcopy(self._before_step)
        self.rows = []

    def begin_question(self) -> None:
        """What an earlier question did counts only through the origins of the cells that it left behind."""
        self.seen = self._before_step = Seen()

    def found(self, kind: str, column: Any = None, rows: Any = 0, of: Any = 0, **detail: Any) -> bool:
        """Record an event, and say whether the watcher must now apply the other treatment."""
        name = None if column is None else str(column)
        event = {"kind": kind, "column": name, "rows": int(rows), "of": int(of), **detail}
        self.seen.events.setdefault((kind, name), event)
        return self.treats(kind, name)

    def treats(self, kind: str, column: Any = None) -> bool:
        is_treated = self.treatment == (kind, None if column is None else str(column))
        self.is_treating |= is_treated
        return is_treated

    def count_rows(self, kind: str, line: int, before: list[int], after: int) -> None:
        # A filter in a loop would list itself without end.
        if len(self.rows) <= MOST_ROW_COUNTS:
            self.rows.append([kind, line, before, after])

    def source_of_gaps(self, column: Any) -> Any:
        """The name of the tables' own column whose missing values these are. None if the code made them."""
        if column.name in self.incomplete:
            return column.name
        part = column.iloc[:SMALL]
        here = part.isna().to_numpy()
        for name, gaps in self._gaps if here.any() and part.index.nlevels == 1 else ():
            places = gaps.index.get_indexer(part.index) if gaps.index.is_unique else np.array([-1])
            there = gaps.to_numpy()[places]
            if places.min() >= 0 and here[there].all() and 2 * there.sum() >= here.sum():
                return name
        return None

    def labels_of(self, column: Any) -> list[str]:
        """Text values that the column may hold: all of a short one's, and nearly all of a long one's."""
        few = column if len(column) <= SMALL else spaced(column)
        known = self.labels.get(column.name, []) if len(column) > SMALL else []
        return [value for value in dict.fromkeys([*few.unique(), *known]) if isinstance(value, str)]


def _categories(column: Any) -> list[Any]:
    try:
        return list(column.unique()) if spaced(column, 5000).nunique() < 1000 else []
    except TypeError:  # Its cells are lists or dictionaries.
        return []
