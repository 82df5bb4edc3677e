"""NumPy's part of the value codec."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from .values import Reader, Writer

# Kinds whose bytes hold no pointers.
_RAW = "biufcmMSU"


def write(value: Any, writer: Writer) -> Any:
    if isinstance(value, np.ma.MaskedArray) and not value.dtype.names:
        mask = np.ma.getmaskarray(value)
        return ["masked", write_array(np.asarray(value.data), writer), write_array(mask, writer)]
    if isinstance(value, np.ndarray):
        return write_array(np.asarray(value), writer)
    if isinstance(value, np.generic):
        return _write_scalar(value, writer)
    if any(kind.__module__.startswith("pandas") for kind in type(value).__mro__):
        from . import frames

        return frames.write(value, writer)
    return None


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


def read(tag: str, parts: list[Any], reader: Reader) -> Any:
    if tag == "array":
        shape, name, span = parts
        dtype = np.dtype(str(name))
        if dtype.kind not in _RAW:
            raise ValueError("not a type of plain data")
        return np.frombuffer(reader.attached(span), dtype).reshape(shape).copy()
    if tag == "objects":
        return objects(reader.read_all(parts[1])).reshape(parts[0])
    if tag == "masked":
        return np.ma.MaskedArray(reader.read(parts[0]), reader.read(parts[1]))
    if tag == "records":
        depth = len(parts[0])
        fields = {name: reader.read(tree) for name, tree in parts[1]}
        layout = [(name, field.dtype, field.shape[depth:]) for name, field in fields.items()]
        records = np.empty(next(iter(fields.values())).shape[:depth], layout)
        for name, field in fields.items():
            records[name] = field
        return records
    from . import frames

    return frames.read(tag, parts, reader)
