"""Find the header among a file's first rows, and make column names from it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress

from abs_tasks.sources.files.grid import Row
from abs_tasks.sources.files.likeness import (
    YEAR,
    filled,
    heads_periods,
    heads_values,
    is_labels,
    is_value,
    likeness,
    naming,
    value_columns,
)
from abs_tasks.sources.files.markers import is_marker
from abs_tasks.sources.files.notes import Notes, count
from abs_tasks.sources.files.numbers import UNIT
from abs_tasks.sources.files.options import Options

ROWS_SEARCHED = 120
RULE = re.compile(r"[-=_*+|: ]*[-=_*]{3}[-=_*+|: ]*|```")
_MOST_HEADER_ROWS = 4
_UNIT_LABEL = re.compile(rf"[(\[].*[)\]]|(?:in )?(?:{UNIT}|[hst])|\S+/\S+|count|number")
_TAG = re.compile(r'#[a-z]\w*(?:\s*\+\w+)*|\{"ImportId".*')
_KEYED = re.compile(r"^#.|^//|[:：](?:\s|$)|=")


def find_header(rows: Sequence[Row], options: Options, notes: Notes) -> tuple[slice, int]:
    """The rows that name the columns, and where the records start. The first of `rows` is not blank."""
    start = 0 if options.skip_rows is not None else _start(rows)
    stop = start + (options.header_rows != 0)
    while 0 < stop - start < _MOST_HEADER_ROWS and (step := _continuation(rows, start, stop)):
        stop += step
    if options.header_rows is None and stop == start + 1 and _is_record(rows[start], rows[stop:], notes):
        stop = start
    most = options.header_rows or _MOST_HEADER_ROWS
    while start and 0 < stop - start < most and _is_group_row(rows[start - 1], rows[start]):
        start -= 1
    if titles := [" ".join(filled(row)) for row in rows[:start] if any(row)]:
        what = f"left out {count(len(titles), 'row')} above the table"
        notes.add("titles", what, "Pass --skip-rows to say where it starts.", titles)
    if options.header_rows is not None or start == stop:
        return slice(start, stop := start + (options.header_rows or 0)), stop
    if (end := _after_descriptions(rows, stop)) > stop:
        what = f"left out {count(end - stop, 'row')} describing the columns"
        notes.add("titles", what, "Pass --header-rows 1 if not.", [row[0] for row in rows[stop:end]])
    elif stop - start > 1:
        notes.add("header", f"the column names join {stop - start} header rows", "Pass --header-rows if not.")
    elif not options.transpose and len(rows) < ROWS_SEARCHED and _lies_sideways(rows[stop:]):
        what = "each row holds one kind of value, so the table may be transposed, with records for columns"
        notes.add("header", what, "Pass --transpose, or --header-rows 1 if not.", ambiguous=True)
    elif len(rows) > stop + 2:
        end = stop = stop + _is_second_header(rows[start], rows[stop], rows[stop + 1 :], notes)
    return slice(start, stop), end


def _is_record(row: Row, below: Sequence[Row], notes: Notes) -> bool:
    if not any(map(any, below)):
        return all(map(is_value, filled(row)))
    if not row[0] and all(other[0] for other in below[:5] if any(other)) and all(row[1:]):
        return False  # pandas saves its index under no name.
    fits, differs, named = likeness(row, below)
    # Names share a style, which "Al,Leeds,pending" does not.
    styles = {cell[0].islower() for cell in filled(row) if cell[0].isalpha()}
    if differs + named >= max(1, len(styles), 3 * fits) or (named >= 1 and differs + named > fits):
        return False
    is_record = fits > 0 and fits >= differs + named
    words = [(at, cell) for at, cell in enumerate(row) if cell and not is_value(cell)]
    is_repeated = not words or any(other[at] == cell for other in below for at, cell in words)
    what = "the first row looks like data, so the columns are named by position"
    if is_record and is_repeated and differs + named < 1 and (fits > 1 or not words):
        notes.add("header", what, "Pass --header-rows 1 if not.", filled(row))
    else:
        what = what + ", but it may be a header" if is_record else "the header may be a record"
        notes.doubt("header", what, ("header_rows", 1 - is_record), ("header_rows", +is_record), filled(row))
    return is_record


def _start(rows: Sequence[Row]) -> int:
    """The first row that is no title. One such as "Client,Acme" may be as wide as the table."""
    sizes = Counter(len(filled(row)) for row in rows)
    width = max(sizes, key=lambda size: size * sizes[size])
    at = next((at for at in range(len(rows)) if not _is_preamble(rows, at, width)), 0)
    if len(rows) < at + 3 or not is_labels(row := rows[at + 1]) or _continuation(rows, at, at + 1):
        return at
    columns, (fits, differs, named) = value_columns(rows[at + 2 :]), likeness(row, rows[at + 2 :])
    is_header = all(naming(row[each]) for each in columns or range(len(row))) and named + differs >= 2
    is_title = not any(naming(rows[at][each]) for each in columns or range(1, len(row)))
    return at + (is_header and is_title and not fits)


def _is_second_header(names: Row, row: Row, below: Sequence[Row], notes: Notes) -> bool:
    """Words over every column of numbers may be more names, or a record such as "Al,absent,excused"."""
    values, (fits, differs, _) = value_columns(below), likeness(row, below)
    words = {row[at] for at in values if row[at] and not is_marker(row[at])}
    is_named = any(naming(names[at]) for at in values)
    if fits or not values or len(words) < len(values) or differs < 1 + is_named:
        return False
    is_header = not is_named and differs >= len(filled(row)) > 1
    what = f"the second row holds only words, and was read as {'names' if is_header else 'a record'}"
    # Under the kind "header", neither row is shown to a model as names.
    kind, size = "titles" if is_named else "header", 1 + is_header
    notes.doubt(kind, what, ("header_rows", size), ("header_rows", 3 - size), row)
    return is_header


def _after_descriptions(rows: Sequence[Row], stop: int) -> int:
    """Publishers put tags, questions or details of each series between the names and the records."""
    tags = [len(filled(row)) > 1 and all(map(_TAG.fullmatch, filled(row))) for row in rows[stop : stop + 4]]
    if tags[:3] == [True, False, False] or (tags[:3] == [False, True, False] and "{" in rows[stop + 1][0]):
        return stop + tags.index(True) + 1
    end, records = stop, rows[(stop + len(rows)) // 2 :]
    keys = [row[:1] for row in records]
    while end < len(rows) - 1 and len(rows[0]) > 1 and likeness(rows[end][:1], keys).differs >= 1:
        if likeness(rows[end], records).fits:
            break
        end += 1
    is_named = any(naming(row[0]) for row in rows[stop:end])
    return end if is_named and (end > stop + 1 or all(rows[stop])) else stop


def _lies_sideways(rows: Sequence[Row]) -> bool:
    lines = [cells for row in rows if (cells := [cell for cell in row[1:] if cell and not is_marker(cell)])]
    shares = [sum(map(is_value, cells)) / len(cells) for cells in lines if len(set(cells)) > 1]
    words = [cells for cells in lines if len(set(cells)) > 1 and not any(map(is_value, cells))]
    is_uniform = set(shares) == {0, 1} and len({row[0] for row in rows if row[0]}) >= len(lines)
    return is_uniform and len(words) >= len(lines) / 5 and (len(words) > 1 or len(words[0]) > 2)


def _is_preamble(rows: Sequence[Row], at: int, width: int) -> bool:
    cells = filled(rows[at])
    if not cells or all(map(RULE.fullmatch, cells)):
        return True
    if len(cells) == 1 and width > 1:
        # A Series is saved with no name over its index.
        return not (width == 2 and not rows[at][0] and not is_labels(next(filter(any, rows[at + 1 :]), [])))
    widest = len(cells)
    if widest >= width and all(naming(cell) == 1 for cell in cells):
        return False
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
    keyed = all(_KEYED.search(filled(row)[0]) or len(filled(row)) == 1 for row in block) and size > 1
    is_apart = keyed or not any(rows[later - 1]) or widest <= size / 2
    if not (is_apart or widest == 2 < size) or not any(map(any, below)):
        return False
    if keyed and size == widest and _KEYED.search(filled(candidate)[0]):
        return False
    if not keyed and len(block) > 1 and (candidate == rows[at] or _is_table(block, size)):
        return False
    if heads_values(candidate, below):
        return is_labels(candidate) or heads_periods(candidate, below)
    if not is_labels(candidate):
        # Measurements with no header, under lines about them.
        return widest <= size / 4 and not is_labels(rows[at]) and keyed
    return size > widest and is_apart and not value_columns(below)


def _is_table(block: Sequence[Row], size: int) -> bool:
    if len(filled(block[0])) < 2 or (len(block) < 3 and len(filled(block[0])) < max(3, size)):
        return False
    columns = [at for at in value_columns(block[1:]) if all(is_value(row[at]) for row in block[1:3])]
    return is_labels(block[0]) and any(block[0][at] for at in columns)


def _continuation(rows: Sequence[Row], start: int, stop: int) -> int:
    """How many rows to add to the header to take in its next line; 0 when data comes next."""
    step = 1 if stop < len(rows) and any(rows[stop]) else 2
    if stop + step >= len(rows) or not is_labels(row := rows[stop + step - 1]):
        return 0
    above, below = rows[stop - 1], rows[stop + step :]
    columns = value_columns(below)
    labels = [at for at in columns if row[at] and not is_marker(row[at]) and not RULE.fullmatch(row[at])]
    if 0 in columns and not any(row[at] for at in columns) and "" in compress(above, row):
        return step  # A survey lists each question's choices under it, in a row with no respondent's number.
    if not labels or not heads_values(row, below) or likeness(row, below).fits:
        return 0
    grouped = any(not above[at] or above.count(above[at]) > 1 for at in labels if at)
    if any(map(is_value, row)):
        return step * grouped
    words = [at for at, cell in enumerate(rows[start]) if cell and at not in columns]
    no_record = all(row[at] in ("", above[at]) for at in words) and any(below[0][at] for at in words)
    units = all(_UNIT_LABEL.fullmatch(row[at]) for at in labels)
    return step * (units or ((grouped or no_record) and filled(row) != row[:1]))


def _is_group_row(row: Row, names: Row) -> bool:
    """Whether a sparse row just above the column names gives the names of groups of them."""
    places = [at for at, cell in enumerate(row) if cell]
    if not places or _KEYED.search(row[places[0]]) or not all(names[at] for at in places):
        return False
    if any(is_value(row[at]) and not YEAR.fullmatch(row[at]) for at in places):
        return False
    if len(places) == 1:
        return any(names[: places[0]]) and len(set(filled(names))) < len(filled(names))
    return places != list(range(places[0], places[0] + len(places))) or any(names[: places[0]])


def joined_names(rows: Sequence[Row]) -> list[str]:
    """One name for each column. A group's name reaches right, over the columns that have none."""
    written = list(filter(any, rows))
    lines = [list(row) for row in written]
    for level, line in enumerate(lines[:-1]):
        has_names_below = list(map(any, zip(*written[level + 1 :], strict=True)))
        for at in range(1, len(line)):
            is_named = any(row[at] for row in written[: level + 1])
            if not is_named and has_names_below[at] and has_names_below[at - 1]:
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
