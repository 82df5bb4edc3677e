"""Time zones by name, whichever of zoneinfo, pytz and dateutil made them."""

from __future__ import annotations

import datetime as dt
import re
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

# pandas reads any file for a name that starts with "dateutil/".
_NAME = re.compile(r"(?!dateutil)[\w+-]+(/[\w+-]+)*")


def write_zone(zone: Any, moment: dt.datetime | None = None) -> str | float:
    """The zone's name, or else its offset in seconds."""
    file = str(getattr(zone, "_filename", "")).rpartition("zoneinfo/")[2]
    name = getattr(zone, "key", None) or getattr(zone, "zone", None) or file
    if _NAME.fullmatch(name):
        return str(name)
    return float((zone.utcoffset(moment) or dt.timedelta()).total_seconds())


def read_zone(zone: str | float) -> str | dt.timezone:
    """What pandas takes as `tz`."""
    if not isinstance(zone, str):
        return dt.timezone(dt.timedelta(seconds=zone))
    if not _NAME.fullmatch(zone):
        raise ValueError("not the name of a time zone")
    return zone


def write_clock(value: dt.datetime | dt.time) -> list[Any]:
    offset = value.utcoffset()
    moment = value if isinstance(value, dt.datetime) else None
    return [
        value.replace(tzinfo=None).isoformat(),
        value.fold,
        None if value.tzinfo is None else write_zone(value.tzinfo, moment),
        None if offset is None else offset.total_seconds(),
    ]


def read_clock(naive: Any, fold: int, zone: str | float | None, offset: float | None) -> Any:
    if isinstance(zone, str):
        # pytz marks a repeated hour by its offset, not by `fold`.
        for guess in (fold, 1 - fold):
            try:
                value = naive.replace(tzinfo=ZoneInfo(zone), fold=guess)
            except ZoneInfoNotFoundError:
                break
            if offset is None or value.utcoffset() == dt.timedelta(seconds=offset):
                return value
    return naive.replace(tzinfo=None if offset is None else read_zone(offset), fold=fold)
