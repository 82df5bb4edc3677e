"""Cell values, as prompts and checks need them."""

import json
from typing import Any, TypeVar

import pandas as pd

from abs_tasks.values import to_json
from abs_tasks.values.spelling import is_text

Rows = TypeVar("Rows", "pd.Series[Any]", pd.DataFrame)

_LONGEST = 60
_SAMPLE = 5_000


def quoted(value: object, longest: int | None = _LONGEST) -> str:
    """A cell as a literal on one line, so that nothing in it can pass for a part of the prompt."""
    if isinstance(value, float):
        value = float(f"{value:.10g}")
        value = int(value) if value.is_integer() and abs(value) < 1e10 else value
    data = to_json(value)
    text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    if longest and len(text) > longest:
        text = f"{text[:longest]}…"
    if isinstance(data, str):
        text = json.dumps(text, ensure_ascii=False)
    return text.replace("```", "`\\u0060`").replace("<|", "\\u003c|").replace("</data", "\\u003c/data")


def sample(rows: Rows) -> Rows:
    """Evenly spaced rows, as many as are quick to look at."""
    return rows.iloc[:: max(1, len(rows) // _SAMPLE)]


def distinct_text(column: "pd.Series[Any]") -> list[str]:
    """A column's text values, commonest first: all of a category's, a sample of a long column of names."""
    if not is_text(column):
        return []
    few = sample(column)
    if column.dtype == object:
        # Lists and dictionaries among the cells cannot be counted.
        few = few[few.map(lambda cell: isinstance(cell, str)).astype(bool)]
        column = column if len(few) == sample(column).count() else few
    counts = (column if few.nunique() < _SAMPLE / 5 else few).value_counts()
    return [value for value in counts[counts > 0].index[: 2 * _SAMPLE] if isinstance(value, str)]
