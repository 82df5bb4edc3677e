"""The two ways in: files and DataFrames, or cells whose header is known."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from abs_agent.errors import InputError
from abs_tasks.sources.files.assemble import NamedTables
from abs_tasks.sources.files.files import File, read_file
from abs_tasks.sources.files.frames import checked_frame
from abs_tasks.sources.files.grid import grid_of_values
from abs_tasks.sources.files.notes import flag_of, quoted
from abs_tasks.sources.files.options import parse_options
from abs_tasks.sources.files.tables import Origin, Tables
from abs_tasks.sources.source import Setting


class _Cells(NamedTuple):
    header: list[str]
    rows: list[list[object]]


_Held: TypeAlias = "File | pd.DataFrame | _Cells | Tables"


def read_tables(*sources: Any, **options: Any) -> Tables:
    """Read paths, DataFrames, and lists or dicts of them, as a person would.

    The result maps each file's stem or sheet's name to a DataFrame, and its `notes` say what was decided.
    Each reading flag is an option: `--skip-rows` is `skip_rows`. With `private`, a header that may be a
    record gives way to names by position. A `Tables` is returned as it is.
    """
    if options.pop("private", False):
        return read_tables(*sources, **options).for_private()
    parse_options(options)
    if len(sources) == 1 and isinstance(sources[0], Tables):
        return sources[0]
    return _read([(name, _held(source)) for name, source in _named(sources, None)], options)


def table_from_cells(name: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> Tables:
    """One table from text, numbers and None, with types and totals decided as for a file."""
    return _read([(name, _Cells([str(cell) for cell in header], [list(row) for row in rows]))], {})


def _held(source: Any) -> _Held:
    """A source as it is now, so that a doubt can read it again."""
    if isinstance(source, pd.DataFrame | pd.Series):
        # Before pandas 3, a shallow copy would let edits pass between the caller's data and ours.
        return pd.DataFrame(source).copy(deep=pd.__version__.startswith("2."))
    if isinstance(source, Tables):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A table cannot be read from {type(source).__name__}. Pass a path or a DataFrame.")
    if not (text := os.fspath(source)) or "\0" in text or "://" in text:
        raise InputError(f"{quoted(text)} is not the path of a file. Save the table and pass its path.")
    return File(Path(os.path.expanduser(text)))  # noqa: PTH111 - Path.expanduser raises on ~$book.xlsx


def _read(
    given: list[tuple[str | None, _Held]], options: dict[str, Any], more: Setting | None = None
) -> Tables:
    if more:
        earlier = getattr(parse_options(options), more[0])
        options = options | {more[0]: (*earlier, more[1]) if isinstance(earlier, tuple) else more[1]}
    collected = NamedTables(settings := parse_options(options))
    for name, source in given:
        if isinstance(source, Tables):
            _add_tables(source, more, collected)
        elif isinstance(source, File):
            read_file(source, name, collected)
        else:
            notes = collected.claim(name or "df")
            try:
                if isinstance(source, _Cells):
                    collected.add_named(source.header, grid_of_values(source.rows), notes)
                else:
                    collected.frames[notes.table] = checked_frame(source, settings, notes)
            except InputError as error:
                raise InputError(f"{notes.table}: {error}") from None
    if not collected.frames:
        raise InputError("There is nothing to read. Pass at least one file or DataFrame.")
    if not more:
        _check_names(collected)
    files = tuple(source.path for _, source in given if isinstance(source, File))
    nested = tuple(file for _, each in given if isinstance(each, Tables) for file in each.origin.files)
    chosen = {name: getattr(settings, name) for name, value in options.items() if value is not None}
    reread = partial(_read, given, options) if any(each.readings for each in collected.decisions) else None
    origin = Origin(files + nested, chosen, len(files) == len(given), reread)
    return Tables(collected.frames, collected.decisions, origin)


def _named(source: Any, name: str | None) -> Iterator[tuple[str | None, Any]]:
    if isinstance(source, Mapping) and not isinstance(source, Tables):
        for key, item in source.items():
            yield from _named(item, str(key))
    elif isinstance(source, list | tuple):
        for item in source:
            yield from _named(item, name)
    else:
        yield name, source


def _add_tables(tables: Tables, more: Setting | None, collected: NamedTables) -> None:
    tables = next((doubt.read() for doubt in tables.doubts if more and doubt.flag == flag_of(more)), tables)
    names = {name: collected.claim(name).table for name in tables}
    collected.frames.update({names[name]: frame for name, frame in tables.items()})
    collected.decisions += [
        replace(each, table=names.get(each.table, each.table)) for each in tables.decisions
    ]


def _check_names(collected: NamedTables) -> None:
    """A misspelt name would otherwise override nothing, and say nothing."""
    options = collected.options
    columns = dict.fromkeys(column for frame in collected.frames.values() for column in frame.columns)
    for name in options.text + options.numbers + options.zero:
        if name not in columns and (name != "*" or name in options.numbers):
            known = ", ".join(map(quoted, list(columns)[:20]))
            raise InputError(f"No table has a column {quoted(name)}. The columns include {known}.")
    for name in options.sheet:
        if name not in collected.sheets:
            raise InputError(f"No file has a sheet {quoted(name)}. Check the name, or leave out --sheet.")
