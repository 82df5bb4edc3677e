"""Find the header among a file's first rows, and make column names from it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from abs_tasks.sources.files.dates import date_form
from abs_tasks.sources.files.grid import Row
from abs_tasks.sources.files.markers import is_marker
from abs_tasks.sources.files.numbers import UNIT
from abs_tasks.sources.files.options import Options
from abs_tasks.sources.files.survey import is_value

ROWS_SEARCHED = 120
_ROWS_COMPARED = 20
_MOST_HEADER_ROWS = 4
_YEAR = re.compile(r"(?:19|20)\d\d")
_UNIT_LABEL = re.compile(rf"[(\[].*[)\]]|(?:in )?(?:{UNIT}|[hst])|\S+/\S+|count|number")
RULE = re.compile(r"[-=_*+|: ]*[-=_*]{3}[-=_*+|: ]*")


@dataclass(frozen=True, slots=True)
class Header:
    start: int
    """The position of its first row."""
    stop: int
    """The position of the first row of data; equal to `start` when there is no header."""
    doubtful: bool = False
    """Whether the first row could as well be a header as data."""


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell]


def value_columns(rows: Sequence[Row]) -> set[int]:
    """The columns that hold mostly numbers or dates in the first of these rows."""
    found = set()
    for position, column in enumerate(zip(*[row for row in rows if any(row)][:_ROWS_COMPARED], strict=True)):
        cells = [cell for cell in column if cell and not is_marker(cell)]
        if cells and sum(map(is_value, cells)) >= 0.6 * len(cells):
            found.add(position)
    return found


def is_labels(row: Row) -> bool:
    """Whether a row holds only words, or words and a run of years."""
    values = [cell for cell in row if is_value(cell)]
    years = len(values) > 1 and len(set(values)) > 1 and all(map(_YEAR.fullmatch, values))
    return any(row) and (not values or years)


def heads_values(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row has a word over a column of numbers or dates, or years over one of other numbers."""
    columns = value_columns(below)
    return any(
        row[at] and not is_value(row[at]) and not is_marker(row[at]) for at in columns
    ) or _heads_periods(row, below)


def _heads_periods(row: Row, below: Sequence[Row]) -> bool:
    values = {at: cell for at, cell in enumerate(row) if is_value(cell)}
    sample = [other for other in below if any(other)][:_ROWS_COMPARED]
    if not values or not sample:
        return False
    for is_period in (_YEAR.fullmatch, date_form):
        if all(map(is_period, values.values())):
            under = [other[at] for other in sample for at in values if other[at]]
            return sum(bool(is_period(cell)) for cell in under) <= len(under) / 2 and _is_not_chance(
                values, under
            )
    return _counts_up(row) and not any(map(_counts_up, sample[:3]))


def _is_not_chance(values: dict[int, str], under: list[str]) -> bool:
    """A lone 2010 over 1500 and 2400 may be just another amount."""
    alike = sum(len(cell) == 4 and cell.isdigit() for cell in under)
    return len(values) > 1 or alike <= len(under) / 2


def _counts_up(row: Row) -> bool:
    cells = [cell for cell in row if is_value(cell)]
    if len(cells) < 3 or not all(cell.isdecimal() for cell in cells):
        return False
    return all(int(right) - int(left) == 1 for left, right in pairwise(cells))


def find_header(rows: Sequence[Row], options: Options) -> Header:
    """`rows` start where the search starts: after the rows that the user asked to skip."""
    sizes = Counter(len(filled(row)) for row in rows)
    width = max(sizes, key=lambda size: size * sizes[size], default=0)
    first = next((at for at, row in enumerate(rows) if any(row)), 0)
    start = first
    if options.skip_rows is None:
        start = next((at for at in range(first, len(rows)) if not _is_preamble(rows, at, width)), first)
    if options.header_rows == 0 or not rows:
        return Header(start, start)
    if options.header_rows is None and _is_data(rows[start], rows[start + 1 :]):
        below = {(at, cell) for row in rows[start + 1 :] for at, cell in enumerate(row)}
        words = [(at, cell) for at, cell in enumerate(rows[start]) if cell and not is_value(cell)]
        return Header(start, start, doubtful=bool(words) and below.isdisjoint(words))
    stop = start + 1
    while stop - start < _MOST_HEADER_ROWS and (step := _continuation(rows, start, stop)):
        stop += step
    most = options.header_rows or _MOST_HEADER_ROWS
    while start > first and stop - start < most and _is_group_row(rows[start - 1], rows[start]):
        start -= 1
    return Header(start, stop if options.header_rows is None else start + options.header_rows)


def _is_preamble(rows: Sequence[Row], at: int, width: int) -> bool:
    cells, below = filled(rows[at]), rows[at + 1 :]
    if not cells or all(map(RULE.fullmatch, cells)):
        return True
    if len(cells) == 1 and width > 1:
        # A Series is saved with no name over its index.
        following = next(filter(any, below), [])
        return not (width == 2 and not rows[at][0] and not is_labels(following))
    widest = len(cells)
    for later in range(at + 1, min(len(rows), at + 60)):
        size = len(filled(rows[later]))
        if size >= max(widest, 0.6 * width) and _outranks(rows, at, later, widest):
            return True
        widest = max(widest, size)
        if widest >= width and later > at + 12:
            break
    return False


def _outranks(rows: Sequence[Row], at: int, later: int, widest: int) -> bool:
    """Whether the row at `later` is the header, and what stands from `at` to it is no table."""
    candidate, below, size = rows[later], rows[later + 1 :], len(filled(rows[later]))
    block = [row for row in rows[at:later] if any(row)]
    keyed = all(_is_keyed(row) or len(filled(row)) == 1 for row in block) and size > 1
    after_gap = not any(rows[later - 1])
    if not (keyed or after_gap or widest <= size / 2 or widest == 2 < size) or not any(map(any, below)):
        return False
    if _is_keyed(candidate) and keyed and size == widest:
        return False
    if not keyed and len(block) > 1 and (candidate == rows[at] or _is_table(block, size)):
        return False
    if heads_values(candidate, below):
        return is_labels(candidate) or _heads_periods(candidate, below)
    if not is_labels(candidate):
        # Measurements with no header, under lines about them.
        return widest <= size / 4 and not is_labels(rows[at]) and keyed
    return size > widest and (after_gap or keyed or widest <= size / 2) and not value_columns(below)


def _is_table(block: Sequence[Row], size: int) -> bool:
    if len(filled(block[0])) < 2 or (len(block) < 3 and len(filled(block[0])) < max(3, size)):
        return False
    columns = value_columns(block[1:])
    return is_labels(block[0]) and any(
        block[0][at] and all(is_value(row[at]) for row in block[1:3]) for at in columns
    )


def _is_keyed(row: Row) -> bool:
    """Whether a row reads like "Exported by: Sam", "length=4" or a comment."""
    first = filled(row)[0]
    return bool(re.search(r"^#.|^//|[:：](?:\s|$)|=", first))


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    values = [at for at, cell in enumerate(row) if is_value(cell)]
    if not values or heads_values(row, below):
        return False
    if not any(map(any, below)):
        return len(values) == len(filled(row))
    unnamed_index = not row[0] and all(other[0] for other in below[:5] if any(other))
    return not unnamed_index and len(value_columns(below).intersection(values)) > len(values) / 2


def _continuation(rows: Sequence[Row], start: int, stop: int) -> int:
    """How many rows to add to the header to take in its next line; 0 when data comes next."""
    step = 1 if stop < len(rows) and any(rows[stop]) else 2
    if stop + step >= len(rows) or not is_labels(row := rows[stop + step - 1]):
        return 0
    below = rows[stop + step :]
    columns = value_columns(below)
    labels = [at for at in columns if row[at] and not is_marker(row[at]) and not RULE.fullmatch(row[at])]
    if not labels or not heads_values(row, below):
        return 0
    if any(
        other[at] == row[at] for other in below[:_ROWS_COMPARED] for at in labels if not is_value(row[at])
    ):
        return 0
    above = rows[stop - 1]
    grouped = any(not above[at] or above.count(above[at]) > 1 for at in labels if at)
    if any(map(is_value, row)):
        return step if grouped else 0
    words = [at for at, cell in enumerate(rows[start]) if cell and at not in columns]
    no_record = bool(words) and not any(row[at] for at in words) and any(below[0][at] for at in words)
    units = all(_UNIT_LABEL.fullmatch(row[at]) for at in labels)
    renames = len(labels) == len(columns) > 1 and len({row[at] for at in labels}) > 1
    is_record_with_gaps = len(filled(row)) == 1 and bool(row[0]) and not units
    return step if (grouped or no_record or units or renames) and not is_record_with_gaps else 0


def _is_group_row(row: Row, names: Row) -> bool:
    """Whether a sparse row just above the column names gives the names of groups of them."""
    places = [at for at, cell in enumerate(row) if cell]
    if not places or _is_keyed(row) or not all(names[at] for at in places):
        return False
    if any(is_value(row[at]) and not _YEAR.fullmatch(row[at]) for at in places):
        return False
    if len(places) == 1:
        return any(names[: places[0]]) and len(set(filled(names))) < len(filled(names))
    return places != list(range(places[0], places[0] + len(places))) or any(names[: places[0]])


def joined_names(rows: Sequence[Row]) -> list[str]:
    """One name for each column. A group's name reaches right, over the columns that have none."""
    lines = [list(row) for row in rows if any(row)]
    for level, line in enumerate(lines[:-1]):
        has_names_below = [any(lower[at] for lower in lines[level + 1 :]) for at in range(len(line))]
        written_above = [
            any(row[at] for row in [row for row in rows if any(row)][:level]) for at in range(len(line))
        ]
        for at in range(1, len(line)):
            if not line[at] and has_names_below[at] and has_names_below[at - 1] and not written_above[at]:
                line[at] = line[at - 1]
    return [
        " ".join(dict.fromkeys(part for part in parts if part and (part != "-" or len(parts) == 1)))
        for parts in zip(*lines, strict=True)
    ]


def unique_names(names: Iterable[str]) -> list[str]:
    """Name the unnamed by position, and number repeats without taking a name that is already there."""
    wanted = [name or f"column_{position}" for position, name in enumerate(names, 1)]
    taken, uses = set(wanted), Counter[str]()
    result = []
    for name in wanted:
        uses[name] += 1
        while uses[name] > 1 and f"{name}_{uses[name]}" in taken:
            uses[name] += 1
        result.append(name if uses[name] == 1 else f"{name}_{uses[name]}")
        taken.add(result[-1])
    return result
