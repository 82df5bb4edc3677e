"""A shortcut for long columns of plain numbers or ISO dates, which Arrow converts in one pass.

It gives what the full survey would give, or declines.
"""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from abs_tasks.sources.files.dates import ISO
from abs_tasks.sources.files.grid import Texts, buffers
from abs_tasks.sources.files.survey import Survey

SAMPLE_ROWS = 2_000
_DECIMAL = re.compile(r"-?\d+(?:\.\d+)?")


def plain_values(texts: Texts, sample: Survey) -> Any:
    """The column's values if all are as plain as those of its first rows, else None."""
    forms = [form for form in sample.shapes.forms if form]
    if forms and all(map(ISO.fullmatch, forms)):
        return _converted(texts, pa.timestamp("us"), np.dtype("datetime64[us]"))
    if not forms or not all(map(_DECIMAL.fullmatch, forms)):
        return None
    if "point" in sample.votes():
        return _converted(texts, pa.float64(), np.dtype(float))
    if any("." in form for form in forms):
        return None
    has_gaps = any(not np.diff(buffers(chunk)[0]).all() for chunk in texts.chunks if len(chunk))
    return _converted(texts, pa.int64(), np.dtype(float if has_gaps else np.int64))


def _converted(texts: Texts, kind: Any, dtype: np.dtype[Any]) -> Any:
    values, start = np.empty(len(texts), dtype), 0
    for chunk in filter(len, texts.chunks):
        starts, buffer = buffers(chunk)
        data, lengths = np.frombuffer(buffer, np.uint8), np.diff(starts)
        if data.size and dtype.kind != "M" and not _is_plain(data, starts, lengths, whole=kind == pa.int64()):
            return None
        cells = (
            chunk if lengths.all() else pc.if_else(pa.array(lengths > 0), chunk, pa.scalar(None, pa.string()))
        )
        try:
            values[start : start + len(chunk)] = pc.cast(cells, kind).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            return None
        start += len(chunk)
    return values


def _is_plain(data: Any, starts: Any, lengths: Any, *, whole: bool) -> bool:
    """Arrow would also take nan, 0x1F, +1, 007 and IDs too long to be quantities."""
    if data.min() < ord("-") or data.max() > ord("9") or (whole and lengths.max() > 15):
        return False
    zeros = starts[:-1][(data.take(starts[:-1], mode="clip") == ord("0")) & (lengths > 1)]
    return bool((data[zeros + 1] == ord(".")).all())
