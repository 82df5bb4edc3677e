"""The data that comes with a request."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abs_agent.errors import InputError
from abs_tasks.sources.files import Tables, read_tables

_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".parquet"}


@dataclass(frozen=True, slots=True)
class GivenData:
    tables: Tables
    files: tuple[Path, ...]
    """Put in the working folder as they are, tables too."""

    @property
    def table_files(self) -> list[Path]:
        return [file for file in self.files if file.suffix.lower() in _TABLE_SUFFIXES]


def read_data(data: Any, **reading: Any) -> GivenData:
    """Read the tables among `data`. A file of any other kind is left for the code to open."""
    if isinstance(data, GivenData):
        return data
    if isinstance(data, Mapping):
        return GivenData(read_tables(data, **reading), ())
    items = [] if data is None else list(data) if isinstance(data, list | tuple) else [data]
    files: dict[str, Path] = {}
    sources = []
    for item in items:
        if isinstance(item, str | os.PathLike):
            item = Path(item).expanduser()
            if not item.is_file():
                raise InputError(f"{item} is not a file. Check its path.")
            if not files.setdefault(item.name, item).samefile(item):
                raise InputError(f"Two files are called {item.name}. Rename one, since they share a folder.")
            if item.suffix.lower() not in _TABLE_SUFFIXES:
                continue
        sources.append(item)
    return GivenData(read_tables(*sources, **reading) if sources else Tables({}), tuple(files.values()))
