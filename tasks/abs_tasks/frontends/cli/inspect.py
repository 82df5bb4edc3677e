"""`abs-agent inspect`: show how files are read, with no model call."""

from __future__ import annotations

import json as jsonlib
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from abs_tasks.frontends.cli.reading_flags import ReadingFlags
from abs_tasks.text.escaping import inert

if TYPE_CHECKING:
    import pandas as pd

    from abs_tasks.sources.files import Tables

_ROWS_SHOWN = 5
_COLUMNS_SHOWN = 100
_CELL_WIDTH = 24


def inspect(
    *files: Path,
    reading: ReadingFlags | None = None,
    json: Annotated[bool, Parameter(negative=())] = False,
) -> int:
    """Show each table's size, columns, types and first rows, and what was decided in reading it.

    Parameters
    ----------
    files
        CSV or other delimited text, workbooks, Parquet, JSON or JSON Lines.
    json
        Print JSON.
    """
    # pandas takes half a second to import, which --help should not pay.
    from abs_tasks.sources.files import read_tables

    tables = read_tables(*files, **(reading or ReadingFlags()).options())
    print(_as_json(tables) if json else _as_text(tables))
    return 0


def _as_json(tables: Tables) -> str:
    described = [
        {
            "name": name,
            "rows": len(frame),
            "columns": [
                {"name": column, "type": str(values.dtype), "missing": int(values.isna().sum())}
                for column, values in frame.items()
            ],
            "first_rows": _first_rows(frame),
        }
        for name, frame in tables.items()
    ]
    decisions = [asdict(decision) for decision in tables.decisions]
    return jsonlib.dumps({"version": 1, "tables": described, "decisions": decisions}, indent=2)


def _first_rows(frame: pd.DataFrame) -> object:
    head = frame.head(_ROWS_SHOWN).map(lambda cell: repr(cell) if isinstance(cell, bytes) else cell)
    text = head.to_json(orient="values", date_format="iso", double_precision=15, default_handler=str)
    return jsonlib.loads(text)


def _as_text(tables: Tables) -> str:
    parts = [_table_text(name, frame) for name, frame in tables.items()]
    for title, ambiguous in (("Notes", False), ("To settle", True)):
        lines = [f"  {_one_line(each.text)}" for each in tables.decisions if each.ambiguous == ambiguous]
        if lines:
            parts.append("\n".join([title, *lines]))
    return "\n\n".join(parts)


def _table_text(name: str, frame: pd.DataFrame) -> str:
    """One line for each column, so that wide tables fit a terminal."""
    from rich.cells import cell_len, set_cell_size

    from abs_tasks.sources.files.notes import count

    rows = [("column", "type", "missing", "first rows")]
    for column, values in frame.iloc[:, :_COLUMNS_SHOWN].items():
        first = " | ".join(_cell(text) for text in values.head(_ROWS_SHOWN).astype(str).fillna(""))
        rows.append((_one_line(str(column)), _one_line(str(values.dtype)), f"{values.isna().sum():,}", first))
    widths = [max(cell_len(row[position]) for row in rows) for position in range(3)]
    lines = [f"{_one_line(name)}: {count(len(frame), 'row')}, {count(frame.shape[1], 'column')}"]
    lines += ["  " + "  ".join([*map(set_cell_size, row, widths), row[-1]]) for row in rows]
    if frame.shape[1] > _COLUMNS_SHOWN:
        lines.append(f"  and {frame.shape[1] - _COLUMNS_SHOWN:,} more columns, which --json lists")
    return "\n".join(lines)


def _cell(text: str) -> str:
    return _one_line(text if len(text) <= _CELL_WIDTH else text[: _CELL_WIDTH - 1] + "…")


def _one_line(text: str) -> str:
    return inert(text.replace("\n", "\\n").replace("\t", "\\t"))
