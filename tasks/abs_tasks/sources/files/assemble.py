"""From a grid of text to tables: header, records, totals, types."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from abs_agent.errors import InputError
from abs_tasks.sources.files.body import filled_counts, next_table, records
from abs_tasks.sources.files.columns import Column, typed_column, undisguised, without_listed
from abs_tasks.sources.files.conventions import decimal_mark
from abs_tasks.sources.files.grid import (
    Floats,
    Grid,
    Mask,
    Row,
    Texts,
    blanks,
    examples,
    in_parallel,
    select,
    spread,
    texts_of,
)
from abs_tasks.sources.files.header import (
    ROWS_SEARCHED,
    Header,
    filled,
    find_header,
    joined_names,
    unique_names,
)
from abs_tasks.sources.files.notes import Notes, count
from abs_tasks.sources.files.numbers import number_form, to_floats
from abs_tasks.sources.files.options import Options
from abs_tasks.sources.files.plain import SAMPLE_ROWS, plain_values
from abs_tasks.sources.files.survey import Survey, customs_of, may_hold_values, survey_of
from abs_tasks.sources.files.totals import Ledger, stands_out, total_rows

_LABEL_COLUMNS = 8
_AMOUNT_COLUMNS = 12


class NoRows(InputError):
    def __init__(self) -> None:
        super().__init__("there are no rows of data. If its only row is data, pass --header-rows 0.")


def tables_in(
    grid: Grid, options: Options, notes: Notes, another: Callable[[], Notes]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """The tables in a grid, top to bottom. The grid is used up, to free each column once it is read."""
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
        yield notes.table, frame_of(body, names, keep, options, notes, from_grid=True)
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
        if header.doubtful:
            notes.doubt("header", what, ("header_rows", 0), ("header_rows", 1), filled(head[header.start]))
        else:
            notes.add("header", what, "Pass --header-rows 1 if not.", values=filled(head[header.start]))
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
    from_grid: bool = False,
) -> pd.DataFrame:
    """The typed table of the kept rows, less totals. The grid is used up."""
    if not keep.any():
        raise NoRows
    keep[total_rows(_ledger(body, keep, options), options, notes)] = False
    keeps_all = not from_grid or "*" in options.text
    places = [
        at for at, name in enumerate(written) if name or keeps_all or (keep & ~blanks(body.columns[at])).any()
    ]
    names = column_names([written[at] for at in places], notes)
    if from_grid and body.delimiter and any(written):
        _note_overflow(body, written, places, keep, notes)
    texts = {}
    for at, name in zip(places, names, strict=True):
        texts[name] = without_listed(select(body.columns[at], keep), options, notes.about(name))
        body.columns[at] = None
    stored = {name for at, name in zip(places, names, strict=True) if at in body.stored_numbers}
    columns = _typed_columns(texts, stored, body.delimiter, options, notes)
    added = [
        (f"{name} (text)", column.strays)
        for name, column in zip(names, columns, strict=True)
        if column.strays is not None
    ]
    arrays = [column.values for column in columns] + [strays for _, strays in added]
    return pd.DataFrame(
        dict(zip(unique_names(names + [name for name, _ in added]), arrays, strict=True)), copy=False
    )


def _typed_columns(
    texts: dict[str, Texts], stored: set[str], delimiter: str | None, options: Options, notes: Notes
) -> list[Column]:
    names, rows = list(texts), max(map(len, texts.values()), default=0)

    # Each column has its own notes, so that their order does not depend on which thread ends first.
    own = {name: Notes(notes.table, [], name) for name in names}
    done: dict[str, Column] = {}

    def survey(name: str) -> Survey | None:
        asked = name in options.numbers
        if not asked and (options.keeps_as_text(name) or not may_hold_values(texts[name])):
            return None
        if rows > SAMPLE_ROWS and not asked and options.decimal != "comma":
            sample = survey_of(
                texts_of(texts[name][:SAMPLE_ROWS].to_pylist()), options, stored=name in stored
            )
            if (values := plain_values(texts[name], sample)) is not None:
                done[name] = Column(values if values.dtype.kind == "M" else undisguised(values, own[name]))
                del texts[name]
                return sample
        return survey_of(texts[name], options, stored=name in stored)

    def column(name: str) -> Column:
        return done.get(name) or typed_column(texts.pop(name), surveys.pop(name), customs, options, own[name])

    surveys = dict(zip(names, in_parallel(survey, names, rows), strict=True))
    customs = customs_of([each for each in surveys.values() if each], delimiter)
    columns = in_parallel(column, names, rows)
    notes.decisions.extend(decision for each in own.values() for decision in each.decisions)
    return columns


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
    extra = [at for at in places if at >= beyond and (keep & ~blanks(body.columns[at])).any()]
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

    def amounts() -> list[Floats]:
        surveys = in_parallel(
            lambda at: survey_of(body.columns[at], options, stored=at in body.stored_numbers),
            numeric[-_AMOUNT_COLUMNS:],
            len(keep),
        )
        customs = customs_of(surveys, body.delimiter)
        return in_parallel(
            lambda each: to_floats(
                each.shapes, each.numbers, decimal_mark(each, customs, options, Notes(""))
            ),
            surveys,
            len(keep),
        )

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
