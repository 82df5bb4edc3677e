"""Tell records from the other rows under a header: blanks, rules, repeated headers, notes, the next table."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from abs_tasks.sources.files.grid import Grid, Mask, Positions, Row, blanks, mask_of, matching
from abs_tasks.sources.files.header import RULE, filled, heads_values, is_labels, value_columns
from abs_tasks.sources.files.notes import Notes, count
from abs_tasks.sources.files.survey import is_value
from abs_tasks.sources.files.totals import is_total_label

Counts = NDArray[np.int8]

_GAPS_SEARCHED = 200
_FOOTER_ROWS = 60
_KEEP = "Pass --keep-rows to keep them."
_PAGE = re.compile(r"(?i)\b(?:page|seite)\s+\d+(?:\s*(?:of|von|/)\s*\d+)?")
_NOTE = re.compile(
    r"(?i)(?:notes?|sources?|quelle|hinweis|fuente|fonte|nota|remarks?|legend|key)\s*\d*\s*(?:[:：]|$)"
    r"|(?:generated|exported|printed|prepared|downloaded|last updated|end of|copyright|page \d)\b"
    r"|[*†‡©※¹²³]|#\s|(?:注|備考|出典|出所|资料来源)\d*\s*[:：)）]|[(\[]\w[)\]]\s|\(?\d+ (?:rows?|records?)\b"
)


def filled_counts(body: Grid) -> Counts:
    """How many cells each row fills, counted no further than two."""
    counts = np.zeros(len(body), np.int8)
    for column in body.columns:
        is_open = counts < 2
        if np.count_nonzero(is_open) > 100:
            counts += is_open & ~blanks(column)
        elif len(open_rows := np.flatnonzero(is_open)):
            counts[open_rows] += np.array([bool(column[int(at)].as_py().strip()) for at in open_rows])
        else:
            break
    return counts


def next_table(body: Grid, counts: Counts, above: Sequence[Row]) -> int | None:
    """Where another table starts, titles included. `above` holds this table's titles and header."""
    resumes = np.flatnonzero((counts[:-1] == 0) & (counts[1:] > 0)) + 1
    if not len(resumes):
        return None
    first_record = int((counts > 1).argmax())
    own_values = value_columns(body.rows(0, min(int(resumes[resumes > first_record].min(initial=40)), 40)))
    known = {_PAGE.sub("", " ".join(filled(row))) for row in above}
    for start in map(int, resumes[resumes > first_record][:_GAPS_SEARCHED]):
        wide = np.flatnonzero(counts[start : start + 6] > 1)
        if not len(wide):
            continue
        *titles, header = body.rows(start, start + int(wide[0]) + 1)
        if not is_labels(header) or any(_NOTE.match(filled(row)[0]) for row in [*titles, header] if any(row)):
            continue
        below = body.rows(start + len(titles) + 1, start + len(titles) + 12)
        below = below[: next((at for at, row in enumerate(below) if at and not any(row)), len(below))]
        if header in above:
            if any(_PAGE.sub("", " ".join(filled(row))) not in known for row in titles if any(row)):
                return start
        elif any(len(filled(row)) > 1 for row in below) and _starts_table(header, below, own_values):
            return start
    return None


def _starts_table(header: Row, below: list[Row], own_values: set[int]) -> bool:
    theirs = value_columns(below)
    if theirs:
        # A record with one word among its numbers is no header.
        named = all(header[at] for at in theirs if at)
        return named and heads_values(header, below) and not any(is_total_label(cell) for cell in header[:1])
    return any(header[at] and all(row[at] for row in below[:2]) for at in own_values) and len(below) > 1


def records(body: Grid, counts: Counts, above: Sequence[Row], header: Sequence[Row], notes: Notes) -> Mask:
    """Which rows are records, totals still among them."""
    keep: Mask = counts > 0
    if keep.any() and (gaps := int((~keep[: len(keep) - int(keep[::-1].argmax())]).sum())):
        notes.add("blank-rows", f"left out {count(gaps, 'blank row')}", _KEEP)
    repeats = _copies(body, header)
    if len(repeats) and len(body.columns) > 1:
        titles = [row for row in above if any(row) and row not in header]
        keep[repeats] = keep[_copies(body, titles[:5])] = False
        notes.add("repeated-header", f"left out {count(len(repeats), 'row')} repeating the header", _KEEP)
    lines = [at for at in _lines(body, counts) if keep[at]]
    keep[lines] = False
    footer = _footer(body, counts, keep)
    keep[footer] = False
    if dropped := sorted(lines + footer):
        texts = [" ".join(filled(row)) for row in body.rows_at(dropped[:8])]
        notes.add("notes", f"left out {count(len(dropped), 'row')} of notes or rules", _KEEP, values=texts)
    _note_headings(body, counts, keep, notes)
    return keep


def _copies(body: Grid, rows: Sequence[Row]) -> Positions:
    found = [np.empty(0, np.intp)]
    for row in filter(any, rows):
        first = next(at for at, cell in enumerate(row) if cell)
        within = range(highest := max(row[first].encode()), highest + 1)
        literal = "".join(f"\\x{{{ord(character):x}}}" for character in row[first][:40])
        same = matching(body.columns[first], rf"^[\s\x{{feff}}]*{literal}", literal, within)
        for column, cell in zip(body.columns, row, strict=True):
            if len(same):
                same = same[mask_of(pc.equal(pc.utf8_trim(column.take(same), " \t\r\n\u00a0\ufeff"), cell))]
        found.append(same)
    return np.concatenate(found)


def _lines(body: Grid, counts: Counts) -> list[int]:
    """Rules drawn with dashes, comments and page numbers."""
    wide = len(body.columns) > 1
    candidates = matching(
        body.columns[0], r"^\s*(?:[-=_*+|: ]{3,}$|#\s|page \d)", r"---|===|___|\*\*\*|#|page ", range(256)
    )[:10_000]
    found = []
    for at, row in zip(candidates, body.rows_at(candidates), strict=True):
        is_remark = wide and counts[at] == 1 and (row[0].startswith("#") or _PAGE.fullmatch(row[0]))
        if is_remark or (any(row) and all(map(RULE.fullmatch, filled(row)))):
            found.append(int(at))
    return found


def _footer(body: Grid, counts: Counts, keep: Mask) -> list[int]:
    """The notes under the last record. A lone word right under the records is a record with gaps."""
    head = body.rows(0, 30)
    values = value_columns(head)
    wide = max((len(filled(row)) for row in head), default=0) > 1
    tail: list[tuple[int, Row]] = []
    for at in map(int, np.flatnonzero(keep)[:0:-1][:_FOOTER_ROWS]):
        row = body.rows_at([at])[0]
        cells = filled(row)
        is_keyed = len(cells) == 2 and cells[0].endswith(":") and not is_total_label(cells[0])
        is_prose = bool(values) and not any(map(is_value, cells)) and len(cells) <= 3
        is_lone = (
            len(cells) == 1 and not is_value(cells[0]) and (wide or bool(values) or _NOTE.match(cells[0]))
        )
        if not (is_keyed or is_prose or is_lone):
            break
        tail.insert(0, (at, row))
    for position, (at, row) in enumerate(tail):
        cells, column = filled(row), row.index(filled(row)[0])
        usual = [other[column] for other in head[:at] if other[column]]
        if _pattern(cells[0]) in map(_pattern, usual):
            continue
        is_sentence = len(cells[0].split()) > 3 + max((len(cell.split()) for cell in usual), default=99)
        follows_end = counts[at - 1] == 0 or any(
            is_total_label(cell) for row in body.rows(max(0, at - 2), at) for cell in row
        )
        is_apart = follows_end and (len(cells) == 1 or cells[0].endswith(":"))
        if (
            _NOTE.match(cells[0])
            or is_sentence
            or is_apart
            or (wide and len(cells) == 1 and column in values)
        ):
            return [at for at, _ in tail[position:]]
    return []


def _pattern(cell: str) -> str:
    return re.sub(r"\d+", "9", cell)


def _note_headings(body: Grid, counts: Counts, keep: Mask, notes: Notes) -> None:
    lone = np.flatnonzero(keep & (counts == 1))
    if len(body.columns) > 2 and 0 < len(lone) < keep.sum() / 2:
        cells = [filled(row)[0] for row in body.rows_at(lone[:8])]
        if not any(map(is_value, cells)):
            what = f"kept {count(len(lone), 'row')} with only one cell, which may be headings"
            notes.add("headings", what, values=cells)
