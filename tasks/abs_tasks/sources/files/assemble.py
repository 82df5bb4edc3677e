"""From a grid of text to tables: header, records, totals, types."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from abs_agent.errors import InputError
from abs_tasks.sources.files import limits
from abs_tasks.sources.files.body import filled_counts, next_table, records
from abs_tasks.sources.files.columns import Column
from abs_tasks.sources.files.conventions import Customs, customs_of
from abs_tasks.sources.files.grid import (
    Grid,
    Mask,
    Texts,
    blanks,
    examples,
    in_parallel,
    mask_of,
    select,
    texts_of,
)
from abs_tasks.sources.files.header import ROWS_SEARCHED, find_header, joined_names, unique_names
from abs_tasks.sources.files.notes import Notes, count
from abs_tasks.sources.files.options import Options
from abs_tasks.sources.files.survey import survey_of, surveyed
from abs_tasks.sources.files.totals import AMOUNT_COLUMNS, LABEL_COLUMNS, total_rows
from abs_tasks.sources.source import Decision


class NoRows(InputError):
    def __init__(self) -> None:
        super().__init__("there are no rows of data. If its only row is data, pass --header-rows 0.")


class NamedTables:
    """The tables of one reading so far, each under a name of its own."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.frames: dict[str, pd.DataFrame] = {}
        self.decisions: list[Decision] = []
        self.sheets: list[str] = []
        self._claimed: set[str] = set()

    def claim(self, *wanted: str) -> Notes:
        """Notes for a new table, under the first of these names that is free, or the first with a number."""
        numbered = (f"{wanted[0]}_{number}" for number in range(2, len(self._claimed) + 3))
        name = next(name for name in chain(wanted, numbered) if name not in self._claimed)
        self._claimed.add(name)
        return Notes(name, self.decisions)

    def add_named(self, names: list[str], grid: Grid, notes: Notes) -> None:
        """Add a table whose header is known."""
        limits.check(len(names), limits.COLUMNS, "columns")
        grid.columns.extend([texts_of([""] * len(grid))] * (len(names) - len(grid.columns)))
        names = names + [""] * (len(grid.columns) - len(names))
        self.frames[notes.table] = frame_of(grid, names, np.ones(len(grid), bool), self.options, notes)

    def add_grid(self, grid: Grid, notes: Notes) -> None:
        """Add the tables in a grid, top to bottom."""
        grid, first = grid.part(self.options.skip_rows or 0), notes.table
        grid = grid.transposed() if self.options.transpose else grid
        while (rest := self._add_first(grid, notes)) is not None:
            what = f"a separate table, which starts at row {rest.first_row + 1:,}, under {notes.table}"
            grid, notes = rest, self.claim(first)
            notes.add("tables", what, "Pass --keep-rows to read them as one.")

    def _add_first(self, grid: Grid, notes: Notes) -> Grid | None:
        """Returns the rest of the grid, if another table starts there."""
        options, counts, rest = self.options, filled_counts(grid), None
        if not counts.any():
            raise NoRows
        grid, counts = grid.part(first := int((counts > 0).argmax())), counts[first:]
        head = grid.rows(0, ROWS_SEARCHED + (options.header_rows or 0))
        header, start = find_header(head, options, notes)
        body, counts, above = grid.part(start), counts[start:], head[: header.stop]
        if not counts.any():
            raise NoRows
        if not options.keep_rows and (end := next_table(body, counts, above, options, notes)):
            rest, body, counts = body.part(end), body.part(0, end - 1), counts[: end - 1]
        keep = np.ones(len(body), bool) if options.keep_rows else records(body, counts, above, options, notes)
        written = joined_names(head[header]) or [""] * len(body.columns)
        body = _used(body, written, keep, options, notes)
        self.frames[notes.table] = frame_of(body, written, keep, options, notes)
        return rest


def _used(body: Grid, written: list[str], keep: Mask, options: Options, notes: Notes) -> Grid:
    """Empty columns with no name are marked None. Rows that run past the header may be shifted."""
    columns, beyond = list(body.columns), max((at for at, name in enumerate(written) if name), default=None)
    for at in (at for at, name in enumerate(written) if not name):
        if not (used := keep & ~blanks(columns[at])).any():
            columns[at] = columns[at] if "*" in options.text else None
        elif body.delimiter and beyond is not None and at > beyond:
            rows, first = count(int(used.sum()), "row"), body.first_row + int(used.argmax()) + 1
            what = f"{rows} with more cells than the header has names, from row {first:,}"
            what += "; cells may be in the wrong column"
            fix, beyond = "Quote cells that hold the delimiter, name the column, or pass --delimiter.", None
            notes.add("ragged", what, fix, examples(columns[at], used), ambiguous=True)
    return replace(body, columns=columns)


def frame_of(body: Grid, written: Sequence[str], keep: Mask, options: Options, notes: Notes) -> pd.DataFrame:
    """The typed table of the kept rows, less totals."""
    if not (rows := int(np.count_nonzero(keep))):
        raise NoRows
    places = [at for at, texts in enumerate(body.columns) if texts is not None]
    names = column_names([written[at] for at in places], notes)

    def column_at(place: tuple[int, str]) -> Column:
        # Each column has its own notes, so that their order does not depend on which thread ends first.
        own = Notes(notes.table, [], place[1])
        texts = select(body.columns[place[0]], keep)
        texts = pc.if_else(listed(texts, options, own), "", texts) if options.missing else texts
        survey = survey_of(texts, options, asked=place[1] in options.numbers)
        return Column(texts, survey, body.stored.get(place[0]), options, own)

    def customs() -> Customs:
        stored = {each.name for each in columns if each.stored == "fractions"}
        return customs_of({each.name: each.survey for each in columns if each.survey}, stored, body.delimiter)

    columns = in_parallel(column_at, list(zip(places, names, strict=True)), rows)
    numeric = [each for each in columns if each.share > 0.5][-AMOUNT_COLUMNS:]
    labels, known = [each.texts for each in columns if each.share < 1][:LABEL_COLUMNS], customs()
    amounts = partial(in_parallel, lambda each: each.floats(known), numeric, rows)
    totals = total_rows(labels, amounts, rows, options, notes)
    if totals:
        (keep := np.ones(rows, bool))[totals] = False
        for each in columns:
            each.texts = select(each.texts, keep)
            if each.survey and each.survey.plain is None:
                each.survey = surveyed(each.survey.shapes.only(keep), options)
            else:
                each.survey = survey_of(each.texts, options)
        known = customs()
    arrays = in_parallel(lambda each: each.typed(known), columns, rows)
    notes.decisions.extend(decision for each in columns for decision in each.notes.decisions)
    mixed = [each for each in columns if each.strays is not None]
    names = unique_names(names + [f"{each.name} (text)" for each in mixed])
    arrays += [each.strays for each in mixed]
    return pd.DataFrame(dict(zip(names, arrays, strict=True)), copy=False)


def listed(texts: Texts, options: Options, notes: Notes) -> Mask:
    """The cells that the user says are missing. A listed -999 is also -999.0."""
    ends = [mark + "0" * size for mark in ".," for size in (1, 2, 3)]
    values = [*options.missing, *(each + end for each in options.missing if each[:1] == "-" for end in ends)]
    if (where := mask_of(pc.is_in(pc.utf8_trim_whitespace(texts), pa.array(values)))).any():
        what = f"{count(int(where.sum()), 'cell')} set to missing, as asked"
        notes.add("missing", what, values=examples(texts, where))
    return where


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
