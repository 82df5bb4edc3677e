"""Weigh whether a row names the columns under it, or is one more of their records."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from abs_tasks.sources.files.dates import date_form
from abs_tasks.sources.files.grid import Row
from abs_tasks.sources.files.markers import is_marker
from abs_tasks.sources.files.numbers import number_form

ROWS_COMPARED = 20
_BLUR = str.maketrans("12345678", "9" * 8)
YEAR = re.compile(r"(?:19|20)\d\d")
_COLUMN_NAME = re.compile(
    r"(?:(?:first|last|full|user|sur|vor|nach)? ?name|id|key|code|number|ref|type|kind|category|class|group"
    r"|status|title|label|description|comment|note|text|message|question|answer|response|review|feedback|tag"
    r"|date|day|week|month|quarter|year|time|period|city|town|country|state|region|area|address|location|site"
    r"|e-?mail|phone|url|item|product|model|brand|sku|customer|client|supplier|company|department|team|person"
    r"|employee|student|owner|author|role|gender|sex|age|colou?r|size|room|task|subject|amount|value|balance"
    r"|price|cost|revenue|quantity|qty|count|unit|score|rate|rating|hour|weight|word|nom|nombre|nome|naam|ort"
    r"|datum|fecha|stadt|ville|ciudad|pays|país|kunde|cliente|artikel|betrag|saldo|monat|名前|氏名|名称)s?"
)


class Likeness(NamedTuple):
    fits: int
    """How many of its cells are like those under them."""
    differs: float
    """How many are unlike them. A difference of case, or a new category, counts a half."""
    named: float
    """How many are common names of columns. One that only ends in such a word counts a half."""


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell]


def is_value(cell: str) -> bool:
    """Whether a cell holds a number or a date."""
    return _kind(cell) in ("number", "date")


def value_columns(rows: Sequence[Row]) -> set[int]:
    """The columns that hold mostly numbers or dates in the first of these rows."""
    columns = _columns([row for row in rows if any(row)][:ROWS_COMPARED])
    return {at for at, cells in enumerate(columns) if cells and sum(map(is_value, cells)) >= 0.6 * len(cells)}


def _columns(rows: Sequence[Row]) -> list[list[str]]:
    return [[cell for cell in column if cell and not is_marker(cell)] for column in zip(*rows, strict=True)]


def is_labels(row: Row) -> bool:
    """Whether a row holds only words, or words and a run of years."""
    values = [cell for cell in row if is_value(cell)]
    return any(row) and (not values or (len(set(values)) > 1 and all(map(YEAR.fullmatch, values))))


def heads_values(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row has a word over a column of numbers or dates, or years over one of other numbers."""
    words = (row[at] and not is_value(row[at]) and not is_marker(row[at]) for at in value_columns(below))
    return any(words) or heads_periods(row, below)


def heads_periods(row: Row, below: Sequence[Row]) -> bool:
    values = {at: cell for at, cell in enumerate(row) if is_value(cell)}
    sample = [other for other in below if any(other)][:ROWS_COMPARED]
    under = [other[at] for other in sample for at in values if other[at]]
    for is_period in (YEAR.fullmatch, date_form) if under else ():
        if all(map(is_period, values.values())):
            # A lone 2010 over 1500 and 2400 may be just another amount.
            alike = (is_period(cell) or (len(values) == 1 and re.fullmatch(r"\d{4}", cell)) for cell in under)
            return sum(map(bool, alike)) <= len(under) / 2
    return bool(sample) and _counts_up(row) and not any(map(_counts_up, sample[:3]))


def _counts_up(row: Row) -> bool:
    cells = [cell for cell in row if is_value(cell)]
    is_whole = len(cells) > 2 and all(cell.isdecimal() for cell in cells)
    return is_whole and all(int(right) - int(left) == 1 for left, right in pairwise(cells))


def naming(cell: str) -> float:
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|\(.*\)", " ", cell[:80]).lower())
    if not words or re.search(r"[\d@]", cell):
        return 0
    if _COLUMN_NAME.fullmatch(cell.lower()):
        return 1
    return (0.5 if " " in cell else 1) if _COLUMN_NAME.fullmatch(words[-1]) else 0


def likeness(row: Row, records: Sequence[Row]) -> Likeness:
    # What follows a gap may be another table, with much the same header.
    end = next((at for at in range(2, len(records)) if not any(records[at]) and any(records[at - 2])), None)
    records = [other for other in records[:end] if any(other) and other[:3] != row[:3]][: 2 * ROWS_COMPARED]
    periods, fits, differs, named = heads_periods(row, records), 0, 0.0, 0.0
    for cell, under in zip(row, _columns(records) or [[]] * len(row), strict=True):
        kind, kinds = _kind(cell), Counter(map(_kind, under))
        usual = next((each for each, size in kinds.items() if size >= 0.6 * len(under)), "word")
        if not cell or is_marker(cell) or (kind == "code" and usual == "code" and not _is_like(cell, under)):
            continue
        if periods and is_value(cell):
            differs += 1
        elif cell in under or kind == usual != "word":
            fits += 1
        elif usual != "word" and (kinds[usual] == len(under) > 1 or usual in ("number", "date", "truth")):
            differs, named = differs + 1, named + naming(cell)
        else:
            is_new = len(under) > 5 and min(Counter(under).values()) > 1
            in_other_case = len(under) > 2 and all(each.islower() != cell.islower() for each in under)
            differs, named = differs + (is_new or in_other_case) / 2, named + naming(cell)
    return Likeness(fits, differs, named)


def _kind(cell: str) -> str:
    return _kind_of_shape(cell[:100].translate(_BLUR))


@lru_cache(maxsize=4096)
def _kind_of_shape(cell: str) -> str:
    if number_form(cell) or date_form(cell):
        return "number" if number_form(cell) else "date"
    found = re.search(r"(?i)(?P<truth>^(?:true|false)$)|(?P<address>^\S+(?:@|://))|(?P<code>\d)", cell)
    return (found and found.lastgroup) or "word"


def _is_like(code: str, others: list[str]) -> bool:
    shapes = [re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", cell)) for cell in (code, *others)]
    return shapes[0] in shapes[1:] or any(other[:2] == code[:2] for other in others)
