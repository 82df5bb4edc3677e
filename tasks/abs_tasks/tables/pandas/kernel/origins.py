"""Where cells came from: the row that a join copied, or the date that a month was taken from."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from abs_tasks.tables.pandas.kernel.log import Log, spaced

_MOST_ORIGINS = 24


class Origin:
    """Cells that a call gave, and for each row its source. They are known again by their index and values."""

    def __init__(self, kind: str, name: Any, cells: Any, sources: Any) -> None:
        """`cells` is one column, under whatever name it may get, or a dictionary of columns by name."""
        self.kind, self.name, self.cells, self.sources = kind, name, cells, sources

    def sources_of(self, column: Any) -> Any:
        """None unless `column` holds these cells, or some of them."""
        known = self.cells.get(column.name) if isinstance(self.cells, dict) else self.cells
        if known is None or not len(column):
            return None
        if known.index.equals(column.index):
            return self.sources if _same_cells(spaced(known), spaced(column)) else None
        if not known.index.is_unique or known.index.nlevels != column.index.nlevels:
            return None
        few = spaced(column)
        places = known.index.get_indexer(few.index)
        if places.min() < 0 or not _same_cells(known.iloc[places], few):
            return None
        return self.sources[known.index.get_indexer(column.index)]


def _same_cells(known: Any, column: Any) -> bool:
    """Filling missing values in leaves the cells the same."""
    present = known.notna().to_numpy()
    ours, theirs = (side[present].tolist() for side in (known, column))
    return bool(ours) and not column[present].isna().any() and ours == theirs


def remember(log: Log, origin: Origin) -> None:
    log.origins = [*log.origins[1 - _MOST_ORIGINS :], origin]


def traced(log: Log, column: Any, *kinds: str) -> Iterator[tuple[Origin, Any]]:
    """The origins of these kinds that `column` has, latest first, each with the sources of its rows."""
    for origin in reversed(log.origins):
        if origin.kind in kinds and (sources := origin.sources_of(column)) is not None:
            yield origin, sources


def copied_columns(log: Log, table: Any) -> list[tuple[list[Any], Any]]:
    """The columns of `table` that a join copied, in sets, each with the sources of its rows."""
    found = []
    for origin in log.origins:
        if origin.kind == "copied":
            names = [name for name in origin.cells if name in table.columns]
            sources = [origin.sources_of(table[name]) for name in names]
            kept = [name for name, rows in zip(names, sources, strict=True) if rows is not None]
            found += [(kept, next(rows for rows in sources if rows is not None))] if kept else []
    return found


def later_copies(sources: Any, groups: Any = None) -> Any:
    """Marks each row whose source has come before, in its group if there are groups. -1 is no source."""
    keys = sources if groups is None else sources + (int(sources.max()) + 2) * np.asarray(groups, "int64")
    return pd.Index(keys).duplicated() & (sources >= 0)
