"""Tables that arrive with their types: DataFrames and Parquet."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from pandas.api import types

from abs_agent.errors import InputError
from abs_tasks.sources.files import limits
from abs_tasks.sources.files.assemble import column_names, frame_of, listed
from abs_tasks.sources.files.columns import doubt_numbers
from abs_tasks.sources.files.grid import Grid, Texts, as_text, texts_of
from abs_tasks.sources.files.notes import Notes, quoted
from abs_tasks.sources.files.numbers import number_form
from abs_tasks.sources.files.options import Options
from abs_tasks.sources.files.totals import AMOUNT_COLUMNS, LABEL_COLUMNS, total_rows

_CODE = re.compile(r"^\+\d+ |^\d+E\d+$|(?:\.\d+){3}")


def read_parquet(path: Path) -> pd.DataFrame:
    try:
        with path.open("rb") as source, pyarrow.parquet.ParquetFile(source) as file:
            metadata = file.metadata
            limits.check(metadata.num_columns, limits.COLUMNS, "columns")
            size = sum(metadata.row_group(at).total_byte_size for at in range(file.num_row_groups))
            limits.check(size, limits.UNPACKED_BYTES, "bytes unpacked")
            limits.check(metadata.num_rows * metadata.num_columns, limits.UNPACKED_BYTES // 4, "cells")
            table = file.read()
        while any(pa.types.is_struct(column.type) for column in table.columns):
            table = table.flatten()
        frame: pd.DataFrame = _with_plain_columns(table).to_pandas(date_as_object=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"the Parquet file is damaged: {quoted(str(error))}. Export it again.") from None
    is_labelled = any(frame.index.names) or not types.is_integer_dtype(frame.index)
    return frame.reset_index(drop=not is_labelled, allow_duplicates=True)


def _plain(column: Any) -> Any:
    """Decimals would be Python objects, and long IDs beside a gap would be rounded to floats."""
    is_decimal = pa.types.is_decimal(column.type)
    if (is_decimal and column.type.scale == 0) or (pa.types.is_integer(column.type) and column.null_count):
        largest = pc.max(pc.abs(pc.cast(column, pa.float64(), safe=False))).as_py() or 0
        if largest >= 2**53:
            return pc.cast(column, pa.string())
    return pc.cast(pc.cast(column, pa.string()), pa.float64()) if is_decimal else column


def _with_plain_columns(table: Any) -> Any:
    plain = pa.table([_plain(column) for column in table.columns], table.column_names)
    if not (recorded := table.schema.pandas_metadata):
        return plain
    # pandas records each column's type in the file, and would force it on a column that was changed.
    changed = {now.name for now, was in zip(plain.schema, table.schema, strict=True) if now.type != was.type}
    for column in recorded.get("columns", ()):
        if column.get("field_name") in changed:
            column.update(pandas_type="object", numpy_type="object", metadata=None)
    return plain.replace_schema_metadata({"pandas": json.dumps(recorded)})


def checked_frame(given: pd.DataFrame, options: Options, notes: Notes) -> pd.DataFrame:
    """A copy with text names and without total rows. Types change only where the options ask."""
    limits.check(given.shape[1], limits.COLUMNS, "columns")
    if given.empty:
        raise InputError("there are no rows of data.")
    frame = given.copy(deep=False)
    parts = [name if isinstance(name, tuple) else (name,) for name in frame.columns]
    frame.columns = pd.Index(column_names([" ".join(map(as_text, name)) for name in parts], notes))
    for name in frame.columns:
        own = notes.about(name)
        if options.missing and (where := listed(_texts(frame[name]), options, own)).any():
            frame[name] = frame[name].mask(where)
        if options.keeps_as_text(name) or (name in options.numbers and _is_wordy(frame[name])):
            grid = Grid([_texts(frame[name])])
            as_asked = replace(options, keep_rows=True, missing=())
            frame[name] = frame_of(grid, [name], np.ones(len(frame), bool), as_asked, notes)[name].array
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    wordy = [values for values in [*levels, *(frame[name] for name in frame.columns)] if _is_wordy(values)]
    numeric = [name for name, dtype in frame.dtypes.items() if dtype.kind in "iuf"][-AMOUNT_COLUMNS:]
    amounts = (frame[name].to_numpy(float, na_value=np.nan) for name in numeric)
    labels = [_texts(values) for values in wordy[:LABEL_COLUMNS]]
    if totals := total_rows(labels, lambda: amounts, len(frame), options, notes):
        kept = frame.iloc[np.delete(np.arange(len(frame)), totals)]
        frame = kept.reset_index(drop=True) if isinstance(frame.index, pd.RangeIndex) else kept
    for name in frame.columns:
        if _is_wordy(frame[name]) and not options.keeps_as_text(name):
            cells = [cell for cell in frame[name].iloc[:200] if isinstance(cell, str) and cell.strip()]
            forms = [form for cell in cells if (form := number_form(cell))]
            is_code = any(form.is_code for form in forms) or any(map(_CODE.search, cells))
            if len(forms) > 0.75 * len(cells) and not is_code:
                doubt_numbers(cells[:1], notes.about(name))
    return frame


def _is_wordy(values: Any) -> bool:
    return types.is_string_dtype(values.dtype) or isinstance(values.dtype, pd.CategoricalDtype)


def _texts(values: Any) -> Texts:
    try:
        array = pa.array(values, from_pandas=True).cast(pa.string()).fill_null("")
    except (pa.ArrowException, OverflowError, UnicodeError):
        cells = ["" if gap else as_text(cell) for cell, gap in zip(values, pd.isna(values), strict=True)]
        return texts_of([cell.encode(errors="replace").decode() for cell in cells])
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
