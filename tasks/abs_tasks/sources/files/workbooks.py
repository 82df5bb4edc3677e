"""The sheets of xlsx, xlsb, xls and ods workbooks, as grids."""

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from abs_agent.errors import InputError
from abs_tasks.sources.files import limits
from abs_tasks.sources.files.grid import Grid, as_text, grid_of_values
from abs_tasks.sources.files.notes import Notes, count, quoted
from abs_tasks.sources.files.numbers import number_form
from abs_tasks.sources.files.options import Options
from abs_tasks.sources.files.xlsx import Markup, SheetMarkup

_NAMES_A_LABEL = re.compile(
    r"(?i)\b(?:year|quarter|month|week|day|id|no|code|floor|room|grade|group|batch)\b"
)
_PROTECTED = "the workbook is password-protected. Save a copy without the password."


def read_sheets(
    path: Path, options: Options, notes: Notes, notes_for: Callable[[str], Notes]
) -> Iterator[tuple[Notes, Grid]]:
    """`notes` are about the workbook; `notes_for` claims a table's name for a sheet."""
    try:
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            markup = None
            if file.read(2) == b"PK":
                archive = stack.enter_context(zipfile.ZipFile(path))
                markup = _checked_markup(archive, path.stat().st_size, notes)
            file.seek(0)
            workbook = stack.enter_context(CalamineWorkbook.from_filelike(file))
            for name in _chosen(workbook, options, notes):
                sheet_markup = markup.sheet(name) if markup else None
                sheet_notes = notes_for(name)
                yield sheet_notes, _grid(workbook.get_sheet_by_name(name), sheet_markup, sheet_notes)
    except PasswordError:
        raise InputError(_PROTECTED) from None
    except CalamineError as error:
        if "EncryptedPackage".encode("utf-16-le") in path.read_bytes():
            raise InputError(_PROTECTED) from None
        raise InputError(
            f"the workbook is damaged, or is no workbook: {quoted(str(error))}. Save it again."
        ) from None


def _checked_markup(archive: zipfile.ZipFile, size: int, notes: Notes) -> Markup | None:
    limits.check_unpacked(sum(member.file_size for member in archive.infolist()), size)
    members = set(archive.namelist())
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise InputError(_PROTECTED)
    if "content.xml" in members:
        if "META-INF/manifest.xml" in members and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise InputError(_PROTECTED)
        content = archive.read("content.xml")
        if b'value-type="percentage"' in content:
            notes.add("units", "cells formatted as percents were read as fractions, a half for fifty percent")
        if b'value-type="error"' in content:
            notes.add("missing", "cells with spreadsheet errors were read as missing", "Correct the cells.")
    elif not any(member.lower().startswith("xl/") for member in members):
        raise InputError("this is a zip archive, not a workbook. Unpack it and pass the files inside.")
    return Markup(archive) if {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= members else None


def _chosen(workbook: CalamineWorkbook, options: Options, notes: Notes) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if options.sheet:
        chosen = [sheet.name for sheet in sheets if sheet.name.strip() in options.sheet]
        if not chosen:
            names = ", ".join(quoted(sheet.name) for sheet in sheets[:20])
            raise InputError(f"there is no sheet {quoted(options.sheet[0])}. Its sheets are {names}.")
        return chosen
    limits.check(len(sheets), limits.SHEETS, "sheets")
    for sheet in sheets:
        if sheet.visible != SheetVisibleEnum.Visible:
            notes.add("sheets", f"left out the hidden sheet {quoted(sheet.name)}", "Pass --sheet to read it.")
    return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]


def _grid(sheet: Any, markup: SheetMarkup | None, notes: Notes) -> Grid:
    if sheet.end:
        limits.check((sheet.end[0] + 1) * (sheet.end[1] + 1), limits.GRID_CELLS, "cells")
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    if markup:
        markup.restore(rows, notes)
    _fill_merged(rows, sheet.merged_cell_ranges or [], notes)
    grid = grid_of_values(rows, "text")
    return replace(
        grid, stored={**grid.stored, **dict.fromkeys(markup.percent_columns if markup else (), "fractions")}
    )


def _fill_merged(rows: list[list[Any]], ranges: list[Any], notes: Notes) -> None:
    """A label merged down several records belongs to each. An amount does not: it would be counted twice."""
    filled = 0
    for (top, left), (bottom, _) in ranges:
        if bottom > top < len(rows) and left < len(rows[top]) and _is_label(rows, top, left):
            for row in rows[top + 1 : bottom + 1]:
                if any(cell != "" for cell in row):
                    row[left], filled = rows[top][left], filled + 1
    if filled:
        notes.add("merged", f"repeated merged labels down {count(filled, 'cell')}")


def _is_label(rows: list[list[Any]], top: int, left: int) -> bool:
    if not (form := number_form(text := as_text(rows[top][left]))):
        return text != ""
    name = " ".join(cell for row in rows[:10] if isinstance(cell := row[left], str))
    is_first = all(cell == "" for cell in rows[top][:left])
    return form.digits == text and text.isdigit() and (is_first or bool(_NAMES_A_LABEL.search(name)))
