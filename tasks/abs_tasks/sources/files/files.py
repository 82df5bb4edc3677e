"""Open a file by what it holds, whatever its name says, and read its tables."""

import gzip
import io
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd

from abs_agent.errors import InputError
from abs_tasks.sources.files import limits
from abs_tasks.sources.files.assemble import NoRows, frame_of, tables_in
from abs_tasks.sources.files.delimited import encoding_of, read_delimited
from abs_tasks.sources.files.frames import checked_frame, read_parquet
from abs_tasks.sources.files.grid import Grid, grid_of_values, texts_of
from abs_tasks.sources.files.notes import Notes, quoted
from abs_tasks.sources.files.options import Options
from abs_tasks.sources.files.records import Records, read_records
from abs_tasks.sources.files.workbooks import read_sheets
from abs_tasks.sources.source import Decision

_COVER_ROWS = 15
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMATS = {
    b"%PDF-": "a PDF",
    b"SQLite format 3": "an SQLite database",
    b"ARROW1": "an Arrow file",
    b"\xfd7zXZ": "an xz archive",
    b"BZh91AY": "a bzip2 archive",
    b"\x28\xb5\x2f\xfd": "a zstd archive",
}
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[\[{"\]]|-?\d[^\]\n]*,))')
_MARKUP_START = re.compile(r"(?i)\s*<(?:\?xml|!doctype|html|table)")


class Shelf:
    """The tables of one source so far, each under a name of its own."""

    def __init__(self) -> None:
        self.frames: dict[str, pd.DataFrame] = {}
        self.decisions: list[Decision] = []
        self._claimed: set[str] = set()

    def claim(self, *wanted: str) -> Notes:
        """Notes for a new table, under the first of these names that is free, or the first with a number."""
        numbered = (f"{wanted[0]}_{number}" for number in range(2, len(self._claimed) + 3))
        name = next(name for names in (wanted, numbered) for name in names if name not in self._claimed)
        self._claimed.add(name)
        return Notes(name, self.decisions)

    def add_grid(self, grid: Grid, options: Options, notes: Notes) -> None:
        self.frames.update(tables_in(grid, options, notes, lambda: self.claim(notes.table)))

    def add_named(self, names: list[str], grid: Grid, options: Options, notes: Notes) -> None:
        limits.check(len(names), limits.COLUMNS, "columns")
        grid.columns.extend([texts_of([""] * len(grid))] * (len(names) - len(grid.columns)))
        names = names + [""] * (len(grid.columns) - len(names))
        self.frames[notes.table] = frame_of(grid, names, np.ones(len(grid), bool), options, notes)


class File:
    """A path that gives the same bytes each time that it is read, or says that it cannot."""

    def __init__(self, path: Path) -> None:
        self.given, self.path = path, path.absolute()
        self._stamp: tuple[int, int] | None = None
        self._piped: bytes | None = None

    def open(self) -> io.BufferedReader:
        if self._piped is None:
            if self.path.is_dir():
                raise InputError("this is a folder. Pass the files in it.")
            status = self.path.stat()
            if self._stamp not in (None, stamp := (status.st_size, status.st_mtime_ns)):
                raise InputError("the file has changed since it was read. Read it again.")
            self._stamp = stamp
            limits.check(status.st_size, limits.FILE_BYTES, "bytes")
            if self.path.is_file():
                return self.path.open("rb")
            with self.path.open("rb") as pipe:
                self._piped = pipe.read(limits.PACKING_FLOOR + 1)
        limits.check(len(self._piped), limits.PACKING_FLOOR, "bytes from a pipe")
        return io.BufferedReader(io.BytesIO(self._piped))


def read_file(file: File, name: str | None, options: Options, shelf: Shelf) -> list[str]:
    """Add the file's tables to the shelf, under `name` if given. Returns the names of the sheets read."""
    path = file.given
    try:
        with _plain_file(file) as plain:
            return _read(plain, path, name, options, shelf)
    except InputError as error:
        reason = str(error)
    except FileNotFoundError:
        reason = "there is no such file. Check the path."
    except UnicodeError as error:
        reason = f"some of it is not valid {getattr(error, 'encoding', 'Unicode')} text. Pass --encoding."
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, ParseError):
        reason = "the file is damaged or cut short. Save or download it again."
    except OSError as error:
        reason = f"it cannot be read: {error.strerror or error}."
    shown = "".join(each if each.isprintable() else "\ufffd" for each in path.name or str(path))
    raise InputError(f"{shown}: {reason}")


@contextmanager
def _plain_file(given: File) -> Iterator[Path]:
    """The file itself, or a temporary copy when it is gzipped or a pipe."""
    with given.open() as file:
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        is_packed = file.peek(2)[:2] == b"\x1f\x8b"
        if given.path.is_file() and not is_packed:
            yield given.path
            return
        source = gzip.GzipFile(fileobj=file) if is_packed else file
        with tempfile.TemporaryDirectory() as folder:
            with (copy := Path(folder, "table")).open("wb") as target:
                while block := source.read(2**20):
                    limits.check_unpacked(target.tell() + len(block), size)
                    target.write(block)
            yield copy


def _read(plain: Path, path: Path, name: str | None, options: Options, shelf: Shelf) -> list[str]:
    unpacked = Path(path.stem) if path.suffix.lower() == ".gz" else path
    stem, suffix = unpacked.stem.encode(errors="replace").decode(), unpacked.suffix.lower()
    with plain.open("rb") as file:
        start = file.read(16)
    if not start:
        raise InputError("the file is empty.")
    if start.startswith(_WORKBOOK_STARTS):
        return _read_workbook(plain, stem, name, options, shelf)
    for magic, what in _OTHER_FORMATS.items():
        if start.startswith(magic):
            raise InputError(f"this is {what}. Save the table as CSV, xlsx, Parquet or JSON.")
    notes = shelf.claim(name) if name else shelf.claim(stem, f"{path.parent.name}_{stem}".lstrip("_"))
    if suffix == ".parquet" or (start.startswith(b"PAR1") and suffix not in (".csv", ".tsv", ".txt")):
        shelf.frames[notes.table] = checked_frame(read_parquet(plain), options, notes)
    elif suffix in (".xlsx", ".xlsm", ".xlsb", ".ods"):
        raise InputError("the workbook is damaged, or is no workbook. If it is text, rename it to .csv.")
    else:
        _read_text(plain, suffix, options, notes, shelf)
    return []


def _read_text(path: Path, suffix: str, options: Options, notes: Notes, shelf: Shelf) -> None:
    encoding = encoding_of(path, options, notes)
    with path.open(encoding=encoding) as file:
        start = file.read(200)
    if _MARKUP_START.match(start):
        raise InputError("this is HTML or XML. Open it in a spreadsheet program and save it as xlsx or CSV.")
    is_json = suffix not in (".csv", ".tsv") and _JSON_START.match(start)
    if not is_json and suffix not in (".json", ".jsonl", ".ndjson"):
        shelf.add_grid(read_delimited(path, encoding, options, notes), options, notes)
        return
    with path.open(encoding=encoding) as file:
        found = read_records(file, path.stat().st_size)
    if isinstance(found, list):
        _add_records(found, options, notes, shelf)
    elif found[0] is None:
        shelf.add_grid(grid_of_values(found[1], "json"), options, notes)
    else:
        shelf.add_named(found[0], grid_of_values(found[1], "json"), options, notes)


def _add_records(found: list[Records], options: Options, own: Notes, shelf: Shelf) -> None:
    tables: dict[tuple[str, ...], str] = {}
    for records, names, grid in (table for each in found for table in each.tables()):
        notes = shelf.claim("_".join([own.table, *records.path])) if records.path else own
        tables[records.path] = notes.table
        shelf.add_named(names, grid, options, notes)
        if records not in found:
            link, key = quoted(names[0]), quoted(names[0].removeprefix("parent_"))
            notes.add("tables", f"records nested in {tables[records.path[:-1]]}; {link} is its {key}")
        if records.left_out:
            notes.add("notes", "left out keys that hold no records", values=records.left_out)


def _read_workbook(path: Path, stem: str, name: str | None, options: Options, shelf: Shelf) -> list[str]:
    sheets: list[str] = []
    before, about_file = len(shelf.frames), Notes(name or stem, shelf.decisions)

    def notes_for(sheet: str) -> Notes:
        sheets.append(sheet.strip())
        if name:
            return shelf.claim(name if len(shelf.frames) == before else f"{name}_{sheet}")
        return shelf.claim(sheet, f"{stem}_{sheet}")

    for notes, grid in read_sheets(path, options, about_file, notes_for):
        noted, is_empty = len(shelf.decisions), len(grid) == 0
        try:
            shelf.add_grid(grid, options, notes)
        except NoRows:
            del shelf.decisions[noted:]
            if not is_empty:
                about_file.add(
                    "sheets", f"left out the sheet {quoted(sheets[-1])}, which has no rows of data"
                )
    if len(shelf.frames) == before:
        raise InputError("no sheet that was read has rows of data under a header.")
    _put_covers_last(shelf, list(shelf.frames)[before:], about_file)
    return sheets


def _put_covers_last(shelf: Shelf, names: list[str], notes: Notes) -> None:
    """The first table becomes `df`, and a workbook often opens with a few lines about itself."""

    def is_cover(name: str) -> bool:
        frame = shelf.frames[name]
        return frame.shape[1] == 1 and len(frame) <= _COVER_ROWS and frame.dtypes.iloc[0].kind == "O"

    covers = list(takewhile(is_cover, names))
    for name in covers if covers != names else ():
        shelf.frames[name] = shelf.frames.pop(name)
        notes.add(
            "sheets", f"{quoted(name)} looks like a cover sheet, and was put last", "Pass --sheet if not."
        )
