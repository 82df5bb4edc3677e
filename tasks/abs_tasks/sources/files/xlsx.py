"""What an xlsx sheet shows but calamine does not report: errors, percents, padded codes, hidden rows."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

from abs_tasks.sources.files import limits
from abs_tasks.sources.files.notes import Notes, count

_BUILT_IN = {"9": "0%", "10": "0.00%"}
_CELL = rb'<(?:\w+:)?c (?=[^>]*\br="([A-Z]+)(\d+)")'
_VALUE = rb"<(?:\w+:)?v>([^<]+)"
_FORMULA = rb"<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</(?:\w+:)?f>)"
_ERROR = re.compile(_CELL + rb'[^>]*\bt="e"[^>]*>\s*(?:' + _FORMULA + rb")?\s*" + _VALUE)
_UNCALCULATED = re.compile(
    _CELL + rb'(?![^>]*\bt="str")[^>]*>\s*' + _FORMULA + rb"\s*(?:<(?:\w+:)?v\s*/>|<v></v>)?\s*</(?:\w+:)?c>"
)
_WRITTEN = re.compile(_CELL + rb"[^>]*(?<!/)>")
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row [^>]*\bhidden="(?:1|true)"')
_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')


def _column(letters: bytes) -> int:
    position = 0
    for letter in letters:
        position = position * 26 + letter - ord("A") + 1
    return position - 1


@dataclass(frozen=True, slots=True)
class SheetMarkup:
    xml: bytes
    """The sheet's part of the archive."""
    formats: dict[int, str]
    """For each style that matters, "%" or the zeros to which it pads."""
    percent_columns: set[int] = field(default_factory=set)
    """Filled by `restore`."""

    def restore(self, rows: list[list[Any]], notes: Notes) -> None:
        """Write into the rows what a person would see in these cells."""
        for row, column, found in self._cells(_ERROR, rows, b't="e"'):
            row[column] = found[3].decode()
        for style, code in self.formats.items():
            styled = re.compile(_CELL + rb'[^>]*\bs="%d"' % style)
            for row, column, _ in self._cells(styled, rows, b's="%d"' % style):
                value = row[column]
                if type(value) in (int, float) and code == "%":
                    row[column] = f"{value * 100:.15g}%"
                    self.percent_columns.add(column)
                elif type(value) in (int, float) and value >= 0 and value % 1 == 0:
                    row[column] = str(int(value)).zfill(len(code))
        if re.search(rb"[<:]f[ >]", self.xml) and (found_cells := _UNCALCULATED.findall(self.xml)):
            first = b"".join(found_cells[0]).decode()
            what = f"{count(len(found_cells), 'formula')} with no saved result left missing, from {first}"
            notes.add(
                "formulas", what, "Open the workbook in a spreadsheet program and save it.", ambiguous=True
            )
        if b"hidden=" in self.xml and (hidden := len(_HIDDEN_ROW.findall(self.xml))):
            notes.add("hidden-rows", f"kept {count(hidden, 'row')} that the sheet hides or filters out")

    def _cells(
        self, pattern: re.Pattern[bytes], rows: list[list[Any]], hint: bytes
    ) -> Iterator[tuple[list[Any], int, re.Match[bytes]]]:
        for found in pattern.finditer(self.xml) if hint in self.xml else ():
            line, column = int(found[2]) - 1, _column(found[1])
            if 0 <= line < len(rows) and column < len(rows[line]):
                yield rows[line], column, found


class Markup:
    """The parts of one xlsx archive."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        targets = {
            link.get("Id"): link.get("Target", "") for link in self._parse("xl/_rels/workbook.xml.rels")
        }
        self._parts = {
            sheet.get("name"): posixpath.normpath(posixpath.join("/xl", targets.get(value, ""))).lstrip("/")
            for sheet in self._parse("xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id")
        }
        self._formats = self._read_formats() if "xl/styles.xml" in archive.namelist() else {}

    def sheet(self, name: str) -> SheetMarkup | None:
        if self._parts.get(name) not in self._archive.namelist():
            return None
        xml = self._archive.read(self._parts[name])
        # calamine allocates the whole rectangle, so one far cell would take the process down.
        stated = _DIMENSION.search(xml, 0, 4096)
        if len(xml) < 2**20 or not stated or (_column(stated[1]) + 1) * int(stated[2]) > limits.GRID_CELLS:
            width = height = 0
            for found in _WRITTEN.finditer(xml):
                width, height = max(width, _column(found[1]) + 1), max(height, int(found[2]))
            limits.check(width * height, limits.GRID_CELLS, "cells")
        return SheetMarkup(xml, self._formats)

    def _parse(self, part: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._archive.read(part))

    def _read_formats(self) -> dict[int, str]:
        styles = self._parse("xl/styles.xml")
        codes = _BUILT_IN | {
            each.get("numFmtId", ""): each.get("formatCode", "")
            for each in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        formats = {}
        for position, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            code = codes.get(style.get("numFmtId", ""), "")
            if "%" in re.sub(r'"[^"]*"|[\\_*].', "", code):
                formats[position] = "%"
            elif re.fullmatch("00+", code):
                formats[position] = code
        return formats
