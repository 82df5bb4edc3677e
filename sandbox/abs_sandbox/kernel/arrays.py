"""NumPy's part of the value codec."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .tree import Reader, Writer

# Kinds whose bytes hold no pointers.
_RAW = "biufcmMSU"


def write(value: Any, writer: Writer) -> Any:
    if isinstance(value, np.ma.MaskedArray) and not value.dtype.names:
        mask = np.ma.getmaskarray(value)
        return ["masked", write_array(np.asarray(value.data), writer), write_array(mask, writer)]
    if isinstance(value, np.ndarray):
        return write_array(np.asarray(value), writer)
    return _write_scalar(value, writer) if isinstance(value, np.generic) else None


def _write_scalar(value: Any, writer: Writer) -> Any:
    kind, item = value.dtype.kind, value.item()
    if kind in "mM" and (item is None or isinstance(item, int)):
        # Python's own types hold no nanoseconds, and `item` would pass a bare count off as the value.
        if item is None:
            return ["NaT"]
        if np.datetime_data(value.dtype)[0] != "ns":
            return None
        return ["Timestamp", item, "ns", None] if kind == "M" else ["Timedelta", item, "ns"]
    if isinstance(item, np.generic):
        item = complex(value) if kind == "c" else float(value)
    return writer.write(item)


def write_array(array: Any, writer: Writer) -> Any:
    if array.dtype.names:
        fields = [[name, write_array(array[name], writer)] for name in array.dtype.names]
        return ["records", array.shape, fields]
    if array.dtype.kind in _RAW:
        return ["array", array.shape, array.dtype.str, writer.attach(array.tobytes())]
    return ["objects", array.shape, writer.write_all(array.ravel().tolist())]


def objects(items: list[Any]) -> Any:
    """A flat array of objects, even where the items are lists of one length."""
    array = np.empty(len(items), dtype=object)
    for position, item in enumerate(items):
        array[position] = item
    return array


def _read_array(reader: Reader, shape: Any, name: Any, span: list[int]) -> Any:
    dtype = np.dtype(str(name))
    if dtype.kind not in _RAW:
        raise ValueError("not a type of plain data")
    return np.frombuffer(reader.attached(span), dtype).reshape(shape).copy()


def _read_records(reader: Reader, shape: Any, trees: list[Any]) -> Any:
    fields = {name: reader.read(tree) for name, tree in trees}
    layout = [(name, field.dtype, field.shape[len(shape) :]) for name, field in fields.items()]
    records = np.empty(next(iter(fields.values())).shape[: len(shape)], layout)
    for name, field in fields.items():
        records[name] = field
    return records


READERS: dict[str, Callable[..., Any]] = {
    "array": _read_array,
    "records": _read_records,
    "objects": lambda reader, shape, items: objects(reader.read_all(items)).reshape(shape),
    "masked": lambda reader, data, mask: np.ma.MaskedArray(reader.read(data), reader.read(mask)),
}
