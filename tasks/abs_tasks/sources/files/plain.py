"""A shortcut for long columns of plain numbers or ISO dates. It gives what a survey would, or declines."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from abs_tasks.sources.files.grid import Texts, buffers

_TYPES = {"time": pa.timestamp("us"), "fraction": pa.float64(), "whole": pa.int64()}


def plain_values(texts: Texts, kind: str) -> Any:
    parts = []
    for chunk in filter(len, texts.chunks):
        starts, data = buffers(chunk)
        lengths = np.diff(starts)
        if data.size and kind != "time":
            # Arrow would also take nan, 0x1F, +1, 007 and IDs too long to be quantities.
            zeros = starts[:-1][(data.take(starts[:-1], mode="clip") == ord("0")) & (lengths > 1)]
            is_long = kind == "whole" and lengths.max() > 15
            if (
                data.min() < ord("-")
                or data.max() > ord("9")
                or is_long
                or (data[zeros + 1] != ord(".")).any()
            ):
                return None
        cells = chunk if lengths.all() else pc.if_else(pa.array(lengths > 0), chunk, None)
        try:
            parts.append(cells.cast(_TYPES[kind]).to_numpy(zero_copy_only=False))
        except pa.ArrowInvalid:
            return None
    return np.concatenate(parts)
