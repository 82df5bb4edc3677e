"""From a grid of text to tables: header, records, totals, types."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from abs_agent.errors import InputError
from abs_tasks.tables.reading.body import filled_counts, next_table, records
from abs_tasks.tables.reading.columns import typed_column, without_listed
from abs_tasks.tables.reading.conventions import decimal_mark
from abs_tasks.tables.reading.grid import Floats, Grid, Mask, Row, Texts, blanks, examples, select, spread
from abs_tasks.tables.reading.header import (
    ROWS_SEARCHED,
    Header,
    filled,
    find_header,
    joined_names,
    unique_names,
)
from abs_tasks.tables.reading.notes import Notes, count
from abs_tasks.tables.reading.numbers import number_form, to_floats
from abs_tasks.tables.reading.options import Options
from abs_tasks.tables.reading.survey import Customs, customs_of, may_hold_values, survey_of
from abs_tasks.tables.reading.totals import Ledger, stands_out, total_rows

_LABEL_COLUMNS = 8
_AMOUNT_COLUMNS = 12


class NoRows(InputError):
    def __init__(self) -> None:
        super().__init__("there are no rows of data. If its only row is data, pass --header-rows 0.")


def tables_in(
    grid: Grid, options: Options, notes: Notes, another: Callable[[], Notes]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """The tables in a grid, top to bottom. The grid is used up, to free each column's text once it is read."""
    skipped = options.skip_rows or 0
    while True:
        head = grid.rows(skipped, skipped + ROWS_SEARCHED + (options.header_rows or 0))
        if not any(map(any, head)) and (written := np.flatnonzero(filled_counts(grid)[skipped:])).size:
            skipped += int(written[0])
            continue
        header = find_header(head, options)
        body = grid.part(skipped + header.stop)
        counts = filled_counts(body)
        if not counts.any():
            raise NoRows
        above, lines = head[: header.stop], head[header.start : header.stop]
        names = joined_names(lines) or [""] * len(grid.columns)
        _note_header(head, header, options, notes)
        grid.columns.clear()
        end = None if options.keep_rows else next_table(body, counts, above)
        if end is not None:
            grid, body, counts = body.part(end), body.part(0, end), counts[:end]
        keep = np.ones(len(body), bool) if options.keep_rows else records(body, counts, above, lines, notes)
        yield notes.table, frame_of(body, names, keep, options, notes, drops_unnamed=True)
        if end is None:
            return
        first, notes, skipped = notes.table, another(), 0
        what = f"a separate table, which starts at row {grid.first_row + 1:,}, under {first}"
        notes.add("tables", what, "Pass --keep-rows to read them as one.")


def _note_header(head: Sequence[Row], header: Header, options: Options, notes: Notes) -> None:
    if titles := [" ".join(filled(row)) for row in head[: header.start] if any(row)]:
        what = f"left out {count(len(titles), 'row')} above the table"
        notes.add("titles", what, "Pass --skip-rows to say where it starts.", values=titles)
    if options.header_rows is not None:
        return
    if header.start == header.stop:
        what = "the first row looks like data, so the columns are named by position"
        fix = "Pass --header-rows 1 or --header-rows 0."
        notes.add("header", what, fix, values=filled(head[header.start]), ambiguous=header.doubtful)
    elif header.stop - header.start > 1:
        what = f"the column names join {header.stop - header.start} header rows"
        notes.add("header", what, "Pass --header-rows if not.")


def frame_of(
    body: Grid,
    written: Sequence[str],
    keep: Mask,
    options: Options,
    notes: Notes,
    *,
    drops_unnamed: bool = False,
) -> pd.DataFrame:
    """The typed table of the kept rows, less totals. The grid is used up."""
    if not keep.any():
        raise NoRows
    keep[total_rows(_ledger(body, keep, options), options, notes)] = False
    places = [
        at
        for at, name in enumerate(written)
        if name or not drops_unnamed or (keep & ~blanks(body.columns[at])).any()
    ]
    names = column_names([written[at] for at in places], notes)
    if drops_unnamed and body.delimiter and any(written):
        _note_overflow(body, written, places, keep, notes)
    texts = {}
    for at, name in zip(places, names, strict=True):
        texts[name] = without_listed(select(body.columns[at], keep), options, notes.about(name))
        body.columns[at] = None
    surveys = {
        name: survey_of(texts[name], options, stored=at in body.stored_numbers)
        for at, name in zip(places, names, strict=True)
        if name in options.numbers or (not options.keeps_as_text(name) and may_hold_values(texts[name]))
    }
    customs = customs_of(list(surveys.values()), body.delimiter)
    columns = [
        typed_column(texts.pop(name), surveys.pop(name, None), customs, options, notes.about(name))
        for name in names
    ]
    added = [
        (f"{name} (text)", column.strays)
        for name, column in zip(names, columns, strict=True)
        if column.strays is not None
    ]
    arrays = [column.values for column in columns] + [strays for _, strays in added]
    return pd.DataFrame(
        dict(zip(unique_names(names + [name for name, _ in added]), arrays, strict=True)), copy=False
    )


def column_names(written: Sequence[str], notes: Notes) -> list[str]:
    # A model cannot type a line break or a decomposed accent in a name that it is shown.
    tidy = [
        unicodedata.normalize("NFC", re.sub(r"\s*[\r\n]\s*", " ", name.strip().strip("\ufeff\u200b")))
        for name in written
    ]
    names = unique_names(tidy)
    for old, new in zip(tidy, names, strict=True):
        if old and old != new:
            notes.about(new).add("names", "numbered, because an earlier column has the same name")
    return names


def _note_overflow(body: Grid, written: Sequence[str], places: list[int], keep: Mask, notes: Notes) -> None:
    """A few rows that run past the header usually hold an unquoted delimiter, which shifts their cells."""
    beyond = max(at for at, name in enumerate(written) if name) + 1
    extra = [at for at in places if at >= beyond]
    if extra:
        long = keep & ~blanks(body.columns[extra[0]])
        what = f"{count(int(long.sum()), 'row')} with more cells than the header has names"
        what += f", from row {body.first_row + int(long.argmax()) + 1:,}; cells may be in the wrong column"
        fix = "Quote cells that hold the delimiter, name the column, or pass --delimiter."
        notes.add("ragged", what, fix, values=examples(body.columns[extra[0]], long), ambiguous=True)


def _ledger(body: Grid, keep: Mask, options: Options) -> Ledger:
    samples = [spread(column, 60) for column in body.columns]
    numeric = [
        at
        for at, cells in enumerate(samples)
        if sum(bool(number_form(cell)) for cell in cells) > len(cells) / 2
    ]
    tail = body.rows_at(np.flatnonzero(keep)[-12:])
    worded = {at for row in tail[-3:] for at, cell in enumerate(row) if cell[:1].isalpha()}
    labels = [at for at, cells in enumerate(samples) if cells and (at not in numeric or at in worded)]

    def amounts() -> Iterator[Floats]:
        surveys = [
            survey_of(body.columns[at], options, stored=at in body.stored_numbers)
            for at in numeric[-_AMOUNT_COLUMNS:]
        ]
        customs: Customs = customs_of(surveys, body.delimiter)
        for survey in surveys:
            yield to_floats(survey.shapes, survey.numbers, decimal_mark(survey, customs, options, Notes("")))

    texts: list[Texts] = [body.columns[at] for at in labels[:_LABEL_COLUMNS]]
    unnamed = any(not tail[-1][at] and all(row[at] for row in tail[:-1]) for at in [0, *labels[:1]])
    large = any(stands_out(sizes) for at in numeric[-_AMOUNT_COLUMNS:] if (sizes := _sizes(tail, at)))
    return Ledger(texts, amounts, keep, unnamed or (bool(labels) and large))


def _sizes(rows: Sequence[Row], at: int) -> list[float]:
    """A column's numbers with their marks ignored, which is enough to see whether the last stands out."""
    forms = [number_form(row[at]) for row in rows]
    if forms[-1] is None:
        return []
    wholes = [
        (form, re.sub(r"\D", "", re.sub(r"[.,](?:\d\d?|\d{4,})$", "", form.digits))) for form in forms if form
    ]
    return [float(whole or 0) * (-1 if form.sign in ("-", "()") else 1) for form, whole in wholes]
