"""pandas' part of the value codec: tables, indexes and scalars, between any two versions from 1.5 on."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from . import columns, zones
from .tree import Reader, Writer


def write(value: Any, writer: Writer) -> Any:
    if isinstance(value, pd.DataFrame):
        data = [columns.write(column, writer) for _, column in value.items()]
        return ["DataFrame", data, _write_index(value.index, writer), _write_index(value.columns, writer)]
    if isinstance(value, pd.Series):
        index = _write_index(value.index, writer)
        return ["Series", columns.write(value, writer), index, writer.write(value.name)]
    if isinstance(value, pd.Index):
        return _write_index(value, writer)
    if isinstance(value, (pd.api.extensions.ExtensionArray, list)):
        return ["list", writer.write_all(value)]
    if isinstance(value, dict):
        return writer.write(dict(value))
    return writer.write(tuple(value)) if isinstance(value, tuple) else _write_scalar(value, writer)


def _write_scalar(value: Any, writer: Writer) -> Any:
    if value is pd.NaT:
        return ["NaT"]
    if value is pd.NA:
        return ["NA"]
    if isinstance(value, (pd.Timestamp, pd.Timedelta)):
        count = [int(value.asm8.view("i8")), np.datetime_data(value.asm8.dtype)[0]]
        if isinstance(value, pd.Timedelta):
            return ["Timedelta", *count]
        return ["Timestamp", *count, None if value.tzinfo is None else zones.write_zone(value.tzinfo, value)]
    if isinstance(value, pd.Period):
        return ["Period", value.ordinal, value.freqstr]
    if isinstance(value, pd.Interval):
        return ["Interval", writer.write(value.left), writer.write(value.right), value.closed]
    return None


def _write_index(index: Any, writer: Writer) -> Any:
    if isinstance(index, pd.MultiIndex):
        levels = [_write_index(level, writer) for level in index.levels]
        return ["MultiIndex", levels, writer.write_all(index.codes), writer.write_all(index.names)]
    if isinstance(index, pd.RangeIndex):
        return ["RangeIndex", index.start, index.stop, index.step, writer.write(index.name)]
    regular = isinstance(index, (pd.DatetimeIndex, pd.TimedeltaIndex))
    frequency = index.freqstr if regular else None
    return ["Index", columns.write(index, writer), writer.write(index.name), frequency]


def _series(reader: Reader, column: Any) -> Any:
    array = columns.read(column, reader)
    # Without the dtype, pandas would turn objects that look like dates or text into those.
    return pd.Series(array, dtype=object if array.dtype == object else None, copy=False)


def _read_frame(reader: Reader, data: list[Any], index: Any, names: Any) -> Any:
    rows = reader.read(index)
    series = {position: _series(reader, column) for position, column in enumerate(data)}
    frame = pd.DataFrame(series) if series else pd.DataFrame(index=rows)
    frame.index, frame.columns = rows, reader.read(names)
    return frame


def _read_series(reader: Reader, column: Any, index: Any, name: Any) -> Any:
    series = _series(reader, column)
    series.index, series.name = reader.read(index), reader.read(name)
    return series


def _read_index(reader: Reader, column: Any, name: Any, frequency: str | None) -> Any:
    array = columns.read(column, reader)
    dtype = object if array.dtype == object else None
    index: Any = pd.Index(array, dtype=dtype, name=reader.read(name), tupleize_cols=False)
    if frequency:
        # A custom calendar's name does not describe it, and the dates are all there without it.
        with contextlib.suppress(ValueError):
            index.freq = columns.offset_name(frequency)
    return index


def _read_timestamp(_: Reader, count: int, unit: Any, zone: str | float | None) -> Any:
    moment = pd.Timestamp(np.datetime64(count, unit))
    return moment if zone is None else moment.tz_localize("UTC").tz_convert(zones.read_zone(zone))


READERS: dict[str, Callable[..., Any]] = {
    "DataFrame": _read_frame,
    "Series": _read_series,
    "Index": _read_index,
    "RangeIndex": lambda reader, start, stop, step, name: pd.RangeIndex(
        start, stop, step, name=reader.read(name)
    ),
    "MultiIndex": lambda reader, levels, codes, names: pd.MultiIndex(
        levels=reader.read_all(levels), codes=reader.read_all(codes), names=reader.read_all(names)
    ),
    "NaT": lambda _: pd.NaT,
    "NA": lambda _: pd.NA,
    "Timestamp": _read_timestamp,
    "Timedelta": lambda _, count, unit: pd.Timedelta(np.timedelta64(count, unit)),
    "Period": lambda _, ordinal, name: pd.Period(ordinal=ordinal, freq=columns.period_name(name)),
    "Interval": lambda reader, left, right, closed: pd.Interval(
        reader.read(left), reader.read(right), closed
    ),
}
