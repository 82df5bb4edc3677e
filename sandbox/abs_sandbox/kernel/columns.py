"""The values of one pandas column or index, with their dtype or the nearest that the reader's pandas has."""

from __future__ import annotations

import re
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from . import arrays, zones
from .tree import Reader, Writer

_VERSION = tuple(int(part) for part in pd.__version__.split(".")[:2])
_NULLABLE: dict[str, Any] = {
    "b": pd.arrays.BooleanArray,
    "i": pd.arrays.IntegerArray,
    "u": pd.arrays.IntegerArray,
    "f": pd.arrays.FloatingArray,
}
# pandas 2.2 renamed these frequencies.
_PERIODS = {"A": "Y", "H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}
_OFFSETS = {**_PERIODS, "A": "YE", "AS": "YS", "M": "ME", "Q": "QE", "BM": "BME", "BQ": "BQE"}


def period_name(name: str) -> str:
    return _respell(name, _PERIODS)


def offset_name(name: str) -> str:
    return _respell(name, _OFFSETS)


def _respell(name: str, renamed: dict[str, str]) -> str:
    spelling = renamed if _VERSION >= (2, 2) else {new: old for old, new in renamed.items()}
    return re.sub("[A-Za-z]+", lambda unit: spelling.get(unit[0], unit[0]), name, count=1)


def write(column: Any, writer: Writer) -> Any:
    dtype, array = column.dtype, column.array
    if isinstance(dtype, np.dtype):
        return ["numpy", writer.write(column.to_numpy())]
    if isinstance(dtype, pd.StringDtype):
        texts = array.to_numpy(dtype=object, na_value=None).tolist()
        return ["text", texts, dtype.storage, dtype.na_value is pd.NA]
    if isinstance(dtype, pd.CategoricalDtype):
        return ["category", writer.write(array.codes), writer.write(dtype.categories), bool(dtype.ordered)]
    if isinstance(dtype, pd.DatetimeTZDtype):
        return ["zoned", writer.write(np.asarray(array.tz_convert(None))), zones.write_zone(dtype.tz)]
    if type(array) in _NULLABLE.values():
        filled = array.to_numpy(dtype=dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return ["nullable", writer.write(filled), writer.write(array.isna())]
    return _write_rare(array, writer)


def _write_rare(array: Any, writer: Writer) -> Any:
    if isinstance(array.dtype, pd.PeriodDtype):
        return ["period", writer.write(array.asi8), array.freqstr]
    if isinstance(array.dtype, pd.IntervalDtype):
        return ["interval", writer.write(array.left), writer.write(array.right), array.closed]
    if isinstance(array.dtype, pd.SparseDtype):
        return ["sparse", writer.write(array.to_dense()), writer.write(array.fill_value)]
    if hasattr(array.dtype, "pyarrow_dtype"):
        import pyarrow as pa

        schema = pa.schema([("", array.dtype.pyarrow_dtype)]).serialize().to_pybytes()
        return ["arrow", writer.write_all(pa.array(array).to_pylist()), writer.write(schema)]
    return ["numpy", writer.write(arrays.objects(list(array)))]


def read(tree: list[Any], reader: Reader) -> Any:
    kind, *parts = tree
    if kind == "arrow":
        return _read_arrow(reader.read_all(parts[0]), reader.read(parts[1]))
    if kind == "text":
        return _read_text(*parts)
    return _READERS[kind](*reader.read_all(parts))


def _read_numpy(array: Any) -> Any:
    if array.dtype.kind in "mM" and _VERSION < (2, 0):
        # This pandas has only nanoseconds, in which the year 9999 would wrap around.
        fine = array.astype(f"{array.dtype.kind}8[ns]")
        fits = (fine.astype(array.dtype).view("i8") == array.view("i8")).all()
        return fine if fits else array.astype(object)
    return array


def _read_text(texts: list[Any], storage: str, missing_is_na: bool) -> Any:
    where: Any = "pyarrow" if storage != "python" and find_spec("pyarrow") else "python"
    if missing_is_na:
        return pd.array(texts, dtype=pd.StringDtype(where))
    if _VERSION >= (3, 0):
        return pd.array(texts, dtype=pd.StringDtype(where, na_value=np.nan))
    return arrays.objects([np.nan if text is None else text for text in texts])


def _read_arrow(items: list[Any], schema: bytes) -> Any:
    if not find_spec("pyarrow"):
        return pd.array(arrays.objects(items))
    import pyarrow as pa

    kind = pa.ipc.read_schema(pa.py_buffer(schema)).field(0).type
    return pd.arrays.ArrowExtensionArray(pa.chunked_array([pa.array(items, kind)]))


_READERS: dict[str, Callable[..., Any]] = {
    "numpy": _read_numpy,
    "category": lambda codes, categories, ordered: pd.Categorical.from_codes(codes, categories, ordered),
    "zoned": lambda utc, zone: (
        pd.DatetimeIndex(utc).tz_localize("UTC").tz_convert(zones.read_zone(zone)).array
    ),
    "nullable": lambda filled, missing: _NULLABLE[filled.dtype.kind](filled, missing),
    "period": lambda ordinals, name: pd.arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(period_name(name))),
    "interval": lambda left, right, closed: pd.arrays.IntervalArray.from_arrays(left, right, closed),
    "sparse": lambda dense, fill: pd.arrays.SparseArray(dense, fill_value=fill, dtype=dense.dtype),
}
