"""What an xlsx sheet shows but calamine does not report: errors, percents, padded codes, hidden rows."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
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


def _cells(
    pattern: re.Pattern[bytes], hint: bytes, xml: bytes, rows: list[list[Any]]
) -> Iterator[tuple[list[Any], int, re.Match[bytes]]]:
    for found in pattern.finditer(xml) if hint in xml else ():
        line, column = int(found[2]) - 1, _column(found[1])
        if 0 <= line < len(rows) and column < len(rows[line]):
            yield rows[line], column, found


class Markup:
    """The parts of one xlsx archive."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        links = self._parse("xl/_rels/workbook.xml.rels")
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        self._parts = {
            sheet.get("name"): posixpath.normpath(posixpath.join("/xl", targets.get(value, ""))).lstrip("/")
            for sheet in self._parse("xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id")
        }
        self._formats = self._read_formats() if "xl/styles.xml" in archive.namelist() else {}

    def sheet(self, name: str) -> bytes:
        """The sheet's part of the archive."""
        if self._parts.get(name) not in self._archive.namelist():
            return b""
        xml = self._archive.read(self._parts[name])
        # calamine allocates the whole rectangle, so one far cell would take the process down.
        stated = _DIMENSION.search(xml, 0, 4096)
        if len(xml) < 2**20 or not stated or (_column(stated[1]) + 1) * int(stated[2]) > limits.GRID_CELLS:
            width = height = 0
            for found in _WRITTEN.finditer(xml):
                width, height = max(width, _column(found[1]) + 1), max(height, int(found[2]))
            limits.check(width * height, limits.GRID_CELLS, "cells")
        return xml

    def restore(self, rows: list[list[Any]], xml: bytes, notes: Notes) -> set[int]:
        """Write into the rows what a person would see in these cells. Returns the columns with percents."""
        percents = set()
        for row, column, found in _cells(_ERROR, b't="e"', xml, rows):
            row[column] = found[3].decode()
        for style, code in self._formats.items():
            styled = re.compile(_CELL + rb'[^>]*\bs="%d"' % style)
            for row, column, _ in _cells(styled, b's="%d"' % style, xml, rows):
                value = row[column]
                if type(value) in (int, float) and code == "%":
                    row[column] = f"{value * 100:.15g}%"
                    percents.add(column)
                elif type(value) in (int, float) and value >= 0 and value % 1 == 0:
                    row[column] = str(int(value)).zfill(len(code))
        if re.search(rb"[<:]f[ >]", xml) and (unsaved := _UNCALCULATED.findall(xml)):
            first = b"".join(unsaved[0]).decode()
            what = f"{count(len(unsaved), 'formula')} with no saved result left missing, from {first}"
            fix = "Open the workbook in a spreadsheet program and save it."
            notes.add("formulas", what, fix, ambiguous=True)
        if b"hidden=" in xml and (hidden := len(_HIDDEN_ROW.findall(xml))):
            notes.add("hidden-rows", f"kept {count(hidden, 'row')} that the sheet hides or filters out")
        return percents

    def _parse(self, part: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._archive.read(part))

    def _read_formats(self) -> dict[int, str]:
        """For each style that matters, "%" or the zeros to which it pads."""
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
