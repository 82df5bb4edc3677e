"""Read dates and times. A column has few different days, so each is parsed once."""

import datetime as dt
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from abs_tasks.sources.files.grid import Mask, Texts, select
from abs_tasks.sources.files.options import DateOrder
from abs_tasks.sources.files.shapes import Shapes

_MONTH_NAMES = (
    "january januar janvier janv enero ene gennaio gen janeiro januari jan",
    "february februar février févr fév febrero febbraio fevereiro fev februari feb",
    "march märz mär mrz mars marzo março maart mrt mar",
    "april avril avr abril abr aprile apr",
    "may mai mayo maggio mag maio mei",
    "june juni juin junio giugno giu junho jun",
    "july juli juillet juil julio luglio lug julho jul",
    "august août agosto ago augustus aug",
    "september septembre septiembre settembre setembro set sept sep",
    "october oktober okt octobre octubre ottobre ott outubro out oct",
    "november novembre noviembre novembro nov",
    "december dezember dez décembre déc diciembre dicembre dic dezembro dec",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_DAYS = [
    re.compile(pattern, re.IGNORECASE | re.ASCII if "name" not in pattern else re.IGNORECASE)
    for pattern in (
        r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        r"(?P<year>\d{4})[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日일]",
        r"(?P<first>\d\d?)(?P<gap>[-/]|\. ?)(?P<second>\d\d?)(?P=gap)(?P<year>\d{4})",
        r"(?P<first>\d\d?)(?P<gap>/)(?P<second>\d\d?)/(?P<year>\d\d)",
        r"(?P<first>\d\d)(?P<gap>[-.])(?P<second>\d\d)(?P=gap)(?P<year>\d\d)",
        rf"{_WEEKDAY}{_DAY}(?:[-/ ]| de )?{_NAME}(?:[-/ ]|, | de )?(?P<year>\d{{4}})",
        rf"{_WEEKDAY}{_DAY}[-/ ]{_NAME}[-/ ](?P<year>\d\d)",
        rf"{_WEEKDAY}{_NAME}[- ]{_DAY}(?:[- ]| ?, ?)(?P<year>\d{{4}})",
    )
]
_CLOCK = re.compile(
    r"(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))? ?(?P<half>[AP]M)?"
    r" ?(?P<zone>Z|UTC|GMT|(?P<sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?\s*$",
    re.IGNORECASE,
)
ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?")
LATEST_YEAR = 2068
"""The last year that two digits stand for, unless there is a reason for another."""


@dataclass(frozen=True, slots=True)
class DateForm:
    """How a date is written."""

    length: int
    """How many characters stand before the time of day."""
    needs_order: bool
    """Whether day and month are both numbers and come before the year."""
    gap: str
    """What stands between them."""
    short_year: bool
    """Whether the year has two digits."""
    zoned: bool
    """Whether it gives an offset from UTC."""


def _day_fields(text: str) -> dict[str, str] | None:
    return next((found.groupdict() for pattern in _DAYS if (found := pattern.fullmatch(text.strip()))), None)


@lru_cache(maxsize=4096)
def date_form(cell: str) -> DateForm | None:
    if not 6 <= len(cell) <= 60:
        return None
    clock = _CLOCK.search(cell)
    length = clock.start() if clock else len(cell)
    if not (fields := _day_fields(cell[:length])):
        return None
    gap, zoned = fields.get("gap", "")[:1], bool(clock and clock["zone"])
    return DateForm(length, "first" in fields, gap, len(fields["year"]) == 2, zoned)


@lru_cache(maxsize=2**14)
def _parse_day(text: str, order: DateOrder, latest: int = LATEST_YEAR) -> dt.date | None:
    if not (fields := _day_fields(text)):
        return None
    if "first" not in fields:
        day, month = fields["day"], fields.get("month") or str(_MONTHS.get(fields["name"].lower(), 0))
    elif order == "year-first":
        day, month, fields["year"] = fields["year"], fields["second"], fields["first"]
    else:
        day, month = (fields["first"], fields["second"])[:: 1 if order == "day-first" else -1]
    year = int(fields["year"])
    if len(fields["year"]) == 2:
        year = latest - (latest - year) % 100
    elif len(fields["year"]) == 1:
        return None
    try:
        return dt.date(year, int(month), int(day))
    except ValueError:
        return None


def _parse_clock(text: str) -> tuple[np.timedelta64, int]:
    """The time since midnight, and the minutes ahead of UTC."""
    if not (clock := _CLOCK.search(text)):
        return np.timedelta64(0, "us"), 0
    hour, minute = int(clock["hour"]), int(clock["minute"])
    second = float((clock["second"] or "0").replace(",", "."))
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"].upper() == "PM")
    offset = int(clock["zone_hours"] or 0) * 60 + int(clock["zone_minutes"] or 0)
    if hour * 60 + minute > 24 * 60 or minute > 59 or second >= 61 or offset >= 24 * 60:
        return np.timedelta64("NaT", "us"), 0
    since = np.timedelta64(round((hour * 3600 + minute * 60 + second) * 1e6), "us")
    return since, -offset if clock["sign"] == "-" else offset


def _batches(shapes: Shapes, forms: Mapping[int, DateForm]) -> Iterator[tuple[int, Mask]]:
    for length in dict.fromkeys(form.length for form in forms.values()):
        yield length, shapes.where(shape for shape, form in forms.items() if form.length == length)


def _encoded(texts: Texts, start: int, stop: int) -> tuple[list[str], Any]:
    encoded = pc.dictionary_encode(pc.utf8_slice_codeunits(texts, start, stop)).combine_chunks()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def day_readings(shapes: Shapes, forms: Mapping[int, DateForm]) -> dict[str, list[Any]]:
    """Each day that needs an order, as it reads day-first, month-first and year-first, or None."""
    batches = _batches(shapes, {shape: form for shape, form in forms.items() if form.needs_order})
    days = (day for length, where in batches for day in _encoded(select(shapes.texts, where), 0, length)[0])
    return {day: [_parse_day(day, order) for order in get_args(DateOrder)] for day in days}


def to_datetimes(
    shapes: Shapes, forms: Mapping[int, DateForm], order: DateOrder, latest: int, clock: str | None
) -> tuple[Any, set[int]]:
    """The time in each cell that has one of these forms, NaT for the rest, and the offsets from UTC seen."""
    values = np.full(len(shapes.codes), np.datetime64("NaT", "us"))
    if all(ISO.fullmatch(shapes.forms[shape]) for shape in forms):
        where = shapes.where(forms)
        with suppress(pa.ArrowInvalid):  # Some day does not exist, and the slower way finds which.
            values[where] = pc.cast(select(shapes.texts, where), pa.timestamp("us")).to_numpy()
            return values, set()
    offsets: set[int] = set()
    for length, where in _batches(shapes, forms):
        texts = select(shapes.texts, where)
        days, codes = _encoded(texts, 0, length)
        times = np.array([_parse_day(day, order, latest) for day in days], "datetime64[us]")[codes]
        written, codes = _encoded(texts, length, 1000)
        clocks = [_parse_clock(text) for text in written]
        offsets |= {offset for _, offset in clocks}
        since = [since - np.timedelta64(ahead * (clock == "utc"), "m") for since, ahead in clocks]
        values[where] = times + np.array(since)[codes]
    if len(offsets) > 1 or not any(form.zoned for form in forms.values()):
        return values, offsets  # A column has one time zone or none.
    zone = dt.timezone(dt.timedelta(minutes=min(offsets)))
    return pd.DatetimeIndex(values, tz="UTC" if clock == "utc" else zone).tz_convert(zone).array, offsets
