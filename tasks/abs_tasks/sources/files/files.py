"""Open a file by what it holds, whatever its name says, and read its tables."""

import gzip
import io
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import ParseError

from abs_agent.errors import InputError
from abs_tasks.sources.files import limits
from abs_tasks.sources.files.assemble import NamedTables
from abs_tasks.sources.files.delimited import encoding_of, read_delimited
from abs_tasks.sources.files.frames import checked_frame, read_parquet
from abs_tasks.sources.files.notes import Notes
from abs_tasks.sources.files.records import add_json
from abs_tasks.sources.files.workbooks import add_workbook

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


def read_file(file: File, name: str | None, collected: NamedTables) -> None:
    """Add the file's tables to `collected`, under `name` if given."""
    path = file.given
    try:
        with _plain_file(file) as plain:
            _read(plain, path, name, collected)
        return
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


def _read(plain: Path, path: Path, name: str | None, collected: NamedTables) -> None:
    unpacked = Path(path.stem) if path.suffix.lower() == ".gz" else path
    stem, suffix = unpacked.stem.encode(errors="replace").decode(), unpacked.suffix.lower()
    with plain.open("rb") as file:
        start = file.read(16)
    if not start:
        raise InputError("the file is empty.")
    if start.startswith(_WORKBOOK_STARTS):
        add_workbook(plain, stem, name, collected)
        return
    for magic, what in _OTHER_FORMATS.items():
        if start.startswith(magic):
            raise InputError(f"this is {what}. Save the table as CSV, xlsx, Parquet or JSON.")
    notes = collected.claim(name) if name else collected.claim(stem, f"{path.parent.name}_{stem}".lstrip("_"))
    if suffix == ".parquet" or (start.startswith(b"PAR1") and suffix not in (".csv", ".tsv", ".txt")):
        collected.frames[notes.table] = checked_frame(read_parquet(plain), collected.options, notes)
    elif suffix in (".xlsx", ".xlsm", ".xlsb", ".ods"):
        raise InputError("the workbook is damaged, or is no workbook. If it is text, rename it to .csv.")
    else:
        _read_text(plain, suffix, notes, collected)


def _read_text(path: Path, suffix: str, notes: Notes, collected: NamedTables) -> None:
    encoding = encoding_of(path, collected.options, notes)
    with path.open(encoding=encoding) as file:
        start = file.read(200)
    if _MARKUP_START.match(start):
        raise InputError("this is HTML or XML. Open it in a spreadsheet program and save it as xlsx or CSV.")
    looks_like_json = suffix not in (".csv", ".tsv") and _JSON_START.match(start)
    if looks_like_json or suffix in (".json", ".jsonl", ".ndjson"):
        add_json(path, encoding, notes, collected)
    else:
        collected.add_grid(read_delimited(path, encoding, collected.options, notes), notes)
