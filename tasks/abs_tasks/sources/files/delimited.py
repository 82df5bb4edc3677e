"""CSV, TSV and other delimited text, as a grid."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from abs_agent.errors import InputError
from abs_tasks.sources.files import limits
from abs_tasks.sources.files.grid import Grid, Row, grid_of_values, matching, texts_of
from abs_tasks.sources.files.notes import Notes, count
from abs_tasks.sources.files.numbers import number_form
from abs_tasks.sources.files.options import Options

SMALL_FILE_BYTES = 2**18
"""Larger files are split by Arrow, which is several times faster than the csv module."""
_BLOCK = 2**18
_SNIFFED_LINES = 80
_SNIFFED_CHARACTERS = 24_000
_DELIMITERS = ",;\t|"
_END = "\uffff"


@dataclass(frozen=True, slots=True)
class _Dialect:
    delimiter: str
    quote: str
    escape: str
    padded: bool
    """Whether spaces follow each delimiter."""


def encoding_of(path: Path, options: Options, notes: Notes) -> str:
    if options.encoding:
        return "utf-8-sig" if options.encoding.lower() in ("utf-8", "utf8") else options.encoding
    with path.open("rb") as file:
        first = file.read(_BLOCK)
        # Only the part with letters beyond ASCII says anything, and it may come late.
        blocks = chain([first], iter(lambda: file.read(_BLOCK) + file.readline(_BLOCK), b""))
        telling = next((block for block in blocks if not block.isascii()), first)
    if b"\0" not in telling and telling.decode(errors="ignore").encode().startswith(telling[:-3] or telling):
        return "utf-8-sig"  # Other text is almost never valid UTF-8, and chardet is slow to start.
    import chardet

    # Digits and repeats would drown the few words that tell code pages apart.
    header, *lines = telling.splitlines() or [b""]
    wording = b" ".join([header, *(line for line in lines if not line.isascii())])
    distinct = b" ".join([*dict.fromkeys(re.split(rb"[\d\s,;.\x1b]+", wording)), b""])
    # With DOS and mainframe code pages in the running, a few accents among numbers are taken for Hebrew.
    era = chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(distinct, prefer_superset=True, encoding_era=era)["encoding"]
    if encoding is None:
        raise InputError("this is not text, a workbook or Parquet. If it is text, pass --encoding.")
    if encoding.lower().startswith("utf-8") or (telling.isascii() and b"\0" not in telling):
        return "utf-8-sig"
    words = re.split(r'[\s,;|"\ufeff]+', telling.decode(encoding, "ignore"))
    shown = [word for word in words if not word.isascii()]
    notes.add("encoding", f"read as {encoding}", "Pass --encoding if letters look wrong.", shown)
    return encoding


def read_delimited(path: Path, encoding: str, options: Options, notes: Notes) -> Grid:
    with path.open(encoding=encoding, newline="") as file:
        sample = file.read(SMALL_FILE_BYTES)
        is_whole = not file.read(1)
        declared = re.match(r'"?sep=(.)"?[^\w\r\n]*(?:\r\n|\r|\n)', sample)
        if declared:
            sample, options = (
                sample[declared.end() :],
                replace(options, delimiter=options.delimiter or declared[1]),
            )
        dialect = _dialect(sample, options, notes)
        # Where no cell is quoted, none can hold a line break, and Arrow splits the file much sooner.
        if not is_whole and dialect.quote not in sample and not _holds(path, dialect.quote):
            dialect = replace(dialect, quote="")
        grid = None
        if not is_whole and not dialect.padded and dialect.delimiter.isascii() and dialect.quote.isascii():
            grid = _split_by_arrow(path, encoding, dialect, sample, skip=int(bool(declared)))
        if grid is None:
            file.seek(0)
            if declared:
                file.readline()
            grid = grid_of_values(_split(file, dialect))
    _note_swallowed_rows(grid, dialect, notes)
    if len(grid.columns) == 1 and not options.delimiter:
        _note_spaces(grid, notes)
    return replace(grid, delimiter=dialect.delimiter, first_row=int(bool(declared)))


def _holds(path: Path, character: str) -> bool:
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK), b"")
        return not character.isascii() or any(character.encode() in block for block in blocks)


def _dialect(sample: str, options: Options, notes: Notes) -> _Dialect:
    lines = io.StringIO(sample, newline=None).readlines()[options.skip_rows or 0 :][:_SNIFFED_LINES]
    while len(lines) > 20 and sum(map(len, lines)) > _SNIFFED_CHARACTERS:
        del lines[1]  # The later lines are the likelier to be records.
    text = "".join(lines).replace("\0", "")
    candidates = [options.delimiter] if options.delimiter else _delimiters(text)
    found = None
    if text.strip() and (len(candidates) > 1 or re.search(r"(?<!\w)'|\\", text)):
        import clevercsv  # It is slow to import, and most files leave it nothing to decide.

        found = clevercsv.Detector().detect(text, delimiters=candidates)
    delimiter = (found and found.delimiter) or candidates[0]
    # A sample without quotes says nothing about the rest of the file, so the usual quote stands.
    quote = "'" if found and found.quotechar == "'" and _quotes_cells(text, delimiter) else '"'
    quote = quote if options.quote is None else options.quote
    escape = "\\" if found and found.escapechar == "\\" and quote and "\\" + quote in text else ""
    if quote == "'" and options.quote is None:
        notes.add("dialect", "single quotes were read as enclosing cells", "Pass --quote none if not.")
    padded = delimiter == " " or text.count(delimiter + " ") > 0.9 * text.count(delimiter) > 0
    return _Dialect(delimiter, quote, escape, padded)


def _quotes_cells(text: str, delimiter: str) -> bool:
    """An apostrophe that opens a cell ('t Hooft, '007) is no quote unless one closes it."""
    opened = re.findall(rf"(?m)(?:^|{re.escape(delimiter)}) ?'", text)
    closed = re.findall(rf"(?m)'(?:$|{re.escape(delimiter)})", text)
    return len(closed) >= len(opened) > 0


def _delimiters(text: str) -> list[str]:
    """The one that splits every line alike if there is one, else all. A tab stands for one column."""
    lines = [line for line in re.sub(r'"[^"]*"', "q", text).splitlines() if line.strip()] or [""]
    if even := [
        each for each in _DELIMITERS if {line.count(each) for line in lines} == {lines[0].count(each) or -1}
    ]:
        return even
    # Under a header with no delimiter, "1,5" is a number and "Slow; cold" a sentence.
    split = [cells for line in lines if len(cells := re.split("[,;|]", line)) > 1]
    is_prose = all(cell[:1] == " " and not number_form(cell) for cells in split for cell in cells[1:])
    is_rare = len(split) < 2 < len(lines) - 1
    if not re.search("[,;|]", lines[0]) and (is_prose or is_rare or all(map(number_form, lines[1:]))):
        return ["\t"] if split or "\t" in text else [","]
    return [each for each in _DELIMITERS if each in text] or [","]


def _reader(lines: Iterable[str], dialect: _Dialect) -> Any:
    # The limit is global, and its default refuses cells that real exports hold.
    csv.field_size_limit(max(csv.field_size_limit(), 2**30))
    return csv.reader(
        lines,
        delimiter=dialect.delimiter,
        quotechar=dialect.quote or None,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        escapechar=dialect.escape or None,
        skipinitialspace=dialect.padded,
    )


def _split(lines: Iterable[str], dialect: _Dialect) -> list[Row]:
    rows: list[Row] = list(_reader(chain(lines, [_END]), dialect))
    if rows.pop() != [_END]:
        raise InputError(
            f"a quote opened in row {len(rows) + 1:,} is never closed. Close it, or pass --quote none."
        )
    while len(rows) > 1 and not rows[-1] and all(len(row) < 2 for row in rows[:100]):
        rows.pop()  # An empty line at the end is no record, though a line of "" is.
    return rows


def _split_by_arrow(path: Path, encoding: str, dialect: _Dialect, sample: str, skip: int) -> Grid | None:
    """None when Arrow cannot split the file, and the csv module must either do so or say why not."""
    widths = Counter(
        len(row) for row in islice(_reader(io.StringIO(sample, newline=""), dialect), 500) if row
    )
    width = max(widths, key=lambda size: size * widths[size], default=1)
    limits.check(max(widths, default=0), limits.COLUMNS, "columns")
    if width == 1:
        return None  # Arrow does not tell an empty line from an empty cell.
    ragged: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number - 1 - skip] = row.text
        return "skip"

    def read(handler: Any) -> Any:
        names = [str(position) for position in range(width)]
        with pa.OSFile(str(path)) as file:
            return pyarrow.csv.read_csv(
                file,
                pyarrow.csv.ReadOptions(
                    # With threads, Arrow does not say where a ragged row stood.
                    use_threads=handler is None,
                    block_size=2**22,  # Each block costs Python time in every later pass.
                    column_names=names,
                    skip_rows=skip,
                    encoding="utf8" if encoding == "utf-8-sig" else encoding,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.delimiter,
                    quote_char=dialect.quote or False,
                    escape_char=dialect.escape or False,
                    newlines_in_values=bool(dialect.quote),
                    ignore_empty_lines=False,
                    invalid_row_handler=handler,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )

    try:
        try:
            table = read(None)
        except pa.ArrowInvalid:
            table = read(set_aside)
        rows = [_split([text], dialect)[0] for text in ragged.values()]
    except (pa.ArrowInvalid, InputError):
        return None
    if len(table) and "\n" in table.columns[-1][-1].as_py():
        return None  # Arrow lets an unclosed quote in the last column run to the end of the file.
    return _with_rows(table.columns, list(ragged), rows) if ragged else Grid(table.columns)


def _with_rows(columns: list[Any], places: list[int], rows: list[Row]) -> Grid:
    """Put the ragged rows back where they stood."""
    length, extra = len(columns[0]), grid_of_values(rows).columns
    limits.check((len(extra) - len(columns)) * length, limits.GRID_CELLS, "cells")
    columns += [pa.chunked_array([pa.repeat("", length)])] * (len(extra) - len(columns))
    extra += [texts_of([""] * len(rows))] * (len(columns) - len(extra))
    order = np.insert(np.arange(length), np.subtract(places, range(len(rows))), length + np.arange(len(rows)))
    for at, added in enumerate(extra):
        columns[at] = pa.chunked_array(columns[at].chunks + added.chunks).take(order)
    return Grid(columns)


def _note_spaces(grid: Grid, notes: Notes) -> None:
    """Spaces are never taken for delimiters, since a column of addresses would pass for a table."""
    lines = [cell.split() for (cell,) in grid.rows(0, 20) if cell]
    is_regular = len(lines) > 1 and len({len(words) for words in lines}) == 1 and len(lines[0]) > 1
    if is_regular and any(map(number_form, lines[-1])):
        what = "read as one column, though spaces may separate its cells"
        notes.add("dialect", what, "Pass --delimiter space if they do.")


def _note_swallowed_rows(grid: Grid, dialect: _Dialect, notes: Notes) -> None:
    """Two stray quotes make one cell of all the rows between them."""
    gaps = len(grid.columns) - 1
    if not 0 < gaps < 500 or not dialect.quote:
        return
    gap = f"\\x{{{ord(dialect.delimiter):x}}}"
    whole_row = rf"\n(?:[^\n{gap}]*{gap}(?:[^ \n{gap}][^\n{gap}]*)?){{{gaps}}}\r?\n"
    if len(
        found := np.concatenate(
            [matching(column, whole_row, r"\n", range(10, 11)) for column in grid.columns]
        )
    ):
        what = f"{count(len(found), 'quoted cell')} seeming to hold rows, from row {found.min() + 1:,}"
        notes.add("dialect", what, "Close the quote, or pass --quote none.", ambiguous=True)
