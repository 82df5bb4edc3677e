"""Whether programs in two languages found the same facts, each in the container that its language gives."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import pandas as pd

from abs_tasks.values import has_labels, to_json, with_labels

_Row = frozenset[tuple[Hashable, int]]
_TRUTHS = {"yes": "1", "true": "1", "no": "0", "false": "0"}


def same_facts(first: object, second: object, *, ordered: bool) -> bool:
    """The same rows, with their cells in any order. One row may come as a list, a dict or a series."""
    one, other = list(_readings(first)), list(_readings(second))
    if not ordered:
        return any(Counter(rows) == Counter(others) for rows in one for others in other)
    # Taken as one row each, two lists would lose their order.
    return one[0] in other or other[0] in one


def is_a_column(part: object, whole: object, *, ordered: bool) -> bool:
    """Whether `whole` is a table, and one of its columns has the same facts as `part`."""
    table = _as_table(whole)
    columns = () if table is None else (column.tolist() for _, column in table.items())
    return any(same_facts(part, column, ordered=ordered) for column in columns)


def _as_table(value: object) -> pd.DataFrame | None:
    if isinstance(value, pd.DataFrame) or (isinstance(value, pd.Series) and has_labels(value)):
        return with_labels(value)
    return None


def _readings(value: object) -> Iterator[list[_Row]]:
    if (table := _as_table(value)) is not None:
        records: Any = to_json(table.set_axis(range(table.shape[1]), axis=1))
        yield list(map(_row, records))
    if isinstance(value, pd.DataFrame):
        return
    data: Any = to_json(value)
    if isinstance(data, Mapping):
        yield [_row([key, *_cells(item)]) for key, item in data.items()]
    elif isinstance(data, list):
        yield list(map(_row, data))
    if not any(isinstance(cell, list | Mapping) for cell in _cells(data)):
        yield [_row(data)]


def _row(data: Any) -> _Row:
    return frozenset(Counter(map(_key, _cells(data))).items())


def _cells(data: Any) -> list[Any]:
    return list(data.values()) if isinstance(data, Mapping) else data if isinstance(data, list) else [data]


def _key(cell: object) -> str:
    if isinstance(cell, int | float):
        return str(int(cell)) if cell % 1 == 0 else f"{cell:.12g}"
    text = str(cell).strip()
    return _TRUTHS.get(text.casefold(), text)
