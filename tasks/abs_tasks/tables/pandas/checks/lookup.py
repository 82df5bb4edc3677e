"""Where a value that a filter sought in vain really is, or what resembles it."""

import difflib
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import pandas as pd

from abs_tasks.sources.files import Tables
from abs_tasks.values.cells import distinct_text, quoted
from abs_tasks.values.spelling import is_text, spelling


def columns_named(tables: Tables, name: object) -> list["pd.Series[Any]"]:
    return [frame[name] for frame in tables.values() if isinstance(name, str) and name in frame]


def near_miss(
    tables: Tables, name: str, sought: object, matched: Collection[tuple[str, object]]
) -> str | None:
    """A sentence on what the filter probably meant; None if nothing suggests a mistake.

    `matched` holds what the step did find: trying a second spelling beside the right one is no mistake.
    """
    for column in columns_named(tables, name):
        if isinstance(sought, str) != is_text(column) and column.dtype.kind not in "Mm":
            kind = "text" if is_text(column) else "true or false" if column.dtype.kind == "b" else "numbers"
            return f"That column holds {kind}, such as {listed(column.dropna().head(3))}."
        if isinstance(sought, str) and (alike := list(_resembling(sought, distinct_text(column)))):
            missed = [value for value in alike if (name, value) not in matched]
            return f"The column has {listed(missed)}." if missed else None
    if isinstance(sought, str):
        for frame in tables.values():
            for other, column in frame.items():
                if (
                    other != name
                    and is_text(column)
                    and spelling(sought) in map(spelling, distinct_text(column))
                ):
                    return f"That value is in the column {quoted(other)}."
    return None


def listed(values: Iterable[object], most: int = 8) -> str:
    values = list(values)
    return ", ".join(map(quoted, values[:most])) + (", …" if len(values) > most else "")


def _resembling(sought: str, values: Iterable[str]) -> Iterator[str]:
    wanted = spelling(sought)
    digits = re.findall(r"\d+", wanted)
    for value in values:
        have = spelling(value)
        # "Store 7" is no misspelling of "Store 1".
        if not (wanted and have) or (digits and digits != re.findall(r"\d+", have)[: len(digits)]):
            continue
        short, long = sorted((wanted, have), key=len)
        starts_a_word = re.search(rf"(?<!\w){re.escape(short)}", long) and len(short) >= 2
        if have == wanted or starts_a_word or difflib.get_close_matches(wanted, [have], cutoff=0.8):
            yield value
