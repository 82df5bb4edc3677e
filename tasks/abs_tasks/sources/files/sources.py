"""The two ways in: files and DataFrames, or cells whose header is known."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from abs_agent.errors import InputError
from abs_tasks.sources.files.files import Shelf, read_file
from abs_tasks.sources.files.frames import checked_frame
from abs_tasks.sources.files.notes import quoted
from abs_tasks.sources.files.options import Options, parse_options
from abs_tasks.sources.files.tables import Origin, Tables


def read_tables(*sources: Any, **options: Any) -> Tables:
    """Read paths, DataFrames, and lists or dicts of them, as a person would.

    The result maps each file's stem or sheet's name to a DataFrame, and its `notes` say what was decided.
    These options override the decisions: dates, decimal, encoding, delimiter, quote, skip_rows, header_rows,
    sheet, totals, keep_rows, text, numbers, missing and keep_markers. A `Tables` is returned as it is.
    """
    settings = parse_options(options)
    if len(sources) == 1 and isinstance(sources[0], Tables):
        return sources[0]
    shelf = Shelf()
    sheets: list[str] = []
    given = list(_named(sources, None))
    for name, source in given:
        if isinstance(source, Tables):
            _add_tables(source, shelf)
        elif isinstance(source, pd.DataFrame | pd.Series):
            notes = shelf.claim(name or "df")
            try:
                shelf.frames[notes.table] = checked_frame(pd.DataFrame(source), settings, notes)
            except InputError as error:
                raise InputError(f"{notes.table}: {error}") from None
        elif isinstance(source, str | os.PathLike):
            sheets += read_file(_path(source), name, settings, shelf)
        else:
            raise InputError(
                f"A table cannot be read from {type(source).__name__}. Pass a path or a DataFrame."
            )
    if not shelf.frames:
        raise InputError("There is nothing to read. Pass at least one file or DataFrame.")
    _check_names(settings, shelf, sheets)
    files = tuple(_path(source).absolute() for _, source in given if isinstance(source, str | os.PathLike))
    chosen = {name: getattr(settings, name) for name, value in options.items() if value is not None}
    return Tables(shelf.frames, shelf.decisions, Origin(files, chosen, is_whole=len(files) == len(given)))


def table_from_cells(name: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> Tables:
    """One table from text, numbers and None, with types and totals decided as for a file."""
    shelf = Shelf()
    try:
        shelf.add_cells(
            [str(cell) for cell in header], [list(row) for row in rows], Options(), shelf.claim(name)
        )
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return shelf.tables()


def _named(source: Any, name: str | None) -> Iterator[tuple[str | None, Any]]:
    if isinstance(source, Mapping) and not isinstance(source, Tables):
        for key, item in source.items():
            yield from _named(item, str(key))
    elif isinstance(source, list | tuple):
        for item in source:
            yield from _named(item, name)
    else:
        yield name, source


def _path(source: str | os.PathLike[str]) -> Path:
    text = os.fspath(source)
    if not text or "\0" in text or "://" in text:
        raise InputError(f"{quoted(text)} is not the path of a file. Save the table and pass its path.")
    return Path(os.path.expanduser(text))  # noqa: PTH111 - Path.expanduser raises on names such as ~$book.xlsx


def _add_tables(tables: Tables, shelf: Shelf) -> None:
    names = {name: shelf.claim(name).table for name in tables}
    shelf.frames.update({names[name]: frame for name, frame in tables.items()})
    shelf.decisions += [replace(each, table=names.get(each.table, each.table)) for each in tables.decisions]


def _check_names(options: Options, shelf: Shelf, sheets: list[str]) -> None:
    """A misspelt name would otherwise override nothing, and say nothing."""
    columns = dict.fromkeys(column for frame in shelf.frames.values() for column in frame.columns)
    for name in options.text + options.numbers:
        if name not in columns and (name != "*" or name in options.numbers):
            known = ", ".join(map(quoted, list(columns)[:20]))
            raise InputError(f"No table has a column {quoted(name)}. The columns include {known}.")
    for name in options.sheet:
        if name not in sheets:
            raise InputError(f"No file has a sheet {quoted(name)}. Check the name, or leave out --sheet.")
