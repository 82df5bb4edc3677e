"""An answer as CSV, xlsx or Parquet, and a chart as PNG or SVG."""

import datetime as dt
import io
import os
from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from abs_agent.errors import InputError
from abs_agent.files import refuse_inputs, unused_name, write_file
from abs_agent.result import Result
from abs_tasks.text.escaping import spreadsheet_text
from abs_tasks.values import distinct_labels, is_missing, to_json, with_labels

FORMATS = (".csv", ".xlsx", ".parquet", ".png", ".svg")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767


def save_answer(result: Result, path: str | os.PathLike[str]) -> list[str]:
    """Save in the format that the file's ending names. Returns notes on what was saved."""
    if result.status == "unanswered":
        raise InputError(f"There is no answer to save in {path}.")
    if isinstance(result, Result):
        refuse_inputs([Path(path)], result.trace.input_files)
    return save_value(result.answer, result.figures, result.svg_figures, Path(path))


def check_formats(paths: Sequence[Path]) -> None:
    for path in (path for path in paths if path.suffix.lower() not in FORMATS):
        raise InputError(
            f"Cannot save an answer as {path.name}. End the name with one of {', '.join(FORMATS)}."
        )


def save_value(value: object, figures: Sequence[bytes], drawings: Sequence[str], path: Path) -> list[str]:
    check_formats([path])
    match path.suffix.lower():
        case ".png" | ".svg" as ending:
            return _save_charts(figures if ending == ".png" else drawings, path)
        case ".csv":
            return _save_csv(_as_table(value), path)
        case ".xlsx":
            write_file(path, _workbook(_as_table(value), path))
        case _:
            write_file(path, _parquet(_as_table(value)))
    return [f"Saved {path}."]


def _as_table(value: Any) -> pd.DataFrame:
    if isinstance(value, pd.DataFrame | pd.Series):
        table = with_labels(value)
    elif isinstance(value, Mapping):
        table = pd.DataFrame({"key": _column(list(value)), "value": _column(list(value.values()))})
    elif isinstance(value, np.ndarray) and value.ndim == 2:
        table = pd.DataFrame(value)
    elif isinstance(value, list | tuple | Set | pd.Index) or (isinstance(value, np.ndarray) and value.ndim):
        items = sorted(value, key=repr) if isinstance(value, Set) else list(value)
        is_rows = any(all(isinstance(item, kind) for item in items) for kind in (Mapping, list | tuple))
        table = pd.DataFrame(items, dtype=object) if is_rows else pd.DataFrame({"answer": _column(items)})
    else:
        table = pd.DataFrame({"answer": _column([value])})
    return table.set_axis(distinct_labels(table.columns), axis="columns")


def _column(cells: list[Any]) -> "pd.Series[Any]":
    """As objects, so that a gap among long IDs does not turn them into floats."""
    return pd.Series(cells, dtype=object)


def _save_charts(charts: Sequence[bytes | str], path: Path) -> list[str]:
    if not charts:
        raise InputError(
            f"The answer has no chart to save in {path}. Ask for one, or save it as .csv or .xlsx."
        )
    notes: list[str] = []
    for chart in charts:
        # Only the first file was named by the user, so only that one may be replaced.
        target = unused_name(path) if notes else path
        write_file(target, chart)
        notes.append(f"Saved {target}.")
    return notes


def _save_csv(table: pd.DataFrame, path: Path) -> list[str]:
    marked = 0

    def guarded(cell: object) -> object:
        nonlocal marked
        if not isinstance(cell, str):
            return cell
        marked += (text := spreadsheet_text(cell)) != cell
        return text

    texts = {
        name: _column(list(map(guarded, cells))) for name, cells in table.items() if cells.dtype.kind == "O"
    }
    safe = pd.DataFrame({**table.reset_index(drop=True), **texts}).rename(columns=guarded)
    # Without the mark, Excel reads UTF-8 as its local code page.
    write_file(path, "\ufeff" * (not (text := safe.to_csv(index=False)).isascii()) + text)
    warning = f" An apostrophe was put before {marked} of its texts that a spreadsheet would run as formulas."
    return [f"Saved {path}.{warning if marked else ''}"]


def _parquet(table: pd.DataFrame) -> bytes:
    import pyarrow as pa

    for name, cells in table.items():
        try:
            pa.array(cells, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            # A Parquet column has one type, and text is the one that loses nothing.
            table[name] = [None if is_missing(cell) else str(to_json(cell)) for cell in cells]
    return table.to_parquet(index=False)


def _workbook(table: pd.DataFrame, path: Path) -> bytes:
    import xlsxwriter

    if len(table) > _SHEET_ROWS or table.shape[1] > _SHEET_COLUMNS:
        raise InputError(f"The answer is too large for the sheet of {path}. Save it as .csv or .parquet.")
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("Answer"), book.add_format({"bold": True})
        days, times = (book.add_format({"num_format": f"yyyy-mm-dd{clock}"}) for clock in ("", " hh:mm:ss"))
        whole = book.add_format({"num_format": "0"})
        for column, (name, cells) in enumerate(table.items()):
            sheet.write_string(0, column, str(name), bold)
            for row, cell in enumerate(map(_sheet_value, cells), 1):
                # The writer's own choice by type would take "=…" for a formula.
                if isinstance(cell, str):
                    if len(cell) > _CELL_CHARACTERS:
                        raise InputError(
                            f"A text is too long for a cell of {path}. Save it as .csv or .parquet."
                        )
                    sheet.write_string(row, column, cell)
                elif isinstance(cell, dt.datetime):
                    sheet.write_datetime(row, column, cell, days if cell.time() == dt.time() else times)
                elif cell is not None:
                    sheet.write(row, column, cell, whole if type(cell) is int else None)
        sheet.freeze_panes(1, 0)
        sheet.autofit()
    return content.getvalue()


def _sheet_value(cell: object) -> str | int | float | dt.datetime | None:
    """Text for whatever a sheet would change: over 15 digits, a time zone, a year before 1900."""
    if (
        isinstance(cell, dt.date)
        and not is_missing(cell)
        and cell.year > 1900
        and not getattr(cell, "tzinfo", None)
    ):
        return pd.Timestamp(cell).to_pydatetime(warn=False)
    data = to_json(cell)
    if isinstance(data, int) and abs(data) >= 10**15:
        return str(data)
    return data if isinstance(data, str | int | float | None) else str(data)
